// A flame graph with its controls: pointer, keyboard and search.
import { el, refill } from './dom.js';
import { FRAME_HEIGHT, layOut, paint } from './flame.js';
import { Flame, titleOf, treesWithCosts } from './tree.js';
import { inFull, percent, show, signed } from './units.js';
import { remembered } from './state.js';
import { button, matcher, searchBox, switcher, toolbar } from './widgets.js';

const FLAME_HELP = 'Click or Enter zooms, arrow keys move, Escape zooms out.';

/** @param {Flame} flame @param {number} node @returns {string} */
function describeFrame(flame, node) {
  const { totals, selves, unit, old, mark } = flame;
  if (!old)
    return `${mark}${show(totals[node], unit)}, ${percent(totals[node] / totals[0])} of all; ` +
      `self ${mark}${show(selves[node], unit)}`;
  const each = flame.perCall(node);
  if (each && flame.calls)
    return `${mark}${show(each.before, unit)} → ${mark}${show(each.now, unit)} a call ` +
      `(${signed(each.now / each.before - 1, 'share')}); ` +
      `${show(flame.calls.old[node], 'count')} → ${show(flame.calls.now[node], 'count')} calls`;
  const before = old.totals[node];
  return `${mark}${show(before, unit)} → ${mark}${show(totals[node], unit)} ` +
    `(${before ? signed(totals[node] / before - 1, 'share') : 'new'}); ` +
    `self ${signed(flame.change(node), unit)}`;
}

/**
 * How tall each graph was, and where the pointer was on it. A graph that replaces one starts from these.
 * @type {Map<string, {height: string, pointer: {offsetX: number, offsetY: number}|null}>}
 */
const onScreen = new Map();

class FlameView {
  /** @param {string} id @param {Flame} flame */
  constructor(id, flame) {
    this.flame = flame;
    // Paths rather than numbers, which a live run or another metric may change.
    this.state = remembered(id, { query: '', zoom: flame.pathOf(0), current: flame.pathOf(0) });
    this.zoom = flame.follow(this.state.zoom);
    this.current = flame.follow(this.state.current);
    /** @type {import('./flame.js').Frame[]} */
    this.frames = [];
    /** @type {Set<number>|null} */
    this.hits = null;
    this.canvas = el('canvas', { id: `${id}-graph`, tabindex: 0, role: 'application',
      'aria-label': `Flame graph. ${FLAME_HELP}` });
    this.seen = onScreen.get(id) ?? { height: '', pointer: null };
    onScreen.set(id, this.seen);
    this.canvas.style.height = this.seen.height;
    /** Lies over the current frame, for the browser to scroll to. */
    this.cursor = el('div', { class: 'cursor' });
    this.status = el('p', { class: 'status', role: 'status' });
    this.found = el('span', { class: 'found', role: 'status' });
    this.box = searchBox(`${id}-search`, 'Search frames', this.state, () => this.search());
    this.reset = button({ id: `${id}-reset` }, 'Zoom out', () => this.go(0, 0));
    this.listen();
    this.search();
  }

  listen() {
    const { canvas } = this;
    const point = (/** @type {MouseEvent|null} */ event) => {
      this.seen.pointer = event && { offsetX: event.offsetX, offsetY: event.offsetY };
      this.tell();
    };
    canvas.addEventListener('mousemove', point);
    canvas.addEventListener('mouseleave', () => point(null));
    canvas.addEventListener('click', (event) => {
      const node = this.at(event);
      if (node !== undefined) this.go(node, node);
    });
    canvas.addEventListener('keydown', (event) => this.press(event.key) && event.preventDefault());
    canvas.addEventListener('focus', () => this.draw());
    canvas.addEventListener('blur', () => this.draw());
    this.box.addEventListener('keydown', (event) => event.key === 'Enter' && this.nextHit());
    // Painting sets the canvas's height, so what is watched is a box that has none.
    this.ruler = el('div');
    new ResizeObserver(() => this.draw()).observe(this.ruler);
  }

  /** @param {{offsetX: number, offsetY: number}} point @returns {number|undefined} */
  at({ offsetX, offsetY }) {
    const level = Math.floor(offsetY / FRAME_HEIGHT);
    return this.frames.find(
      (frame) => frame.level === level && offsetX >= frame.x && offsetX < frame.x + frame.width,
    )?.node;
  }

