// A section as a table, or as cards if it is one row of totals.
import { figureOf, markOf } from './data.js';
import { distribution, sparkline } from './distribution.js';
import { el, refill } from './dom.js';
import { table } from './table.js';
import { inFull, percent, show } from './units.js';
import { remembered } from './state.js';
import { pathKey } from './tree.js';
import { button, card, switcher } from './widgets.js';

/** @typedef {import('./data.js').Section} Section */
/** @typedef {import('./data.js').Column} Column */
/** @typedef {import('./table.js').TableColumn} TableColumn */

const DETAILS = /** @type {const} */ (['self', 'min', 'mean', 'p50', 'p90', 'p99', 'max']);

/** @param {Column} column @param {number} row @param {string} unit @returns {string} */
function valueText(column, row, unit) {
  return markOf(column, 'value', row) + show(figureOf(column, 'value', row), unit);
}

/** @param {Section} section @returns {TableColumn} */
function nameColumn({ kind, noun, names, extras }) {
  return {
    heading: noun,
    style: 'left',
    key: (row) => names[row],
    cell: (row) => {
      const { label, detail, note, failed } = extras[row] ?? {};
      return [el('span', { title: names[row] }, (kind === 'function' && label) || names[row]),
        detail && el('small', kind === 'slowest-call' || detail.length < 40 ? {} : { class: 'detail', tabindex: 0 }, detail),
        note && el('small', { class: failed ? 'bad' : 'caution' }, note)];
    },
  };
}

/** @param {Section} section @param {Column} column @param {boolean} barred @returns {TableColumn} */
function valueColumn(section, column, barred) {
  const most = (column.statistics.value ?? []).reduce((a, b) => Math.max(a ?? 0, b ?? 0), 0) ?? 0;
  return {
    heading: column.metric,
    key: (row) => figureOf(column, 'value', row),
    cell: (row) => {
      if (column.states[row] === ' ') return [];
      const unit = column.unit ?? section.extras[row]?.unit ?? 'count';
      const [value, low, high] = /** @type {const} */ (['value', 'low', 'high'])
        .map((statistic) => figureOf(column, statistic, row));
      const range = low < high ? `${show(low, unit)} to ${show(high, unit)}` : '';
      const title = [!Number.isNaN(value) && inFull(value), range, column.notes[row]];
      return [
        el('span', { class: Number.isNaN(value) ? 'missing' : null, title: title.filter(Boolean).join('; ') },
          valueText(column, row, unit)),
        barred && Boolean(column.statistics.low) && el('small', { class: 'doubt' },
          section.extras[row]?.error ?? (range && value > 0 && `±${percent(Math.max(high - value, value - low) / value)}`)),
        barred && most > 0 && el('span', { class: 'meter' },
          el('span', { style: `width:${(100 * (value || 0)) / most}%` }))];
    },
  };
}

/**
 * Of its parent's, or else of the whole.
 * @param {Section} section @param {Column} column @param {'value'|'self'} statistic @returns {TableColumn}
 */
function shareColumn({ parents }, column, statistic) {
  const key = (/** @type {number} */ row) => figureOf(column, statistic, row) /
    (parents[row] < 0 ? column.whole ?? NaN : figureOf(column, 'value', parents[row]));
  return { heading: statistic === 'self' ? 'self share' : 'share', key,
    cell: (row) => [Number.isFinite(key(row)) && markOf(column, statistic, row) + percent(key(row))] };
}

/** @param {Section} section @param {Column} column @returns {TableColumn[]} */
function detailColumns(section, column) {
  const many = Boolean(column.statistics.value);
  return DETAILS.filter((name) => column.statistics[name] && !(many && (name === 'min' || name === 'p90')))
    .map((name) => ({
      heading: name,
      key: (row) => figureOf(column, name, row),
      cell: (row) => {
        const value = figureOf(column, name, row);
        return [column.states[row] !== ' ' && el('span', { class: Number.isNaN(value) ? 'missing' : null },
          markOf(column, name, row) + show(value, column.unit ?? section.extras[row]?.unit ?? 'count'))];
      },
    }));
}

/**
 * A column of small histograms, each of which opens as a large one.
 * @param {string} id @param {Section} section @param {Column} column
 */
