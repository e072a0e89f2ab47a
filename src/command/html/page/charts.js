// Axes, and the charts that are lines: levels over time, and cost against argument.
import { figureOf, grouped } from './data.js';
import { el, svg } from './dom.js';
import { brief, percent, show } from './units.js';
import { switcher, toolbar } from './widgets.js';

const MOST_CHARTS = 48;
const TICK_ROOM = 52;
const GOOD_FIT = 0.25;

/** @typedef {{place: (value: number) => number, ticks: number[], unit: string}} Scale */

/** @param {number} low @param {number} high @param {string} unit @returns {Scale} */
export function linearScale(low, high, unit) {
  const rough = (high - low || 1) / 4;
  const decade = 10 ** Math.floor(Math.log10(rough));
  let step = unit === 'bytes' ? 2 ** Math.ceil(Math.log2(rough))
    : decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  if (unit !== 'ns' && Number.isInteger(high)) step = Math.max(1, step);
  const ticks = [];
  for (let i = 0, first = Math.ceil(low / step); i < 8 && (first + i) * step <= high; i++)
    ticks.push((first + i) * step);
  return { place: (value) => (value - low) / (high - low || 1), ticks, unit };
}

/** @param {number} low @param {number} high @param {string} unit @returns {Scale} */
export function logScale(low, high, unit) {
  const place = (/** @type {number} */ value) =>
    Math.log(Math.max(value, low) / low) / (Math.log(high / low) || 1);
  if (high / low < 4) return { ...linearScale(low, high, unit), place };
  const base = unit === 'bytes' ? 4 : 10;
  const factors = high / low > 300 ? [1] : unit === 'bytes' ? [1, 2] : [1, 2, 5];
  const ticks = [];
  for (let power = Math.floor(Math.log(low) / Math.log(base)); base ** power <= high; power++)
    ticks.push(...factors.map((f) => f * base ** power).filter((t) => t >= low && t <= high));
  return { place, ticks: ticks.filter((_, i) => i % Math.ceil(ticks.length / 8) === 0), unit };
}

/**
 * @param {string} label what it shows, for those who cannot see it
 * @param {number} most  its width where there is room. It is drawn narrower, not shrunk, so that its text stays legible
 * @param {Scale} across @param {Scale} up
 */
