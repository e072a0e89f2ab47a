// Controls, and the memory that lets them outlast a redraw.
import { el, refill } from './dom.js';

/** @type {Map<string, unknown>} */
const memory = new Map();

/** The state of a part of the page. @template T @param {string} id @param {T} first @returns {T} */
export function remembered(id, first) {
  if (!memory.has(id)) memory.set(id, first);
  return /** @type {T} */ (memory.get(id));
}

/**
 * @param {import('./dom.js').Attributes} attributes @param {import('./dom.js').Child} label
 * @param {() => void} act @returns {HTMLButtonElement}
 */
export function button(attributes, label, act) {
  const node = el('button', { type: 'button', ...attributes }, label);
  node.addEventListener('click', act);
  return node;
}

/**
 * A row of buttons, or a menu if there are many.
 * @param {string} id @param {string} label @param {string[]} options @param {number} chosen
 * @param {(index: number) => void} choose @returns {HTMLElement}
 */
function chooser(id, label, options, chosen, choose) {
  if (options.length <= 6 && options.join('').length <= 72)
    return el('div', { class: 'choices', role: 'group', 'aria-label': label },
      options.map((option, i) =>
        button({ id: `${id}-${i}`, 'aria-pressed': i === chosen }, option, () => choose(i))));
  const menu = el('select', { id, 'aria-label': label }, options.map((o) => el('option', {}, o)));
  menu.selectedIndex = chosen;
  menu.addEventListener('change', () => choose(menu.selectedIndex));
  return menu;
}

/**
 * One of several views, with the control that picks it. The view decides where that goes.
 * @param {string} id @param {string} label @param {string[]} options
 * @param {(index: number, control: HTMLElement) => import('./dom.js').Child[]} view
 * @returns {HTMLElement}
 */
export function switcher(id, label, options, view) {
  const state = remembered(id, { chosen: 0 });
  const holder = el('div');
  /** @param {number} index */
  const choose = (index) => {
    state.chosen = index < options.length ? index : 0;
    refill(holder, view(state.chosen, chooser(id, label, options, state.chosen, choose)));
  };
  choose(state.chosen);
  return holder;
}

/**
 * @param {string} id @param {string} label @param {{query: string}} state
 * @param {() => void} changed @returns {HTMLInputElement}
 */
export function searchBox(id, label, state, changed) {
  const box = el('input', { id, type: 'search', placeholder: label, 'aria-label': label });
  box.value = state.query;
  box.addEventListener('input', () => {
    state.query = box.value;
    changed();
  });
  return box;
}

/** Plain text in any case, or /a regular expression/. @param {string} query @returns {RegExp} */
export function matcher(query) {
  const plain = new RegExp(query.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'), 'i');
  try {
    return /^\/.+\/$/.test(query) ? new RegExp(query.slice(1, -1)) : plain;
  } catch {
    return plain;
  }
}

/** @param {...(import('./dom.js').Child|import('./dom.js').Child[])} controls */
export function toolbar(...controls) {
  return el('div', { class: 'toolbar' }, ...controls);
}

/** @param {string} kind @param {string} lead @param {string} text @returns {HTMLElement} */
export function notice(kind, lead, text) {
  return el('p', { class: `notice ${kind}` }, el('b', {}, lead), ' ',
    text.split(/`(tally [^`]*)`/).map((piece, i) => (i % 2 ? el('code', {}, piece) : piece)));
}

/** @param {string} label @param {string} value @param {string} [remark] @returns {HTMLElement} */
export function card(label, value, remark) {
  return el('div', { class: 'card' }, el('dt', {}, label), el('dd', {}, value),
    remark && el('dd', { class: 'remark' }, remark));
}
