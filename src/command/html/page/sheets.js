// A sheet as a table, or as cards if it is one row of totals.
import { figureOf } from './data.js';
import { distribution, sparkline } from './distribution.js';
import { el, refill } from './dom.js';
import { table } from './table.js';
import { inFull, percent, show } from './units.js';
import { button, card, remembered, switcher } from './widgets.js';

/** @typedef {import('./data.js').Sheet} Sheet */
/** @typedef {import('./data.js').Column} Column */
/** @typedef {import('./table.js').TableColumn} TableColumn */

const DETAILS = /** @type {const} */ (['self', 'min', 'mean', 'p50', 'p90', 'p99', 'max']);

/** @param {Column} column @param {number} row @param {string} unit @returns {string} */
function valueText(column, row, unit) {
  const value = figureOf(column, 'value', row);
  return (column.states[row] === '~' && !Number.isNaN(value) ? '~' : '') + show(value, unit);
}

/** @param {Sheet} sheet @returns {TableColumn} */
function nameColumn({ kind, names, extras }) {
  return {
    heading: kind.replace(/.*-/, '').replace('latency', 'benchmark').replace('imbalance', 'figure'),
    style: 'left',
    key: (row) => names[row],
    cell: (row) => {
      const { detail, note, failed } = extras[row] ?? {};
      return [el('span', {}, names[row]),
        detail && el('small', { class: 'detail', title: detail }, detail),
        note && el('small', { class: failed ? 'bad' : 'caution' }, note)];
    },
  };
}

/** @param {Sheet} sheet @param {Column} column @param {boolean} barred @returns {TableColumn} */
function valueColumn(sheet, column, barred) {
  const most = (column.statistics.value ?? []).reduce((a, b) => Math.max(a ?? 0, b ?? 0), 0) ?? 0;
  return {
    heading: column.metric,
    key: (row) => figureOf(column, 'value', row),
    cell: (row) => {
      if (column.states[row] === ' ') return [];
      const unit = column.unit ?? sheet.extras[row]?.unit ?? 'count';
      const [value, low, high] = /** @type {const} */ (['value', 'low', 'high'])
        .map((statistic) => figureOf(column, statistic, row));
      const range = low < high ? `${show(low, unit)} to ${show(high, unit)}` : '';
      const title = [!Number.isNaN(value) && inFull(value), range, column.notes[row]];
      return [
        el('span', { class: Number.isNaN(value) ? 'missing' : null, title: title.filter(Boolean).join('; ') },
          valueText(column, row, unit)),
        barred && Boolean(column.statistics.low) && el('small', { class: 'doubt' },
          range && value > 0 ? `±${percent(Math.max(high - value, value - low) / value)}` : ''),
        barred && most > 0 && el('span', { class: 'meter' },
          el('span', { style: `width:${(100 * (value || 0)) / most}%` }))];
    },
  };
}

/** @param {Sheet} sheet @param {Column} column @returns {TableColumn[]} */
function detailColumns(sheet, column) {
  const many = Boolean(column.statistics.value);
  return DETAILS.filter((name) => column.statistics[name] && !(many && (name === 'min' || name === 'p90')))
    .map((name) => ({
      heading: name,
      key: (row) => figureOf(column, name, row),
      cell: (row) => {
        const value = figureOf(column, name, row);
        return [column.states[row] !== ' ' && el('span', { class: Number.isNaN(value) ? 'missing' : null },
          show(value, column.unit ?? sheet.extras[row]?.unit ?? 'count'))];
      },
    }));
}

/**
 * A column of small histograms, each of which opens as a large one.
 * @param {string} id @param {Sheet} sheet @param {Column} column
 */
