// Trees as flat arrays, walked without recursion, since they can be large and deep.

/** @typedef {import('./data.js').CostTree} CostTree */

/** A root of elapsed time, as in core/view/tree.h. */
export const IDLE_THREADS = '(idle threads)';

const SOURCES = { spans: 'Spans', heap: 'Allocations', cpu: 'CPU samples', wall: 'Elapsed time', exact: 'Instructions' };

/** @param {CostTree} tree @returns {string} */
export function titleOf({ source, columns }) {
  const isSimulated = source === 'exact' && columns.some(({ simulated }) => simulated);
  return isSimulated ? 'Exact and simulated' : SOURCES[source];
}

/**
 * The trees that have any cost, each with the metrics that do. With `oldTrees`, both sides must have measured those.
 * @param {CostTree[]} trees @param {CostTree[]} [oldTrees]
 */
export function treesWithCosts(trees, oldTrees) {
  return trees.map((tree) => {
    const old = oldTrees?.find(({ source }) => source === tree.source);
    const metrics = tree.columns.filter(({ metric, selves }) => {
      const before = old?.columns.find((column) => column.metric === metric);
      return (!oldTrees || before) && (selves.some(Boolean) || before?.selves.some(Boolean));
    }).map(({ metric }) => metric);
    return { tree, old, metrics };
  }).filter(({ metrics }) => metrics.length);
}

/**
 * Returns a function that lists a node's children, or with -1, the roots.
 * @param {number[]} parents @returns {(node: number) => number[]}
 */
export function childrenFinder(parents) {
  const first = new Int32Array(parents.length + 1).fill(-1);
  const next = new Int32Array(parents.length);
  for (let node = parents.length - 1; node >= 0; node--) {
    next[node] = first[parents[node] + 1];
    first[parents[node] + 1] = node;
  }
  return (node) => {
    const children = [];
    for (let child = first[node + 1]; child >= 0; child = next[child]) children.push(child);
    return children;
  };
}

/**
 * A short name for a row that stays the same when rows are added or change places.
 * @param {number[]} parents @param {(row: number) => string} nameOf @param {number} row @returns {string}
 */
export function pathKey(parents, nameOf, row) {
  let hash = 0;
  for (; row >= 0; row = parents[row])
    for (const letter of `${nameOf(row)}\n`) hash = Math.imul(hash ^ letter.charCodeAt(0), 0x01000193) >>> 0;
  return hash.toString(36);
}

/** @param {number[]} parents @param {number[]} selves @returns {Float64Array} */
function totalsOf(parents, selves) {
  const totals = Float64Array.from(selves, (self) => self || 0);
  for (let node = parents.length - 1; node > 0; node--) totals[parents[node]] += totals[node];
  return totals;
}

/** One metric of a tree, under a root of its own; or of two trees, matched by path. */
export class Flame {
  /** @param {CostTree} tree @param {string} metric @param {CostTree} [old] */
  constructor(tree, metric, old) {
    this.source = tree.source;
    this.unit = tree.columns.find((column) => column.metric === metric)?.unit ?? 'count';
    this.mark = tree.columns.some((column) => column.metric === metric && column.estimated) ? '~' : '';
    this.names = ['all'].concat(tree.names);
    this.parents = [-1].concat(tree.parents.map((parent) => parent + 1));
    this.selves = [0].concat(Flame.selvesOf(tree, metric));
    const places = old ? this.graft(old) : [];
    const oldSelves = old && this.placed(Flame.selvesOf(old, metric), places);
    /** Benchmarks that only one side has, which say nothing of a change. */
    this.unmatched = oldSelves && tree.perStep
      ? this.dropUnmatched(oldSelves, (node) => node <= tree.names.length && places.includes(node)) : [];
    /** A span is judged by what one call costs. */
    this.calls = old && tree.source === 'spans' && metric !== 'calls' &&
      { now: [0, ...Flame.selvesOf(tree, 'calls')], old: this.placed(Flame.selvesOf(old, 'calls'), places) };
    this.totals = totalsOf(this.parents, this.selves);
    this.old = oldSelves && { selves: oldSelves, totals: totalsOf(this.parents, oldSelves) };
    // The greater of the two sides, so that what went away is as visible as what came.
    this.widths = !oldSelves ? this.totals : totalsOf(this.parents,
      this.selves.map((self, node) => Math.max(self || 0, oldSelves[node] || 0)));
    this.findChildren = childrenFinder(this.parents);
    /** @type {Map<number, number[]>} */
    this.sorted = new Map();
  }

