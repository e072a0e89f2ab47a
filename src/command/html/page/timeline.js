// Sampled time by thread and by moment, and the slice of it that the flame graph and the calls show.
import { stackedChart } from './charts.js';
import { el, svg } from './dom.js';
import { remembered } from './state.js';
import { show } from './units.js';
import { button, menu, switcher, toolbar } from './widgets.js';
import { IDLE_THREADS, titleOf } from './tree.js';

/** @typedef {import('./data.js').CostTree} CostTree */
/** @typedef {import('./data.js').Slicing} Slicing */

const MOST_LAYERS = 6;

/** Times are in seconds, and `to` is 0 for the end. */
function chosenSlice() {
  return remembered('slice', { thread: '', from: 0, to: 0 });
}

/** @param {Slicing['threads'][number]} thread @returns {string[]} the choices that include it */
function choicesWith({ name, process }) {
  return ['', name, process];
}

/**
 * @param {Slicing} slicing @param {boolean} inRange whether to leave out what is outside the chosen times.
 *   As in core/view/slice.c, a bucket that lies partly inside counts in proportion
 * @param {(node: number, thread: number, bucket: number, time: number) => void} visit
 */
function eachSlice({ threads, slices, interval, duration }, inRange, visit) {
  const { thread, from, to } = chosenSlice();
  const wanted = threads.map((candidate) => choicesWith(candidate).includes(thread));
  for (let i = 0; i < slices.length; i += 4) {
    const start = slices[i + 2] * interval;
    const end = start < duration ? Math.min(start + interval, duration) : start + interval;
    const share = inRange ? (Math.min(end, to * 1e9 || end) - Math.max(start, from * 1e9)) / (end - start) : 1;
    if (wanted[slices[i + 1]] && share > 0) visit(slices[i], slices[i + 1], slices[i + 2], share * slices[i + 3]);
  }
}

/** @returns {string} the slice in words, or "" if it is everything */
export function sliceTitle() {
  const { thread, from, to } = chosenSlice();
  const range = (from || to) && `from ${from} s to ${to ? `${to} s` : 'the end'}`;
  return [thread && `of ${thread}`, range].filter(Boolean).join(', ');
}

/** With a slice chosen, only the profiles that can be sliced are left. @param {CostTree[]} trees @returns {CostTree[]} */
export function slicedTrees(trees) {
  if (!sliceTitle() || !trees.some((tree) => tree.slicing)) return trees;
  return trees.flatMap((tree) => {
    if (!tree.slicing) return [];
    const selves = tree.names.map(() => 0);
    eachSlice(tree.slicing, true, (node, _thread, _bucket, time) => { selves[node] += time; });
    return [{ ...tree, columns: [{ ...tree.columns[0], selves }] }];
  });
}

/**
 * CPU time is split by thread. Elapsed time is split by what threads were doing, apart from idle ones.
 * @param {CostTree} tree @param {Slicing} slicing @param {number} count of buckets
 */
function layersOf({ source, names, parents }, slicing, count) {
  const isIdle = names.map(() => false);
  names.forEach((name, node) => { isIdle[node] = parents[node] < 0 ? name === IDLE_THREADS : isIdle[parents[node]]; });
  /** @type {Map<string, number[]>} */
  const levels = new Map();
  eachSlice(slicing, false, (node, thread, bucket, time) => {
    if (isIdle[node] || bucket >= count) return;
    const state = /^\(((blocked|waiting for a).*)\)$/.exec(names[node])?.[1] ?? 'running';
    const name = source === 'wall' ? state : slicing.threads[thread].name;
    const layer = levels.get(name) ?? new Array(count).fill(0);
    layer[bucket] += time / slicing.interval;
    levels.set(name, layer);
  });
  const sum = (/** @type {number[]} */ values) => values.reduce((a, b) => a + b, 0);
  const layers = [...levels].map(([name, each]) => ({ name, levels: each })).sort((a, b) => sum(b.levels) - sum(a.levels));
  const rest = layers.length > MOST_LAYERS ? layers.splice(MOST_LAYERS - 1) : [];
  if (rest.length) layers.push({ name: `${rest.length} others`, levels: rest[0].levels.map((_, i) => sum(rest.map((l) => l.levels[i]))) });
  return layers;
}

