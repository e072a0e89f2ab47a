// A comparison: its verdict, and each change with its interval against the margin.
import { grouped } from './data.js';
import { el, svg } from './dom.js';
import { table } from './table.js';
import { percent, show, signed } from './units.js';
import { notice, switcher } from './widgets.js';

/** @typedef {import('./data.js').Change} Change */

const VERDICTS = ['worse', 'better', 'unsure', 'same'];

/** @param {Change} row @returns {string} */
function changeText({ change, old, new: now, unit }) {
  if (change === 0) return 'no change';
  return change === null ? signed((now ?? NaN) - (old ?? NaN), unit) : signed(change, 'share');
}

/** @param {Change} row @returns {string} */
function intervalText({ low, high }) {
  if (low === null || low === high) return '';
  return `${signed(low, 'share')} to ${high === null ? 'any' : signed(high, 'share')}`;
}

/** @param {Change} row @returns {string} a class, never the file's own text */
function verdictStyle({ verdict }) {
  if (verdict === 'changed') return 'same';
  return VERDICTS.includes(verdict) ? verdict : 'unsure';
}

/**
 * The axis is compressed away from 0, so that 2% against its margin and 200% both show.
 * @param {Change} row @param {number} reach @returns {SVGElement}
 */
function intervalPlot(row, reach) {
  const squeeze = (/** @type {number} */ change) => Math.asinh(change / 0.05);
  const x = (/** @type {number} */ change) =>
    110 + 104 * Math.max(-1, Math.min(1, squeeze(change) / squeeze(reach)));
  const margin = row.margin ?? 0;
  const change = row.change ?? ((row.new ?? 0) > (row.old ?? 0) ? Infinity : NaN);
  const label = `${intervalText(row) || changeText(row)}, against a margin of ${percent(margin)}`;
  return svg('svg', { class: `interval ${verdictStyle(row)}`, viewBox: '0 0 220 20', role: 'img' },
    svg('title', {}, label),
    svg('rect', { x: x(-margin), width: Math.max(0, x(margin) - x(-margin)), y: 0, height: 20, rx: 2 }),
    svg('line', { class: 'axis', x1: 110, x2: 110, y1: 0, y2: 20 }),
    row.low !== null &&
      svg('line', { class: 'range', x1: x(row.low), x2: x(row.high ?? Infinity), y1: 10, y2: 10 }),
    !Number.isNaN(change) && svg('circle', { cx: x(change), cy: 10, r: 4 }));
}

/** @param {Change} row @returns {import('./dom.js').Child[]} */
function changeName({ name, note, causes = [] }) {
  return [el('span', {}, name), note && el('small', { class: 'caution' }, note),
    ...causes.map(({ text }) => el('small', {}, text))];
}

/** @param {Change[]} rows @param {HTMLElement} controls @returns {HTMLElement} */
function changeTable(rows, controls) {
  const reach = rows.reduce((most, { change, low, high, margin }) =>
    Math.max(most, ...[change, low, high, margin].map((value) => Math.abs(value ?? 0))), 0.1);
  /**
   * @param {string} heading @param {(row: Change) => number|string|null} key
   * @param {(row: Change) => import('./dom.js').Child[]} cell @param {string} [style]
   * @returns {import('./table.js').TableColumn}
   */
  const column = (heading, key, cell, style) =>
    ({ heading, style, key: (i) => key(rows[i]) ?? NaN, cell: (i) => cell(rows[i]) });
  return table({
    id: 'change-table', label: 'Changes', controls: [controls], sortBy: 'verdict', parents: rows.map(() => -1),
    text: (i) => `${rows[i].name} ${rows[i].metric}`,
    columns: [
      column('name', (row) => row.name, changeName, 'left'),
      column('metric', (row) => row.metric, (row) => [row.metric], 'left'),
      column('old', (row) => row.old, (row) => [show(row.old, row.unit)]),
      column('new', (row) => row.new, (row) => [show(row.new, row.unit)]),
      column('change', (row) => row.change, (row) =>
        [el('b', { class: verdictStyle(row) }, changeText(row)), el('small', {}, intervalText(row))]),
      column('interval and margin', (row) => row.low, (row) => [intervalPlot(row, reach)], 'middle'),
      column('verdict', (row) => 4 * +row.fails - VERDICTS.indexOf(verdictStyle(row)), (row) =>
        [el('span', { class: `pill ${verdictStyle(row)}` }, row.verdict + (row.fails ? ', fails' : '')),
          row.cleared_by && el('small', {}, `let off by ${row.cleared_by}`)], 'left'),
    ],
  });
}

/** @param {import('./data.js').Comparison} comparison @returns {HTMLElement|null} */
export function changes({ rows }) {
  if (!rows.length) return null;
  const moved = rows.filter((row) => row.verdict !== 'same');
  const sets = moved.length && moved.length < rows.length
    ? [{ label: `Changed or unsure (${moved.length})`, rows: moved }] : [];
  sets.push({ label: `All (${rows.length})`, rows });
  return el('div', {},
    switcher('change-rows', 'Rows', sets.map((set) => set.label), (i, choice) => [changeTable(sets[i].rows, choice)]),
    el('p', { class: 'remark' }, 'The dot is the change, the line its interval, and the grey band the ' +
      'margin. A row is worse or better only if its whole interval lies beyond the margin.'));
}

/** One notice for all that share a reason. @param {import('./data.js').Comparison} comparison @returns {HTMLElement[]} */
function reasons({ outcomes = [] }) {
  return [...grouped(outcomes, ({ why }) => why ?? '')].flatMap(([why, alike]) => {
    const who = alike.length > 1 ? `${alike[0].name} and ${alike.length - 1} more are` : `${alike[0].name} is`;
    return why ? [notice(alike[0].outcome === 'failed' ? 'worse' : 'unsure', `${who} ${alike[0].outcome}:`, why)] : [];
  });
}

/** @param {import('./data.js').Comparison} comparison @returns {HTMLElement} */
export function outcome(comparison) {
  const { passed, summary } = comparison;
  const [tone, label, sign] = !passed ? ['worse', 'Failed', '✕']
    : comparison.outcome === 'undecided' ? ['unsure', 'Undecided', '?'] : ['better', 'Passed', '✓'];
  const listed = (/** @type {string} */ lead, /** @type {string[]} */ names) =>
    names.length > 0 && notice('plain', lead, names.join(', '));
  return el('div', {},
    el('p', { class: `notice verdict ${tone}` },
      el('b', { role: 'img', 'aria-label': label }, sign), ' ', summary),
    reasons(comparison),
    comparison.alerts.map((alert) => notice('worse', 'Alert:', alert)),
    comparison.failed.map(({ name, side, error }) => notice('worse', `${name} failed (${side}):`, error)),
    listed('Removed:', comparison.removed), listed('Added:', comparison.added),
    listed('Skipped:', comparison.skipped),
    comparison.warnings.map((warning) => notice('unsure', 'Warning:', warning)));
}
