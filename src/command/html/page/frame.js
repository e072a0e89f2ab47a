// What a report's page and a history's share: the bar of links, the theme, and when to draw again.
import { el } from './dom.js';
import { followAddress } from './state.js';
import { button } from './widgets.js';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');

export const app = document.body.appendChild(el('div'));

/** @param {string} id of a chapter */
export function goTo(id) {
  document.getElementById(id)?.focus({ preventScroll: true });
  document.getElementById(id)?.scrollIntoView();
}

/**
 * Also sets the theme, which is the system's until the reader chooses one.
 * @param {{id: string, title: string}[]} chapters @param {(id: string) => void} open
 * @param {{theme: string}} state @param {() => void} redraw @param {HTMLElement} [badge] @returns {HTMLElement}
 */
export function navigation(chapters, open, state, redraw, badge) {
  const dark = state.theme ? state.theme === 'dark' : prefersDark.matches;
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  const links = chapters.map(({ id, title }) => {
    const link = el('a', { id: `to-${id}`, href: `#${id}` }, title);
    link.addEventListener('click', (event) => {
      event.preventDefault(); // or the address would lose the reader's choices
      open(id);
    });
    return link;
  });
  return el('nav', { 'aria-label': 'Sections' }, el('div', {},
    el('b', { class: 'brand' }, 'tally'), el('div', { id: 'links', class: 'links' }, links), badge,
    button({ id: 'theme', 'aria-label': `Switch to the ${dark ? 'light' : 'dark'} theme` }, dark ? 'Light' : 'Dark', () => {
      state.theme = dark ? 'light' : 'dark';
      redraw();
    })));
}

/** @param {() => void} redraw @param {() => void} openAddress draws the page, and scrolls to what the address names */
export function startPage(redraw, openAddress) {
  let drawnWidth = innerWidth;
  addEventListener('resize', () => {
    if (innerWidth !== drawnWidth) redraw();
    drawnWidth = innerWidth;
  });
  prefersDark.addEventListener('change', redraw);
  followAddress(openAddress);
  openAddress();
}
