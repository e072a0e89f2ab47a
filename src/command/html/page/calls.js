// A profile as tables: its call tree, the same from the bottom up, and one function's calls.
import { el, refill } from './dom.js';
import { table } from './table.js';
import { Flame, IDLE_THREADS, titleOf, treesWithCosts } from './tree.js';
import { percent, show } from './units.js';
import { remembered } from './state.js';
import { button, notice, switcher, toolbar } from './widgets.js';

/** A row starts open if it has this much of the whole. */
const OPEN_SHARE = 0.1;
/** From the bottom up, chains of callers are cut to keep the table about this large. */
const MOST_INVERTED_ROWS = 200000;

/**
 * @typedef {object} CallRow
 * @property {number} node  one of the flame's that it stands for
 * @property {number} parent
 * @property {number} total
 * @property {number} self
 * @property {number} calls
 */

/** One metric of a tree. Node 0 is the flame's own root, and no function. */
class CallProfile {
  /** @param {import('./data.js').CostTree} tree @param {string} metric */
  constructor(tree, metric) {
    this.tree = tree;
    this.flame = new Flame(tree, metric);
    this.calls = [0].concat(Flame.selvesOf(tree, 'calls'));
    this.hasCalls = this.calls.length > 1;
  }

  /** @param {number} node @returns {number} */
  functionOf(node) {
    return this.tree.functions[node - 1] ?? -1;
  }

  /** @returns {CallRow[]} */
  topDown() {
    const { parents, totals, selves } = this.flame;
    const rows = [];
    const places = new Map([[0, -1]]);
    for (let node = 1; node < parents.length; node++) {
      const parent = places.get(parents[node]);
      if (parent === undefined || !(totals[node] || this.calls[node])) continue;
      places.set(node, rows.length);
      rows.push({ node, parent, total: totals[node], self: selves[node], calls: this.calls[node] });
    }
    return rows;
  }

  /**
   * The row for a node's function under `parent`, which is added if it is new.
   * @param {CallRow[]} rows @param {Map<number, number>} known
   * @param {number} parent @param {number} node @returns {number}
   */
  rowFor(rows, known, parent, node) {
    const key = (parent + 1) * this.tree.places.length + this.functionOf(node);
    if (!known.has(key)) known.set(key, rows.push({ node, parent, total: 0, self: 0, calls: 0 }) - 1);
    return known.get(key) ?? 0;
  }

  /** Each root is a function with its own cost, and its children are its callers. */
  bottomUp() {
    const { parents, selves } = this.flame;
    /** @type {CallRow[]} */
    const rows = [];
    const known = new Map();
    const deepest = Math.max(3, MOST_INVERTED_ROWS / parents.length);
    selves.forEach((self, leaf) => {
      for (let node = leaf, row = -1, depth = 0; self > 0 && node > 0 && depth < deepest; depth++) {
        row = this.rowFor(rows, known, row, node);
        rows[row].total += self;
        node = parents[node];
      }
    });
    return rows;
  }

  /**
   * With recursion, a cost counts for the outermost caller and for the innermost callee.
   * @param {number} chosen  a function
   */
  around(chosen) {
    const { parents, selves, totals } = this.flame;
    /** @type {{callers: CallRow[], callees: CallRow[], self: number, total: number}} */
    const found = { callers: [], callees: [], self: 0, total: 0 };
    const [knownCallers, knownCallees] = [new Map(), new Map()];
    const within = new Uint8Array(parents.length);
    const callee = new Int32Array(parents.length).fill(-1);
    for (let node = 1; node < parents.length; node++) {
      const parent = parents[node];
      const isIt = this.functionOf(node) === chosen;
      within[node] = within[parent] | +isIt;
      callee[node] = callee[parent];
      if (this.functionOf(parent) === chosen) {
        callee[node] = this.rowFor(found.callees, knownCallees, -1, node);
        found.callees[callee[node]].calls += this.calls[node] || 0;
      }
      if (!isIt) {
        if (callee[node] >= 0) found.callees[callee[node]].total += selves[node] || 0;
        continue;
      }
      const total = within[parent] ? 0 : totals[node];
      found.self += selves[node] || 0;
      found.total += total;
      if (!parent) continue;
      const caller = found.callers[this.rowFor(found.callers, knownCallers, -1, parent)];
      caller.total += total;
      caller.calls += this.calls[node] || 0;
    }
    return found;
  }
}

/**
 * @param {string} id @param {CallProfile} profile @param {CallRow[]} rows
 * @param {{label: string, cost: string, whole: number, withSelf?: boolean, withCalls?: boolean,
 *   opens: boolean, choose: (node: number) => void}} how
 * @returns {HTMLElement}
 */
