// The figures that html/data.c writes. A null figure is missing.

/** @typedef {'value'|'low'|'high'|'self'|'min'|'mean'|'p50'|'p90'|'p99'|'max'} Statistic */

/**
 * @typedef {object} Column
 * @property {string} metric
 * @property {string|null} unit  null if each row has its own
 * @property {number} bucketUnit
 * @property {number|null} whole  what the share of a row with no parent is taken of
 * @property {Partial<Record<Statistic, (number|null)[]>>} statistics
 * @property {string[]} histograms
 * @property {string} states  for each row: " " if it has no such metric, and "=" otherwise
 * @property {Record<number, number>} estimated  by row, a bit for each of STATISTICS that is an estimate
 * @property {Record<number, string>} notes
 */

/**
 * @typedef {object} Section
 * @property {string} kind
 * @property {string} title
 * @property {string} noun  what a row is
 * @property {boolean} oneRow
 * @property {boolean} longTail  all but its first rows matter little
 * @property {boolean} ranked  its rows are to be sorted by cost; others are in order already
 * @property {string|null} within
 * @property {string|null} note
 * @property {string[]} names
 * @property {number[]} parents
 * @property {Record<number, {unit: string|null, label: string|null, detail: string|null,
 *   error: string|null, note: string|null, failed?: boolean}>} extras
 * @property {Column[]} columns
 */

/**
 * @typedef {object} Slicing
 * @property {number} interval  of each bucket
 * @property {number} duration
 * @property {{name: string, process: string}[]} threads  each with its id
 * @property {number[]} slices  a node, a thread, a bucket and a time, over and over
 */

/**
 * @typedef {object} CostTree
 * @property {Slicing} [slicing]  of its first column
 * @property {'cpu'|'wall'|'heap'|'spans'|'exact'} source
 * @property {boolean} perStep
 * @property {string[]} names
 * @property {number[]} parents
 * @property {string[]} places  where each function is defined
 * @property {number[]} functions  for each node, an index into `places`
 * @property {string} inlined  for each node, "i" if it is, or "f" if a library inlined it into itself
 * @property {string|null} noCallers  why every function is a root
 * @property {{metric: string, unit: string, estimated: boolean, simulated: boolean, selves: (number|null)[]}[]} columns
 */

/**
 * @typedef {object} History
 * @property {'heap'|'live-site'|'queue'|'gauge'} kind
 * @property {string} name
 * @property {number|null} limit
 * @property {[number|null, number|null][]} points  a time and a level
 */

/**
 * @typedef {object} About  parts of the run file, as they are there
 * @property {string} [label]
 * @property {Record<string, {scope?: string, source?: string, missing?: string}>} metrics
 * @property {{name: string, metric: string, order: string, error?: number}[]} [growth]
 * @property {string[]} [warnings]
 * @property {{host?: string, os?: string, kernel?: string, arch?: string, cpu?: string,
 *   cpus?: number}} [machine]
 * @property {{arguments?: string[], date?: string, compiler?: string, tally?: string}} [program]
 * @property {number} [span_sample]
 * @property {Record<string, number|null>} [span_overhead]
 */

/**
 * @typedef {object} Run
 * @property {string} title
 * @property {boolean} snapshot  it was saved before its program ended
 * @property {boolean} running  that program is still there
 * @property {About} about
 * @property {string[]} findings  its bottlenecks, in words
 * @property {Section[]} sections
 * @property {CostTree[]} trees
 * @property {History[]} histories
 * @property {{row: number, family: string, arg: number}[]} arguments
 */

/**
 * @typedef {object} Change
 * @property {string} name
 * @property {string} metric
 * @property {string} unit
 * @property {number|null} old
 * @property {number|null} new
 * @property {number|null} change
 * @property {number|null} low
 * @property {number|null} high
 * @property {number|null} margin
 * @property {string} verdict
 * @property {boolean} fails
 * @property {string} [cleared_by]
 * @property {string} [note]
 * @property {{text: string}[]} [causes]
 */

/**
 * @typedef {object} Comparison
 * @property {boolean} passed
 * @property {string} [outcome]
 * @property {{name: string, outcome: string, why?: string}[]} [outcomes]
 * @property {boolean} interleaved
 * @property {string} summary
 * @property {string} old_name
 * @property {string} new_name
 * @property {Change[]} rows
 * @property {string[]} added
 * @property {string[]} removed
 * @property {string[]} skipped
 * @property {{name: string, side: string, error: string}[]} failed
 * @property {string[]} alerts
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Listing  a function's source, with its costs
 * @property {string|null} within
 * @property {string} name
 * @property {string} file
 * @property {string} metric
 * @property {string} unit
 * @property {string|null} note
 * @property {boolean} estimated
 * @property {boolean} compared
 * @property {{line: number, oldLine: number, self: number, total: number, old: number,
 *   text: string|null, followsGap: boolean}[]} rows
 */

/** @typedef {{run?: Run, old?: Run, comparison?: Comparison, sources?: Listing[]}} Report */

/** @typedef {{low: number, high: number, count: number}} Bucket */

/**
 * Buckets are numbered as in core/stats/histogram.h. `high` is where the next begins.
 * @param {Column} column @param {number} row @returns {Bucket[]}
 */
export function bucketsOf(column, row) {
  const numbers = column.histograms[row].split(' ').map(Number);
  const buckets = [];
  for (let i = 0, index = 0; i + 1 < numbers.length; i += 2) {
    index += numbers[i];
    const shift = Math.max(0, Math.floor(index / 64) - 1);
    const width = 2 ** shift * column.bucketUnit;
    const low = (index - shift * 64) * width;
    buckets.push({ low, high: low + width, count: numbers[i + 1] });
  }
  return buckets;
}

/** @param {Column} column @param {Statistic} statistic @param {number} row @returns {number} */
export function figureOf(column, statistic, row) {
  return column.statistics[statistic]?.[row] ?? NaN;
}

const STATISTICS = ['value', 'low', 'high', 'self', 'min', 'mean', 'p50', 'p90', 'p99', 'max'];

/** @param {Column} column @param {Statistic} statistic @param {number} row @returns {string} "~" or "" */
export function markOf(column, statistic, row) {
  const estimated = (column.estimated[row] >> STATISTICS.indexOf(statistic)) & 1;
  return estimated && !Number.isNaN(figureOf(column, statistic, row)) ? '~' : '';
}

/** @template T @param {T[]} items @param {(item: T) => string} keyOf @returns {Map<string, T[]>} */
export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}