/**
 * Dragging across the chart chooses whole buckets.
 * @param {CostTree} tree @param {Slicing} slicing @param {() => void} redraw @returns {HTMLElement}
 */
function timelineChart(tree, slicing, redraw) {
  const state = chosenSlice();
  const count = Math.min(4096, Math.max(1, Math.ceil(slicing.duration / slicing.interval) || 1));
  const times = Array.from({ length: count + 1 }, (_, i) => i * slicing.interval);
  const { node, legend, x, pointerX, left, right, top, bottom } = stackedChart(`${titleOf(tree)} over time`,
    tree.source === 'wall' ? 'ratio' : 'share', times, layersOf(tree, slicing, count));
  const band = svg('rect', { class: 'chosen', y: top, height: bottom - top });
  const mark = (/** @type {number} */ from, /** @type {number} */ to) => {
    const [start, end] = [from, to].map((time) => Math.max(left, Math.min(right, x(time))));
    band.setAttribute('x', String(start));
    band.setAttribute('width', String(Math.max(0, end - start)));
  };
  if (state.from || state.to) mark(state.from * 1e9, state.to * 1e9 || times[count]);
  node.append(band);
  node.classList.add('timeline');
  const bucketAt = (/** @type {PointerEvent} */ event) =>
    Math.max(0, Math.min(count - 1, Math.floor(((pointerX(event) - left) / (right - left)) * count)));
  let first = -1;
  const range = (/** @type {PointerEvent} */ event) =>
    [times[Math.min(first, bucketAt(event))], times[Math.max(first, bucketAt(event)) + 1]];
  node.addEventListener('pointerdown', (event) => {
    first = bucketAt(event);
    node.setPointerCapture(event.pointerId);
  });
  node.addEventListener('pointermove', (event) => first >= 0 && mark(range(event)[0], range(event)[1]));
  node.addEventListener('pointerup', (event) => {
    if (first >= 0) [state.from, state.to] = range(event).map((time) => Math.round(time / 1e6) / 1e3);
    redraw();
  });
  node.addEventListener('pointercancel', redraw);
  return el('figure', {}, node, legend);
}

/** @param {Slicing[]} slicings @param {() => void} redraw @returns {import('./dom.js').Child[]} */
function sliceControls(slicings, redraw) {
  const state = chosenSlice();
  const threads = slicings.flatMap((slicing) => slicing.threads);
  const processes = new Set(threads.map((thread) => thread.process));
  const options = [...new Set(['', ...(processes.size > 1 ? processes : []), ...threads.map((thread) => thread.name)])];
  const labels = options.map((option) => option || 'All threads');
  const choice = menu('slice-thread', 'Thread or process', labels, Math.max(0, options.indexOf(state.thread)), (i) => {
    state.thread = options[i];
    redraw();
  });
  const seconds = (/** @type {'from'|'to'} */ field) => {
    const box = el('input', { id: `slice-${field}`, class: 'seconds', inputmode: 'decimal', value: state[field] || null,
      placeholder: field === 'to' ? 'end' : '0' });
    box.addEventListener('change', () => {
      state[field] = Math.max(0, parseFloat(box.value) || 0);
      setTimeout(redraw); // once Tab has moved the focus
    });
    return el('label', {}, `${field} `, box, ' s');
  };
  return [choice, seconds('from'), seconds('to'), Boolean(sliceTitle()) && button({ id: 'slice-all' }, 'Show all', () => {
    Object.assign(state, { thread: '', from: 0, to: 0 });
    redraw();
  })];
}

/** @param {CostTree[]} trees @param {() => void} redraw @returns {HTMLElement|null} */
export function timeline(trees, redraw) {
  const offers = trees.flatMap((tree) => (tree.slicing ? [{ tree, slicing: tree.slicing }] : []));
  if (!offers.length) return null;
  return switcher('timeline-source', 'Profile over time', offers.map(({ tree }) => titleOf(tree)), (i, choice) => {
    const { tree, slicing } = offers[i];
    return [toolbar(choice, sliceControls(offers.map((offer) => offer.slicing), redraw)),
      timelineChart(tree, slicing, redraw),
      el('p', { class: 'remark' }, tree.source === 'wall' ? 'How many threads were in each state, apart from idle ones'
        : 'The share of one processor that each thread used', `, in steps of ${show(slicing.interval, 'ns')}. `,
      'Drag across it to choose the time that the flame graph and the calls show.')];
  });
}