function callTable(id, profile, rows, { label, cost, whole, withSelf, withCalls, opens, choose }) {
  const { flame, tree } = profile;
  const name = (/** @type {number} */ i) => flame.names[rows[i].node];
  const place = (/** @type {number} */ i) => [tree.places[profile.functionOf(rows[i].node)],
    withSelf && tree.inlined[rows[i].node - 1] === 'i' && 'inlined'].filter(Boolean).join(', ');
  // As in the text, idle threads come last. They also start closed.
  const rank = (/** @type {number} */ i) => (rows[i].parent < 0 && name(i) === IDLE_THREADS ? NaN : rows[i].total);
  const shown = (/** @type {number} */ value) => (value === 0 ? '' : flame.mark + show(value, flame.unit));
  /** @type {import('./table.js').TableColumn[]} */
  const columns = [
    { heading: 'function', style: 'left', key: name, cell: (i) => [
      button({ id: `${id}-name-${i}`, class: 'function' }, name(i), () => choose(rows[i].node)), el('span', { class: 'place' }, place(i))] },
    { heading: cost, key: rank, cell: (i) => [shown(rows[i].total)] },
    { heading: 'share', key: rank, cell: (i) => [percent(rows[i].total / whole)] }];
  if (withSelf) columns.push({ heading: 'self', key: (i) => rows[i].self, cell: (i) => [shown(rows[i].self)] });
  if (withCalls && profile.hasCalls)
    columns.push({ heading: 'calls', key: (i) => rows[i].calls,
      cell: (i) => [rows[i].calls > 0 && show(rows[i].calls, 'count')] });
  return table({ id, label, columns, sortBy: cost, controls: [], text: name, parents: rows.map((row) => row.parent),
    words: { filter: 'Filter functions', fold: withSelf ? 'Callees of' : 'Callers of' },
    opens: (i) => opens && rank(i) >= OPEN_SHARE * whole });
}

/**
 * @param {string} id @param {CallProfile} profile @param {number} node
 * @param {(node: number) => void} choose @returns {HTMLElement[]}
 */
function callersView(id, profile, node, choose) {
  const { flame } = profile;
  const { callers, callees, self, total } = profile.around(profile.functionOf(node));
  const part = (/** @type {string} */ label, /** @type {CallRow[]} */ rows) => (!rows.length ? [] :
    [el('h3', {}, label), callTable(`${id}-${label.toLowerCase()}`, profile, rows,
      { label, cost: 'total', whole: total, withCalls: true, opens: false, choose })]);
  return [el('p', { class: 'status', id: `${id}-chosen` }, el('b', {}, flame.names[node]),
    ` ${flame.mark}${show(total, flame.unit)} in all, and ${flame.mark}${show(self, flame.unit)} itself`),
  ...part('Callers', callers), ...part('Callees', callees)];
}

/** @param {string} id @param {CallProfile} profile @param {HTMLElement[]} controls @returns {HTMLElement} */
function profileViews(id, profile, controls) {
  const { flame, tree } = profile;
  const state = remembered(`${id}-function`, { path: /** @type {string[]} */ ([]) });
  const holder = el('div');
  const choose = (/** @type {number} */ node) => {
    state.path = flame.pathOf(node);
    remembered('calls-view', { chosen: '' }).chosen = 'Callers';
    draw();
  };
  const how = { whole: flame.totals[0], choose };
  const costliest = () => flame.selves.reduce((best, self, node) => (self > flame.selves[best] ? node : best), 1);
  const views = [
    () => [callTable(`${id}-down`, profile, profile.topDown(),
      { ...how, label: 'Call tree', cost: 'total', withSelf: true, withCalls: true, opens: true })],
    () => [callTable(`${id}-up`, profile, profile.bottomUp(), { ...how, label: 'Bottom-up', cost: 'self', opens: false })],
    () => callersView(id, profile, flame.follow(state.path) || costliest(), choose)];
  const draw = () => refill(holder, switcher('calls-view', 'View', ['Call tree', 'Bottom-up', 'Callers'],
    (i, choice) => [toolbar(choice, controls),
      tree.noCallers && notice('unsure', 'Callers are unknown:', `${tree.noCallers}.`), ...views[i](),
      el('p', { class: 'remark' }, tree.perStep && 'Figures are per step. ',
        'Choose a name to see what calls it, and what it calls.')]));
  draw();
  return holder;
}

/** @param {import('./data.js').CostTree[]} trees @returns {HTMLElement|null} */
export function callViews(trees) {
  const offers = treesWithCosts(trees);
  if (!offers.length) return null;
  return switcher('calls-source', 'Profile of the calls', offers.map(({ tree }) => titleOf(tree)), (i, sources) => {
    const { tree, metrics } = offers[i];
    return [switcher(`calls-${tree.source}-metric`, 'Metric of the calls', metrics, (j, choice) =>
      [profileViews(`calls-${tree.source}`, new CallProfile(tree, metrics[j]), [sources, choice])])];
  });
}
