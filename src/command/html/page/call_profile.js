// The rows of a profile's tables. They are worked out here because the reader can cut a profile by thread and time.
import { Flame } from './tree.js';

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
export class CallProfile {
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

  /** Whether the call tree and the bottom-up tree count it as its parent. @param {number} node @returns {boolean} */
  isFolded(node) {
    return this.tree.inlined[node - 1] === 'f';
  }

  /** @returns {CallRow[]} */
  topDown() {
    const { parents, totals, selves } = this.flame;
    /** @type {CallRow[]} */
    const rows = [];
    const known = new Map();
    const places = new Map([[0, -1]]);
    for (let node = 1; node < parents.length; node++) {
      const parent = places.get(parents[node]);
      if (parent === undefined || !(totals[node] || this.calls[node])) continue;
      const row = this.isFolded(node) ? parent : this.rowFor(rows, known, parent, node);
      places.set(node, row);
      rows[row].total += row === parent ? 0 : totals[node];
      rows[row].self += selves[node];
      rows[row].calls += this.calls[node] || 0;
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
      for (let node = leaf, row = -1, depth = 0; self > 0 && node > 0 && depth < deepest; node = parents[node]) {
        if (this.isFolded(node)) continue;
        row = this.rowFor(rows, known, row, node);
        rows[row].total += self;
        depth++;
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