  /** @param {string} key @returns {boolean} whether it meant anything */
  press(key) {
    const { flame, current } = this;
    const siblings = current ? flame.children(flame.parents[current]) : [0];
    const moves = new Map([
      ['ArrowUp', Math.max(0, flame.parents[current])],
      ['ArrowDown', flame.children(current)[0]],
      ['ArrowLeft', siblings[siblings.indexOf(current) - 1]],
      ['ArrowRight', siblings[siblings.indexOf(current) + 1]],
    ]);
    if (key === 'Enter' || key === ' ') this.go(current, current);
    else if (key === 'Escape') this.go(0, current);
    else if (moves.has(key)) this.reveal(moves.get(key) ?? current);
    else return false;
    return true;
  }

  /** Moves to a frame, and zooms only if it is out of sight. @param {number} node */
  reveal(node) {
    const seen = this.frames.some((frame) => frame.node === node && !frame.above);
    this.go(seen ? this.zoom : node, node);
  }

  nextHit() {
    const hits = [...(this.hits ?? [])].sort((a, b) => this.flame.widths[b] - this.flame.widths[a]);
    const node = hits[(hits.indexOf(this.current) + 1) % hits.length];
    if (node !== undefined) this.go(node, node);
  }

  /** @param {number} zoom @param {number} current */
  go(zoom, current) {
    Object.assign(this, { zoom, current });
    Object.assign(this.state, { zoom: this.flame.pathOf(zoom), current: this.flame.pathOf(current) });
    this.seen.pointer = null;
    this.draw();
    this.cursor.style.top = `${FRAME_HEIGHT * (this.frames.find((frame) => frame.node === current)?.level ?? 0)}px`;
    this.cursor.scrollIntoView({ block: 'nearest' });
  }

  search() {
    const found = this.state.query ? this.flame.search(matcher(this.state.query)) : null;
    this.hits = found && found.hits;
    this.found.textContent = !found ? '' :
      `${inFull(found.hits.size)} found, ${percent(found.cost / this.flame.totals[0])} of all`;
    this.draw();
  }

  tell() {
    const node = (this.seen.pointer && this.at(this.seen.pointer)) ?? this.current;
    refill(this.status, el('b', {}, this.flame.names[node]), ' ', describeFrame(this.flame, node));
  }

  draw() {
    this.reset.hidden = !this.zoom;
    if (this.canvas.clientWidth) {
      this.frames = layOut(this.flame, this.zoom, this.canvas.clientWidth);
      const marked = this.canvas.matches(':focus-visible') ? this.current : -1;
      paint(this.canvas, this.flame, this.frames, this.hits, marked);
      this.seen.height = this.canvas.style.height;
    }
    this.tell();
  }
}

/**
 * With `oldTrees`, a differential flame graph.
 * @param {string} id @param {import('./data.js').CostTree[]} trees
 * @param {import('./data.js').CostTree[]} [oldTrees] @returns {HTMLElement|null}
 */
export function flameGraph(id, trees, oldTrees) {
  const offers = treesWithCosts(trees, oldTrees);
  if (!offers.length) return null;
  // Between two builds, exact counts say the most.
  if (oldTrees) offers.sort((a, b) => +(b.tree.source === 'exact') - +(a.tree.source === 'exact'));
  return switcher(`${id}-source`, 'Profile', offers.map(({ tree }) => titleOf(tree)), (i, sources) => {
    const { tree, old, metrics } = offers[i];
    return [switcher(`${id}-${tree.source}-metric`, 'Metric', metrics, (j, choice) => {
      const flame = new Flame(tree, metrics[j], old);
      const view = new FlameView(`${id}-${tree.source}`, flame);
      const remarks = [
        old && `Red frames cost more ${flame.calls ? 'for each call' : 'themselves'}, and blue ones less. ` +
          'The strongest colour is the greatest change in view, and width is the greater side.',
        flame.unmatched.length > 0 && `Left out, as only one side has them: ${flame.unmatched.join(', ')}.`,
        tree.perStep && 'Figures are per step.',
        flame.selves.some(Number.isNaN) && 'Some figures are missing, and take no room.',
        FLAME_HELP];
      return [toolbar(sources, choice, view.reset, el('span', { class: 'gap' }), view.found, view.box),
        el('div', { id: `${id}-box`, class: 'flame' }, view.ruler, view.canvas, view.cursor), view.status,
        el('p', { class: 'remark' }, remarks.filter(Boolean).join(' '))];
    })];
  });
}
