// Histograms of single calls, steps or waits, on a logarithmic axis.
import { captioned, chartFrame, linearScale, logScale } from './charts.js';
import { bucketsOf, figureOf } from './data.js';
import { svg } from './dom.js';
import { inFull, show } from './units.js';

/**
 * Gathers the buckets into bins. A bucket that is wider than a bin is shared among several.
 * @param {import('./data.js').Column} column @param {number} row @param {number} count
 */
function binned(column, row, count) {
  const buckets = bucketsOf(column, row);
  const least = column.bucketUnit / 2; // stands for 0, which the axis has no place for
  const low = Math.max(least, buckets[0].low / 1.1);
  const high = Math.max(buckets[buckets.length - 1].high * 1.1, low * 1.5);
  const scale = logScale(low, high, column.unit ?? 'count');
  const bins = Array.from({ length: count }, () => 0);
  for (const bucket of buckets) {
    const [from, to] = [scale.place(bucket.low) * count, scale.place(bucket.high) * count];
    for (let bin = Math.floor(from); bin < to && bin < count; bin++)
      bins[bin] += (bucket.count * (Math.min(to, bin + 1) - Math.max(from, bin))) / (to - from);
  }
  const edge = (/** @type {number} */ bin) => low * (high / low) ** (bin / count);
  return { bins, scale, edge, total: buckets.reduce((sum, bucket) => sum + bucket.count, 0) };
}

/** @param {import('./data.js').Column} column @param {number} row @returns {SVGElement} */
export function sparkline(column, row) {
  const { bins } = binned(column, row, 24);
  const most = Math.max(...bins);
  const bars = bins.map((bin, i) => (bin ? `M${i * 3} 16v${-1 - (15 * bin) / most}h2.4V16Z` : ''));
  return svg('svg', { class: 'spark', viewBox: '0 0 72 16', 'aria-hidden': true },
    svg('path', { d: bars.join('') }));
}

/**
 * @param {string} name @param {import('./data.js').Column} column @param {number} row
 * @returns {HTMLElement}
 */
export function distribution(name, column, row) {
  const unit = column.unit ?? 'count';
  const { bins, scale, edge, total } = binned(column, row, 96);
  const remark = `distribution of ${column.metric}, n = ${inFull(total)}`;
  const { node, x, y, top, bottom } = chartFrame(`${name}: ${remark}`, 1080, scale,
    linearScale(0, Math.max(...bins) / total, 'share'));
  bins.forEach((bin, i) => {
    const height = Math.max(1.5, bottom - y(bin / total)); // so that a rare outlier shows
    if (bin)
      node.append(svg('rect', { class: 'bar', x: x(edge(i)), y: bottom - height, height,
        width: x(edge(i + 1)) - x(edge(i)) - 1 },
      svg('title', {}, `${show(edge(i), unit)} to ${show(edge(i + 1), unit)}: ${show(bin, 'count')}`)));
  });
  let free = -Infinity;
  for (const statistic of /** @type {const} */ (['p50', 'p99', 'p90'])) {
    const value = figureOf(column, statistic, row);
    if (Number.isNaN(value)) continue;
    node.append(svg('line', { class: 'mark', x1: x(value), x2: x(value), y1: top - 4, y2: bottom }));
    const crowded = statistic === 'p90' && x(figureOf(column, 'p99', row)) - x(value) < 90;
    if (crowded || x(value) < free) continue;
    node.append(svg('text', { class: 'strong', x: x(value), y: top - 9, 'text-anchor': 'middle' },
      `${statistic} ${show(value, unit)}`));
    free = statistic === 'p50' ? x(value) + 90 : free;
  }
  return captioned(name, remark, node);
}