function distributions(id, section, column) {
  const weight = (/** @type {number} */ row) => (column.histograms[row].length > 40 ? 1e30 : 1) *
    (1 + (figureOf(column, 'self', row) || figureOf(column, 'value', row) || 0));
  let first = column.histograms.findIndex(Boolean);
  if (first < 0) return null;
  column.histograms.forEach((text, row) => { if (text && weight(row) > weight(first)) first = row; });
  const keyOf = (/** @type {number} */ row) => pathKey(section.parents, (step) => section.names[step], row);
  const state = remembered(`${id}-picked`, { row: keyOf(first) });
  const holder = el('div', { class: 'distribution' });
  const pick = (/** @type {number} */ row) => refill(holder, distribution(section.names[row], column, row));
  const chosen = column.histograms.findIndex((text, row) => text && keyOf(row) === state.row);
  pick(chosen < 0 ? first : chosen);
  /** @type {TableColumn} */
  const picks = {
    heading: 'spread',
    key: (row) => figureOf(column, 'p99', row) / figureOf(column, 'p50', row),
    cell: (row) => [column.histograms[row] && button(
      { id: `${id}-pick-${keyOf(row)}`, class: 'pick', 'aria-label': `Distribution of ${section.names[row]}` },
      sparkline(column, row), () => {
        state.row = keyOf(row);
        pick(row);
        holder.scrollIntoView({ block: 'nearest' });
      })],
  };
  return { holder, picks };
}

/** @param {Section} section @returns {HTMLElement[]} why figures are missing or unsteady */
function gapNotes(section) {
  /** @type {Map<string, Set<string>>} */
  const reasons = new Map();
  for (const { metric, notes } of section.columns)
    for (const why of Object.values(notes)) reasons.set(why, (reasons.get(why) ?? new Set()).add(metric));
  return [...reasons].slice(0, 8).map(([why, metrics]) =>
    el('p', { class: 'remark' }, el('b', {}, `${[...metrics].join(', ')}:`), ` ${why}`));
}

/**
 * @param {string} id @param {Section} section @param {Column|undefined} lead gets all its statistics
 * @param {import('./dom.js').Child[]} controls @returns {import('./dom.js').Child[]}
 */
function sectionTable(id, section, lead, controls) {
  const spread = lead && distributions(id, section, lead);
  const valued = section.columns.filter((column) => column.statistics.value);
  const barred = lead?.statistics.value ? lead : section.kind === 'latency' ? undefined : valued[0];
  const columns = [nameColumn(section), ...section.columns.flatMap((column) => [
    ...(valued.includes(column) ? [valueColumn(section, column, column === barred)] : []),
    ...(column === barred && column.whole ? [shareColumn(section, column, 'value')] : []),
    ...(column === lead ? detailColumns(section, column) : []),
    ...(column === lead && column.whole && !column.statistics.mean && column.statistics.self
      ? [shareColumn(section, column, 'self')] : []),
    ...(column === lead && spread ? [spread.picks] : [])])];
  return [table({ id, label: section.title, parents: section.parents, columns, controls,
    brief: section.longTail,
    text: (row) => `${section.names[row]} ${section.extras[row]?.detail ?? ''}`.trim(),
    sortBy: section.ranked ? barred?.metric : undefined }),
  spread?.holder];
}

/** @param {Section} section @returns {HTMLElement} */
function sectionCards(section) {
  return el('dl', { class: 'cards' }, section.columns.map((column) => {
    const unit = column.unit ?? 'count';
    const [low, high] = [figureOf(column, 'low', 0), figureOf(column, 'high', 0)];
    const value = figureOf(column, 'value', 0);
    const isWhole = unit === 'count' && Number.isInteger(value) && value < 1e12 && !markOf(column, 'value', 0);
    return card(column.metric, isWhole ? inFull(value) : valueText(column, 0, unit),
      low < high ? `${show(low, unit)} to ${show(high, unit)}` : undefined);
  }));
}

/** @param {string} id @param {Section} section @param {HTMLElement} [control] @returns {HTMLElement} */
export function sectionView(id, section, control) {
  const leads = section.columns.filter((column) => DETAILS.some((name) => column.statistics[name]));
  const body = section.oneRow ? sectionCards(section)
    : switcher(`${id}-metric`, 'Metric', leads.map((column) => column.metric),
      (i, choice) => sectionTable(id, section, leads[i], [control, leads.length > 1 && choice]));
  const note = section.note && el('p', { class: 'remark' }, section.note);
  return el('div', {}, section.kind === 'line' ? [note, body] : [body, note], gapNotes(section));
}
