// Source lines with their costs beside them. A page has them only if it was made with --source.
import { el } from './dom.js';
import { percent, show, signed } from './units.js';
import { notice, switcher, toolbar } from './widgets.js';

/** How strongly the line with the greatest cost or change is tinted, in percent. */
const HOTTEST = 28;

/** @param {import('./data.js').Listing} listing @returns {HTMLElement} */
function listingTable({ name, unit, estimated, compared, rows }) {
  const whole = rows.reduce((sum, row) => sum + row.total, 0);
  const greatest = rows.reduce((most, row) => Math.max(most, Math.abs(row.total - row.old)), 0);
  const cost = (/** @type {number} */ value) => value > 0 && (estimated ? '~' : '') + show(value, unit);
  const headings = compared ? ['old', 'new', 'change', 'line'] : ['total', 'self', 'share', 'line'];
  return el('table', { class: 'listing', 'aria-label': `Source of ${name}` },
    el('thead', {}, el('tr', {}, headings.map((heading) => el('th', { scope: 'col' }, heading)), el('td'))),
    el('tbody', {}, rows.map(({ line, oldLine, self, total, old, text, followsGap }) => {
      const change = total - old;
      const figures = compared ? [cost(old), cost(total), change !== 0 && signed(change, unit)]
        : [cost(total), cost(self), total > 0 && percent(total / whole)];
      const aside = !line && (oldLine ? `(old line ${oldLine})` : '(in no line of this function)');
      return el('tr', { class: [compared && (change > 0 ? 'worse' : 'better'), followsGap && 'follows-gap']
        .filter(Boolean).join(' '), style: `--heat:${HOTTEST * Math.abs(change) / (greatest || 1)}%` },
      figures.map((figure) => el('td', {}, figure)), el('td', { class: 'line' }, line > 0 && String(line)),
      el('td', { class: 'text' }, text, aside && el('span', { class: 'place' }, aside)));
    })));
}

/** @param {import('./data.js').Listing[]} listings @returns {HTMLElement|null} */
export function sourceView(listings) {
  if (!listings.length) return null;
  const names = listings.map(({ within, name }) => (within ? `${within}: ${name}` : name));
  return switcher('source-function', 'Function', names, (i, choice) => {
    const { file, metric, within, note } = listings[i];
    return [toolbar(choice), note && notice('unsure', '', note),
      el('div', { id: 'source-box', class: 'scrolls' }, listingTable(listings[i])),
      el('p', { class: 'remark' }, `${file}, in ${metric}${within ? ' per step' : ''}. A line's total includes what it calls.`)];
  });
}
