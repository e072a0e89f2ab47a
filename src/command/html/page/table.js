// A table that sorts, filters and folds. Only the rows on show are elements.
import { el, refill } from './dom.js';
import { childrenFinder, pathKey } from './tree.js';
import { inFull } from './units.js';
import { remembered } from './state.js';
import { button, matcher, searchBox, toolbar } from './widgets.js';

const FIRST_ROWS = 30;
const OPEN_UP_TO = 60;

/**
 * @typedef {object} TableColumn
 * @property {string} heading
 * @property {(row: number) => number|string} key  what it sorts by; NaN goes last
 * @property {(row: number) => import('./dom.js').Child[]} cell
 * @property {string} [style]
 */

/**
 * @typedef {object} TableSpec
 * @property {string} id
 * @property {string} label
 * @property {number[]} parents
 * @property {TableColumn[]} columns  the first holds the names
 * @property {(row: number) => string} text  what the filter looks in
 * @property {string} [sortBy]  a heading; without one, rows keep their order
 * @property {(row: number) => boolean} [opens]  which rows start open, if the usual will not do
 * @property {{filter: string, fold: string}} [words]  for its controls, where the usual are ambiguous
 * @property {boolean} [brief]  its long tail matters little
 * @property {import('./dom.js').Child[]} controls
 */

/**
 * Lets a wide table scroll past its names. Part of a number reads as another number, so a column that
 * is partly out of sight is dimmed, and a button says how many more there are.
 * @param {string} id @param {HTMLTableElement} grid @returns {HTMLElement[]}
 */
function sideways(id, grid) {
  const box = el('div', { id, class: 'scrolls rows' }, grid);
  let next = 0;
  const more = button({ id: `${id}-right`, class: 'columns', hidden: '' }, null, () => box.scrollTo({ left: next }));
  const mark = () => {
    const [names, ...others] = [...grid.rows[0].cells].map((cell) => cell.getBoundingClientRect());
    const edge = box.getBoundingClientRect().right + 1;
    const beyond = others.filter(({ right }) => right > edge);
    others.forEach(({ left, right }, i) => {
      const isCut = (right > edge && left > names.right + 1) || (box.scrollLeft > 0 && left < names.right - 1);
      for (const row of grid.rows) row.cells[i + 1].classList.toggle('cut', isCut);
    });
    next = beyond.length && box.scrollLeft + Math.max(40, beyond[0].left - names.right);
    more.hidden = box.scrollWidth <= box.clientWidth + 1;
    more.textContent = beyond.length ? `${beyond.length} more column${beyond.length > 1 ? 's' : ''} →` : '← First columns';
  };
  box.addEventListener('scroll', mark);
  new ResizeObserver(() => requestAnimationFrame(mark)).observe(box);
  return [box, more];
}

class Table {
  /** @param {TableSpec} spec */
  constructor(spec) {
    this.spec = spec;
    this.state = remembered(spec.id, { query: '', limit: spec.brief ? 10 : FIRST_ROWS, sortBy: '',
      rising: /** @type {boolean} */ (false), toggled: /** @type {string[]} */ ([]) });
    this.children = childrenFinder(spec.parents);
    this.isParent = new Set(spec.parents);
    this.body = el('div');
    this.draw();
  }

  /** @param {number} row @returns {string} */
  keyOf(row) {
    const { parents, columns } = this.spec;
    return pathKey(parents, (step) => String(columns[0].key(step)), row);
  }

  sortColumn() {
    const { columns, sortBy } = this.spec;
    return columns.find((column) => column.heading === this.state.sortBy) ??
      columns.find((column) => column.heading === sortBy);
  }

  /** @param {number[]} rows @returns {number[]} */
  sorted(rows) {
    const column = this.sortColumn();
    if (!column) return rows;
    const sign = this.state.rising ? 1 : -1;
    return rows.map((row) => ({ row, key: column.key(row) }))
      .sort((a, b) => +Number.isNaN(a.key) - +Number.isNaN(b.key) ||
        sign * (+(a.key > b.key) - +(a.key < b.key)))
      .map(({ row }) => row);
  }

