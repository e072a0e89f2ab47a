// The figures of `tally history --format json`, arranged for looking things up.
import { grouped } from './data.js';

/** @typedef {{commit: string, subject: string, author: string, date: string, why?: string}} Commit */
/** @typedef {{name: string, file?: string, line?: number, text: string}} StoredCause */
/**
 * A step, or a drift from `base` to `commit`.
 * @typedef {{commit: string, base: string, unmeasured?: number, name: string, program: string, metric: string,
 *   unit: string, old: number, new: number, change: number|null, verdict: string, confirmed?: boolean,
 *   causes: StoredCause[]}} Move
 */
/**
 * `values[i]` holds from the commit numbered `from[i]` until the next.
 * @typedef {{name: string, program: string, metric: string, unit: string, higher_is_better?: boolean,
 *   gates?: boolean, varies?: boolean, from: number[], values: (number|null)[]}} Series
 */
/**
 * @typedef {{title: string, commits: Commit[], steps: Move[], drifts: Move[], breaks: Commit[], skipped: Commit[],
 *   damaged?: Commit[], unconfirmed: number, series: Series[]}} Stored
 */
/** @typedef {{title: string, series: Series[], steps: Move[], drifts: Move[]}} Benchmark */

/** @type {Stored} */
export const stored = JSON.parse(document.getElementById('data')?.textContent ?? '{}');

/** Each commit's number, from its id. */
const numbers = new Map(stored.commits.map(({ commit }, number) => [commit, number]));

/** @param {string} id @returns {number} or -1 */
export function numberOf(id) {
  return numbers.get(id) ?? -1;
}

/** @param {string} id */
export function shortId(id) {
  return id.slice(0, 9);
}

/** @param {{program: string, name: string}} named */
function benchmarkKey({ program, name }) {
  return `${program}/${name}`;
}

/** @returns {Map<string, Benchmark>} */
function gatherBenchmarks() {
  const all = [...grouped(stored.series, benchmarkKey)];
  const namesakes = grouped(all, ([, series]) => series[0].name);
  const [steps, drifts] = [grouped(stored.steps, benchmarkKey), grouped(stored.drifts, benchmarkKey)];
  return new Map(all.map(([key, series]) => {
    const { program, name } = series[0];
    const title = namesakes.get(name)?.length === 1 ? name : `${program}:${name}`;
    return [key, { title, series, steps: steps.get(key) ?? [], drifts: drifts.get(key) ?? [] }];
  }));
}

const benchmarksByKey = gatherBenchmarks();
export const benchmarks = [...benchmarksByKey.values()];
export const stepsByCommit = grouped(stored.steps, (step) => step.commit);

/** @param {Move} move @returns {string} */
export function titleOf(move) {
  return benchmarksByKey.get(benchmarkKey(move))?.title ?? move.name;
}

/** @param {Series} series @param {number} number of a commit @returns {number|null} */
export function valueAt({ from, values }, number) {
  let [low, high] = [0, from.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (from[middle] <= number) low = middle + 1;
    else high = middle;
  }
  return low ? values[low - 1] : null;
}

/** The figures that a series has from the commit numbered `first` on. @param {Series} series @param {number} first */
export function figuresFrom({ from, values }, first) {
  return /** @type {number[]} */ (values.filter((value, i) => value !== null && !(from[i + 1] <= first)));
}
