// Controls.
import { el, refill } from './dom.js';
import { remembered } from './state.js';

const MOST_BUTTONS = 6;
const LONGEST_ROW = 72;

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
 * @param {string} id @param {string} label @param {string[]} options @param {number} chosen
 * @param {(index: number) => void} choose @returns {HTMLElement}
 */
export function menu(id, label, options, chosen, choose) {
  const node = el('select', { id, 'aria-label': label }, options.map((option) => el('option', {}, option)));
  node.selectedIndex = chosen;
  node.addEventListener('change', () => choose(node.selectedIndex));
  return node;
}

/** A row of buttons, or a menu if there are many. @type {typeof menu} */
function chooser(id, label, options, chosen, choose) {
  if (options.length > MOST_BUTTONS || options.join('').length > LONGEST_ROW) return menu(id, label, options, chosen, choose);
  return el('div', { class: 'choices', role: 'group', 'aria-label': label },
    options.map((option, i) => button({ id: `${id}-${i}`, 'aria-pressed': i === chosen }, option, () => choose(i))));
}

/**
 * One of several views, with the control that picks it. The view decides where that goes.
 * @param {string} id @param {string} label @param {string[]} options
 * @param {(index: number, control: HTMLElement) => import('./dom.js').Child[]} view
 * @returns {HTMLElement}
 */
export function switcher(id, label, options, view) {
  const state = remembered(id, { chosen: options[0] ?? '' });
  const holder = el('div');
  /** @param {number} index */
  const choose = (index) => {
    state.chosen = options[index];
    draw(index);
  };
  const draw = (/** @type {number} */ index) => refill(holder, view(index, chooser(id, label, options, index, choose)));
  draw(Math.max(0, options.indexOf(state.chosen)));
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