function distributions(id, sheet, column) {
  const weight = (/** @type {number} */ row) => (column.histograms[row].length > 40 ? 1e30 : 1) *
    (1 + (figureOf(column, 'self', row) || figureOf(column, 'value', row) || 0));
  let first = column.histograms.findIndex(Boolean);
  if (first < 0) return null;
  column.histograms.forEach((text, row) => { if (text && weight(row) > weight(first)) first = row; });
  const state = remembered(`${id}-picked`, { row: first });
  const holder = el('div', { class: 'distribution' });
  const pick = (/** @type {number} */ row) => {
    state.row = column.histograms[row] ? row : first;
    refill(holder, distribution(sheet.names[state.row], column, state.row));
  };
  pick(state.row);
  /** @type {TableColumn} */
  const picks = {
    heading: 'spread',
    key: (row) => figureOf(column, 'p99', row) / figureOf(column, 'p50', row),
    cell: (row) => [column.histograms[row] && button(
      { id: `${id}-pick-${row}`, class: 'pick', 'aria-label': `Distribution of ${sheet.names[row]}` },
      sparkline(column, row), () => {
        pick(row);
        holder.scrollIntoView({ block: 'nearest' });
      })],
  };
  return { holder, picks };
}

/** @param {Sheet} sheet @returns {HTMLElement[]} why figures are missing or unsteady */
function gapNotes(sheet) {
  /** @type {Map<string, Set<string>>} */
  const reasons = new Map();
  for (const { metric, notes } of sheet.columns)
    for (const why of Object.values(notes)) reasons.set(why, (reasons.get(why) ?? new Set()).add(metric));
  return [...reasons].slice(0, 8).map(([why, metrics]) =>
    el('p', { class: 'remark' }, el('b', {}, `${[...metrics].join(', ')}:`), ` ${why}`));
}

/**
 * @param {string} id @param {Sheet} sheet @param {Column|undefined} lead gets all its statistics
 * @param {import('./dom.js').Child[]} controls @returns {import('./dom.js').Child[]}
 */
function sheetTable(id, sheet, lead, controls) {
  const spread = lead && distributions(id, sheet, lead);
  const valued = sheet.columns.filter((column) => column.statistics.value);
  const barred = lead?.statistics.value ? lead : sheet.kind === 'latency' ? undefined : valued[0];
  const columns = [nameColumn(sheet), ...sheet.columns.flatMap((column) => [
    ...(valued.includes(column) ? [valueColumn(sheet, column, column === barred)] : []),
    ...(column === lead ? detailColumns(sheet, column) : []),
    ...(column === lead && spread ? [spread.picks] : [])])];
  const ordered = ['benchmark', 'latency', 'size', 'part'].includes(sheet.kind);
  return [table({ id, label: sheet.title, parents: sheet.parents, columns, controls,
    brief: ['function', 'line', 'sampled-function', 'site', 'slowest-call'].includes(sheet.kind),
    text: (row) => `${sheet.names[row]} ${sheet.extras[row]?.detail ?? ''}`.trim(),
    sortBy: ordered ? undefined : sheet.kind === 'sampled-function' ? 'self' : barred?.metric }),
  spread?.holder];
}

/** @param {Sheet} sheet @returns {HTMLElement} */
function sheetCards(sheet) {
  return el('dl', { class: 'cards' }, sheet.columns.map((column) => {
    const unit = column.unit ?? 'count';
    const [low, high] = [figureOf(column, 'low', 0), figureOf(column, 'high', 0)];
    return card(column.metric, valueText(column, 0, unit),
      low < high ? `${show(low, unit)} to ${show(high, unit)}` : undefined);
  }));
}

/** @param {string} id @param {Sheet} sheet @param {HTMLElement} [control] @returns {HTMLElement} */
export function sheetView(id, sheet, control) {
  const leads = sheet.columns.filter((column) => DETAILS.some((name) => column.statistics[name]));
  const body = ['program', 'heap', 'cpu', 'process'].includes(sheet.kind) ? sheetCards(sheet)
    : switcher(`${id}-metric`, 'Metric', leads.map((column) => column.metric),
      (i, choice) => sheetTable(id, sheet, leads[i], [control, leads.length > 1 && choice]));
  return el('div', {}, body, sheet.note && el('p', { class: 'remark' }, sheet.note), gapNotes(sheet));
}