  /** @param {CostTree} tree @param {string} metric @returns {number[]} */
  static selvesOf(tree, metric) {
    const selves = tree.columns.find((column) => column.metric === metric)?.selves ?? [];
    return selves.map((self) => self ?? NaN);
  }

  /**
   * Adds the nodes that only `old` has, and returns our number for each of its own.
   * @param {CostTree} old @returns {number[]}
   */
  graft(old) {
    const known = new Map(this.names.map((name, node) => [`${this.parents[node]} ${name}`, node]));
    /** @type {number[]} */
    const places = [];
    old.names.forEach((name, node) => {
      const parent = old.parents[node] < 0 ? 0 : places[old.parents[node]];
      places[node] = known.get(`${parent} ${name}`) ?? this.names.length;
      if (places[node] < this.names.length) return;
      this.names.push(name);
      this.parents.push(parent);
      this.selves.push(0);
    });
    return places;
  }

  /** @param {number[]} figures @param {number[]} places @returns {number[]} them, by our numbering */
  placed(figures, places) {
    const ours = this.names.map(() => 0);
    figures.forEach((figure, node) => { ours[places[node]] += figure; });
    return ours;
  }

  /**
   * Takes out the cost of each root that only one side has.
   * @param {number[]} oldSelves @param {(node: number) => boolean} isShared @returns {string[]} their names
   */
  dropUnmatched(oldSelves, isShared) {
    const { parents, selves, names } = this;
    const dropped = new Uint8Array(parents.length);
    for (let node = 1; node < parents.length; node++) {
      dropped[node] = parents[node] ? dropped[parents[node]] : +!isShared(node);
      if (dropped[node]) selves[node] = oldSelves[node] = 0;
    }
    return names.filter((_, node) => dropped[node] && !parents[node]);
  }

  /** What one call cost, before and now; or null if that is not what is compared. @param {number} node */
  perCall(node) {
    const { calls, old, totals } = this;
    return calls && old && calls.now[node] > 0 && calls.old[node] > 0
      ? { before: old.totals[node] / calls.old[node], now: totals[node] / calls.now[node] } : null;
  }

  /** In its own cost; for a span, what the change in each call adds up to. @param {number} node @returns {number} */
  change(node) {
    const each = this.perCall(node);
    if (each && this.calls) return (each.now - each.before) * this.calls.now[node];
    return (this.old && this.selves[node] - this.old.selves[node]) || 0;
  }

  /** Those with any cost, widest first. @param {number} node @returns {number[]} */
  children(node) {
    const children = this.sorted.get(node) ?? this.findChildren(node)
      .filter((child) => this.widths[child] > 0)
      .sort((a, b) => this.widths[b] - this.widths[a]);
    this.sorted.set(node, children);
    return children;
  }

  /** From the root down to it. @param {number} node @returns {number[]} */
  lineage(node) {
    const nodes = [];
    for (; node >= 0; node = this.parents[node]) nodes.push(node);
    return nodes.reverse();
  }

  /** @param {number} node @returns {string[]} */
  pathOf(node) {
    return this.lineage(node).slice(1).map((step) => this.names[step]);
  }

  /** As far as the path leads. @param {string[]} path @returns {number} */
  follow(path) {
    let node = 0;
    for (const name of path) {
      const child = this.children(node).find((candidate) => this.names[candidate] === name);
      if (child === undefined) break;
      node = child;
    }
    return node;
  }

  /**
   * A match inside another match adds nothing to the cost.
   * @param {RegExp} pattern @returns {{hits: Set<number>, cost: number}}
   */
  search(pattern) {
    const covered = new Uint8Array(this.names.length);
    const found = { hits: new Set(), cost: 0 };
    for (let node = 1; node < this.names.length; node++) {
      covered[node] = covered[this.parents[node]];
      if (!(this.widths[node] > 0) || !pattern.test(this.names[node])) continue;
      found.hits.add(node);
      if (!covered[node]) found.cost += this.totals[node];
      covered[node] = 1;
    }
    return found;
  }
}
