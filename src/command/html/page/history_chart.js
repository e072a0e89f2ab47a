// One series across the commits, with its steps, drifts and breaks.
import { chartFrame, linearScale } from './charts.js';
import { el, svg } from './dom.js';
import { figuresFrom, numberOf, shortId, stored, valueAt } from './history_data.js';
import { brief, inFull, show } from './units.js';

/** A smaller range would make a cliff of a change that does not matter. */
const LEAST_RANGE = 0.04;
/** How near a step, in pixels, a click is taken to mean that step. */
const SNAP = 12;
const DATE_ROOM = 110;

/** @typedef {import('./history_data.js').Series} Series */

/** @param {Series} series @param {number} first @returns {[number, number]} */
function rangeOf(series, first) {
  const figures = figuresFrom(series, first);
  const least = figures.reduce((a, b) => Math.min(a, b), Infinity);
  const most = figures.reduce((a, b) => Math.max(a, b), -Infinity);
  if (!figures.length || (least === 0 && most === 0)) return [0, 1];
  const spare = Math.max((most - least) / 10, (Math.abs(most) * LEAST_RANGE - (most - least)) / 2);
  return [least >= 0 ? Math.max(0, least - spare) : least - spare, most + spare];
}

/**
 * A figure holds until the next commit's. The line is cut where there is none, and at each of `cuts`.
 * Of many figures in one pixel only the least and the greatest are drawn.
 * @param {Series} series @param {number} first @param {(number: number) => number} x
 * @param {(value: number) => number} y @param {number[]} cuts @returns {string}
 */
function outline({ from, values }, first, x, y, cuts) {
  const last = stored.commits.length - 1;
  let path = '', column = NaN, top = 0, bottom = 0;
  for (const [i, value] of values.entries()) {
    const [start, end] = [Math.max(from[i], first), from[i + 1] ?? last + 1];
    if (value === null || end <= first) {
      column = NaN;
      continue;
    }
    const height = Number(y(value).toFixed(1));
    const right = Math.round(x(values[i + 1] === null ? end - 0.5 : Math.min(end, last)));
    if (Number.isNaN(column) || cuts.includes(start)) path += `M${x(start).toFixed(1)} ${height}h0`;
    else if (right === column && height >= top && height <= bottom) continue;
    else path += `V${height}`;
    [top, bottom] = right === column ? [Math.min(top, height), Math.max(bottom, height)] : [height, height];
    path += `H${column = right}`;
  }
  return path;
}