export function chartFrame(label, most, across, up) {
  const width = Math.min(most, document.documentElement.clientWidth - 46);
  const height = 210, left = 62, right = width - 26, top = 22, bottom = height - 26;
  const x = (/** @type {number} */ value) => left + across.place(value) * (right - left);
  const y = (/** @type {number} */ value) => bottom - up.place(value) * (bottom - top);
  const every = Math.ceil((across.ticks.length * TICK_ROOM) / (right - left + TICK_ROOM));
  const node = svg('svg',
    { class: 'chart', viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': label },
    up.ticks.flatMap((tick) => [
      svg('line', { class: 'grid', x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg('text', { x: left - 8, y: y(tick) + 4, 'text-anchor': 'end' }, brief(tick, up.unit))]),
    svg('line', { class: 'axis', x1: left, x2: right, y1: bottom, y2: bottom }),
    across.ticks.filter((_, i) => i % every === 0).flatMap((tick) => [
      svg('line', { class: 'axis', x1: x(tick), x2: x(tick), y1: bottom, y2: bottom + 4 }),
      svg('text', { x: x(tick), y: height - 8, 'text-anchor': 'middle' }, brief(tick, across.unit))]));
  const pointerX = (/** @type {MouseEvent} */ event) => {
    const box = node.getBoundingClientRect();
    return ((event.clientX - box.left) * width) / box.width;
  };
  return { node, x, y, pointerX, left, right, top, bottom };
}

/** @param {string} name @param {string} remark @param {Element} chart @returns {HTMLElement} */
export function captioned(name, remark, chart) {
  return el('figure', {}, el('figcaption', {}, el('b', {}, name), ' ', el('span', {}, remark)), chart);
}

/** @template T @param {T[]} items @param {(item: T) => HTMLElement} draw */
function gallery(items, draw) {
  return el('div', { class: 'gallery' }, items.slice(0, MOST_CHARTS).map(draw),
    items.length > MOST_CHARTS &&
      el('p', { class: 'remark' }, `${items.length - MOST_CHARTS} more are not drawn.`));
}

/** @param {import('./data.js').History} history @param {number} width @returns {HTMLElement} */
function historyChart({ kind, name, limit, points }, width) {
  const unit = kind === 'heap' ? 'bytes' : 'count';
  const known = points.flatMap(([time, level]) => (time === null || level === null ? [] : [[time, level]]));
  const most = known.reduce((a, [, level]) => Math.max(a, level), -Infinity);
  const least = known.reduce((a, [, level]) => Math.min(a, level), 0);
  const end = known.at(-1)?.[0] ?? 0;
  const roof = limit && limit <= 4 * most ? limit : 0;
  const remark = `${kind === 'heap' ? 'highest' : 'highest sample'} ${show(most, unit)}${limit ? `, capacity ${show(limit, unit)}` : ''}`;
  const title = kind === 'heap' ? 'Live bytes over time' : name;
  const { node, x, y, left, right } = chartFrame(`${title}: ${remark}`, width,
    linearScale(0, end, 'ns'), linearScale(least, Math.max(most, roof, 0), unit));
  const line = known.map(([time, level], i) => (i ? `H${x(time)}V${y(level)}` : `M${x(time)} ${y(level)}`));
  if (line.length)
    node.append(svg('path', { class: 'area', d: `${line.join('')}V${y(0)}H${x(known[0][0])}Z` }),
      svg('path', { class: 'line', d: line.join('') }));
  if (roof) node.append(svg('line', { class: 'mark', x1: left, x2: right, y1: y(roof), y2: y(roof) }));
  return captioned(title, kind === 'queue' ? `depth: ${remark}` : remark, node);
}

/**
 * Levels that were read at the same times, one on top of another.
 * @param {string} label @param {string} unit @param {number[]} times one more than each series has levels
 * @param {{name: string, levels: number[]}[]} series the first goes on top
 */
export function stackedChart(label, unit, times, series) {
  const tops = times.slice(1).map((_, i) => series.reduce((sum, { levels }) => sum + levels[i], 0));
  const frame = chartFrame(label, 1080, linearScale(times[0], times[times.length - 1], 'ns'),
    linearScale(0, Math.max(...tops), unit));
  const { node, x, y } = frame;
  const colour = (/** @type {number} */ i) => `fill:hsl(${(222 + 137.5 * i) % 360} 58% 60%)`;
  series.forEach(({ name, levels }, i) => {
    const bottoms = tops.map((top, at) => top - levels[at]);
    const edge = [...tops.map((top, at) => `V${y(top)}H${x(times[at + 1])}`),
      ...bottoms.map((bottom, at) => `V${y(bottom)}H${x(times[at])}`).reverse()];
    node.append(svg('path', { class: 'layer', style: colour(i), d: `M${x(times[0])} ${y(0)}${edge.join('')}Z` },
      svg('title', {}, name)));
    tops.splice(0, tops.length, ...bottoms);
  });
  const legend = el('ul', { class: 'legend' }, series.map(({ name }, i) =>
    el('li', {}, svg('svg', { viewBox: '0 0 1 1' }, svg('rect', { width: 1, height: 1, style: colour(i) })), name)));
  return { ...frame, legend };
}

/** @param {import('./data.js').History[]} histories @returns {HTMLElement} */
function siteChart(histories) {
  const { points } = histories[0];
  const { node, legend } = stackedChart('Live bytes by site', 'bytes', points.map(([time]) => time ?? 0),
    histories.map((site) => ({ name: site.name, levels: points.map((_, i) => site.points[i]?.[1] ?? 0) })));
  return el('figure', {}, node, legend);
}

/** @param {import('./data.js').History[]} histories @returns {HTMLElement|null} */
export function historyCharts(histories) {
  if (histories[0]?.kind === 'live-site') return siteChart(histories);
  if (histories.length === 1) return historyChart(histories[0], 1080);
  return histories.length ? gallery(histories, (history) => historyChart(history, 520)) : null;
}

/**
 * @param {import('./data.js').Run} run @param {string} family
 * @param {import('./data.js').Column} column @returns {HTMLElement}
 */
function growthChart(run, family, column) {
  const unit = column.unit ?? 'count';
  const points = run.arguments.filter((point) => point.family === family)
    .map(({ arg, row }) => ({ arg, cost: figureOf(column, 'value', row),
      low: figureOf(column, 'low', row), high: figureOf(column, 'high', row) }))
    .filter((point) => Number.isFinite(point.cost)).sort((a, b) => a.arg - b.arg);
  if (!points.length) return captioned(family, `${column.metric} is missing`, el('div'));
  const costs = points.flatMap(({ cost, low, high }) => [cost, low, high]).filter(Number.isFinite);
  const [first, last] = [points[0].arg, points[points.length - 1].arg];
  const [least, most] = [Math.min(...costs), Math.max(...costs)];
  const across = first > 0 ? logScale(first, last, 'count') : linearScale(first, last, 'count');
  if (first > 0 && points.length <= 9) across.ticks = points.map((point) => point.arg);
  const up = least > 0 && most > 4 * least ? logScale(least / 1.3, most * 1.3, unit)
    : linearScale(0, most * 1.1, unit);
  const fit = run.about.growth?.find((g) => g.name === family && g.metric === column.metric);
  const remark = !fit ? '' : `${(fit.error ?? 1) <= GOOD_FIT ? 'grows as' : 'fits no curve well; nearest is'} ` +
    `${fit.order}, within ${percent(fit.error ?? NaN)}`;
  const { node, x, y } = chartFrame(`${family}: ${column.metric} against argument`, 520, across, up);
  node.append(svg('polyline', { class: 'line', points: points.map((p) => `${x(p.arg)},${y(p.cost)}`).join(' ') }));
  for (const { arg, cost, low, high } of points) {
    if (low < high) node.append(svg('line', { class: 'line', x1: x(arg), x2: x(arg), y1: y(low), y2: y(high) }));
    node.append(svg('circle', { class: 'dot', cx: x(arg), cy: y(cost), r: 4 },
      svg('title', {}, `${arg}: ${show(cost, unit)}`)));
  }
  return captioned(family, remark, node);
}

/** @param {import('./data.js').Run} run @returns {HTMLElement|null} */
export function growthCharts(run) {
  const families = [...grouped(run.arguments, ({ family }) => family)]
    .flatMap(([family, points]) => (points.length > 1 ? [family] : []));
  const columns = (run.sections.find((section) => section.kind === 'benchmark')?.columns ?? [])
    .filter((column) => run.arguments.some(({ row }) => figureOf(column, 'value', row) > 0));
  if (!families.length || !columns.length) return null;
  return switcher('growth-metric', 'Metric', columns.map((column) => column.metric), (i, choice) =>
    [toolbar(choice), gallery(families, (family) => growthChart(run, family, columns[i]))]);
}