  /** A large tree starts with only its roots open. @param {number} row @returns {boolean} */
  isOpen(row) {
    const { parents, opens } = this.spec;
    return (opens?.(row) ?? (parents.length <= OPEN_UP_TO || parents[row] < 0)) !==
      this.state.toggled.includes(this.keyOf(row));
  }

  /** A filter flattens the tree, since a match may lie anywhere in it. */
  visible() {
    const { query, limit } = this.state;
    const pattern = matcher(query);
    const start = query
      ? [...this.spec.parents.keys()].filter((row) => pattern.test(this.spec.text(row)))
      : this.children(-1);
    const waiting = this.sorted(start).reverse().map((row) => ({ row, depth: 0 }));
    const shown = [];
    for (let next; shown.length < limit && (next = waiting.pop());) {
      shown.push(next);
      if (query || !this.isOpen(next.row)) continue;
      for (const row of this.sorted(this.children(next.row)).reverse())
        waiting.push({ row, depth: next.depth + 1 });
    }
    return { shown, left: waiting.length };
  }

  /** @param {TableColumn} column @param {number} index @returns {HTMLElement} */
  heading(column, index) {
    const { state } = this;
    const active = column === this.sortColumn();
    const order = active ? (state.rising ? 'ascending' : 'descending') : null;
    return el('th', { scope: 'col', class: column.style, 'aria-sort': order },
      button({ id: `${this.spec.id}-sort-${index}` }, column.heading, () => {
        state.rising = active ? !state.rising : typeof column.key(0) === 'string';
        state.sortBy = column.heading;
        this.draw();
      }));
  }

  /** @param {number} row @returns {HTMLElement|false} */
  fold(row) {
    const { query } = this.state;
    if (query || this.isParent.size < 2) return false;
    if (!this.isParent.has(row)) return el('span', { class: 'fold' });
    const key = this.keyOf(row);
    return button({ id: `${this.spec.id}-fold-${key}`, class: 'fold', 'aria-expanded': this.isOpen(row),
      'aria-label': `${this.spec.words?.fold ?? 'Inside'} ${this.spec.text(row)}` }, null, () => {
      const { toggled } = this.state;
      this.state.toggled = toggled.includes(key) ? toggled.filter((other) => other !== key) : [...toggled, key];
      if (this.isOpen(row)) this.state.limit += Math.min(FIRST_ROWS, this.children(row).length);
      this.draw();
    });
  }

  /** @param {{row: number, depth: number}} place @returns {HTMLElement} */
  line({ row, depth }) {
    const [names, ...others] = this.spec.columns;
    return el('tr', {},
      el('th', { scope: 'row', class: names.style },
        el('div', { class: 'name', style: `padding-left:${Math.min(depth, 24) * 16}px` },
          this.fold(row), el('div', {}, names.cell(row)))),
      others.map((column) => el('td', { class: column.style }, column.cell(row))));
  }

  draw() {
    const { shown, left } = this.visible();
    const { id, label, columns } = this.spec;
    refill(this.body,
      sideways(`${id}-box`, el('table', { 'aria-label': label },
        el('thead', {}, el('tr', {}, columns.map((column, i) => this.heading(column, i)))),
        el('tbody', {}, shown.map((place) => this.line(place))))),
      !shown.length && el('p', { class: 'remark' }, 'Nothing matches.'),
      left > 0 && button({ id: `${id}-more`, class: 'more' }, `Show more (${inFull(left)} left)`, () => {
        this.state.limit += Math.min(500, 3 * this.state.limit);
        this.draw();
      }));
  }
}

/** @param {TableSpec} spec @returns {HTMLElement} */
export function table(spec) {
  const view = new Table(spec);
  const filter = (spec.parents.length > 8 || view.state.query) &&
    searchBox(`${spec.id}-filter`, spec.words?.filter ?? 'Filter rows', view.state, () => view.draw());
  return el('div', { id: spec.id },
    (filter || spec.controls.some(Boolean)) &&
      toolbar(spec.controls, el('span', { class: 'gap' }), filter),
    view.body);
}