/** @param {Series} series @param {number} first @returns {SVGElement} */
export function thumbnail(series, first) {
  const [width, height] = [160, 22];
  const [low, high] = rangeOf(series, first);
  const x = (/** @type {number} */ number) => (width * (number - first)) / (stored.commits.length - 1 - first || 1);
  const y = (/** @type {number} */ value) => height * (1 - (value - low) / (high - low));
  return svg('svg', { class: 'thumbnail', viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': true },
    svg('path', { class: 'line', d: outline(series, first, x, y, []) }));
}

/** @param {Series} series @param {number} first @param {number} width */
function datedFrame(series, first, width) {
  const last = stored.commits.length - 1;
  const up = linearScale(...rangeOf(series, first), series.unit);
  up.ticks = up.ticks.filter((tick, i) => !i || brief(tick, up.unit) !== brief(up.ticks[i - 1], up.unit));
  const frame = chartFrame(`${series.name}: ${series.metric} at each commit. Arrow keys choose a commit.`, width,
    { ...linearScale(first, last, 'count'), ticks: [] }, up);
  const gaps = Math.min(Math.floor((frame.right - frame.left) / DATE_ROOM), last - first);
  const oneDay = stored.commits[first].date.slice(0, 10) === stored.commits[last].date.slice(0, 10);
  for (let i = 0; i <= gaps; i++) {
    const number = first + Math.round((i * (last - first)) / (gaps || 1));
    const { commit, date } = stored.commits[number];
    const x = frame.x(number);
    frame.node.append(svg('line', { class: 'axis', x1: x, x2: x, y1: frame.bottom, y2: frame.bottom + 4 }),
      svg('text', { x, y: frame.bottom + 18, 'text-anchor': i && i === gaps ? 'end' : 'middle' },
        oneDay ? shortId(commit) : date.slice(0, 10)));
  }
  return frame;
}

/**
 * @param {ReturnType<typeof datedFrame>} frame @param {number} first @param {number[]} steps
 * @param {(number: number) => void} point @param {(number: number) => void} choose @param {() => number} chosen
 */
function listen({ node, x, pointerX, left, right }, first, steps, point, choose, chosen) {
  const last = stored.commits.length - 1;
  const within = (/** @type {number} */ number) => Math.max(first, Math.min(last, number));
  const nearest = (/** @type {MouseEvent} */ event) => {
    const at = pointerX(event);
    const number = within(Math.round(first + ((at - left) / (right - left)) * (last - first)));
    const near = steps.filter((step) => Math.abs(x(step) - at) <= SNAP);
    return near.sort((a, b) => Math.abs(x(a) - at) - Math.abs(x(b) - at))[0] ?? number;
  };
  node.setAttribute('tabindex', '0');
  node.addEventListener('pointermove', (event) => point(nearest(event)));
  node.addEventListener('pointerleave', () => point(chosen()));
  node.addEventListener('click', (event) => choose(nearest(event)));
  node.addEventListener('keydown', (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const onward = steps.filter((step) => by * (step - chosen()) > 0).at(by > 0 ? 0 : -1);
    choose(within(event.shiftKey ? onward ?? chosen() : chosen() < 0 ? last : chosen() + by));
  });
}

/**
 * @param {import('./history_data.js').Benchmark} benchmark @param {Series} series
 * @param {number} first the number of the first commit shown @param {number} width
 * @param {() => number} chosen @param {(number: number) => void} choose
 * @returns {{node: HTMLElement, point: (number: number) => void}} `point` moves its cursor to a commit
 */
export function seriesChart(benchmark, series, first, width, chosen, choose) {
  const frame = datedFrame(series, first, width);
  const { node, x, y, top, bottom } = frame;
  const isShown = (/** @type {import('./history_data.js').Move} */ move) =>
    move.metric === series.metric && numberOf(move.commit) > first;
  const steps = benchmark.steps.filter(isShown);
  const cuts = stored.breaks.map(({ commit }) => numberOf(commit)).filter((number) => number > first);
  for (const { base, commit, verdict } of benchmark.drifts.filter(isShown)) {
    const start = x(Math.max(numberOf(base), first));
    node.append(svg('rect', { class: `drift ${verdict}`, x: start, width: x(numberOf(commit)) - start, y: top, height: bottom - top }));
  }
  const cursor = svg('line', { class: 'pointer', y1: top, y2: bottom });
  node.append(svg('path', { class: 'mark', d: cuts.map((number) => `M${x(number)} ${top}V${bottom}`).join('') }), cursor,
    svg('path', { class: series.varies ? 'line varies' : 'line', d: outline(series, first, x, y, cuts) }));
  for (const { commit, verdict } of steps)
    node.append(svg('circle', { class: `dot ${verdict}`, cx: x(numberOf(commit)), cy: y(valueAt(series, numberOf(commit)) ?? 0), r: 5 }));
  const reading = el('span');
  const point = (/** @type {number} */ number) => {
    const at = number < first ? stored.commits.length - 1 : number;
    const value = valueAt(series, at);
    const exact = value !== null && series.unit === 'count' && !series.varies;
    reading.textContent = `${exact ? inFull(value) : show(value, series.unit)} at ${shortId(stored.commits[at].commit)}`;
    cursor.setAttribute('transform', `translate(${x(at)})`);
    cursor.setAttribute('visibility', number < first ? 'hidden' : 'visible');
  };
  point(chosen());
  listen(frame, first, steps.map(({ commit }) => numberOf(commit)), point, choose, chosen);
  return { node: el('figure', {}, el('figcaption', {}, el('b', {}, series.metric), ' ', reading), node), point };
}
