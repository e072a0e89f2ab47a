// The frame of the page: its header, its theme, and fresh figures when it is live.
import { outcome } from './changes.js';
import { el, refill } from './dom.js';
import { chaptersOf } from './contents.js';
import { sectionView } from './section.js';
import { button, notice } from './widgets.js';

const REFRESH_MS = 2000;
const root = document.documentElement;
const app = document.body.appendChild(el('div'));
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const live = { on: 'live' in root.dataset, trouble: '', text: '' };

/** @type {import('./data.js').Report} */
let report = JSON.parse(document.getElementById('data')?.textContent ?? '{}');

/** @returns {HTMLElement} */
function masthead() {
  const { comparison, run } = report;
  const { machine, program, label } = run?.about ?? {};
  const facts = [comparison ? (comparison.interleaved ? 'interleaved' : 'separate runs') : label,
    machine?.cpu, machine?.host, program?.date?.replace('T', ' ').replace('Z', ' UTC')];
  return el('header', {},
    el('h1', {}, comparison ? `${comparison.old_name} → ${comparison.new_name}` : run?.title),
    el('p', {}, facts.filter(Boolean).map((fact) => el('span', {}, fact))));
}

/** @param {import('./contents.js').Chapter[]} chapters @returns {HTMLElement} */
function navigation(chapters) {
  const dark = root.dataset.theme === 'dark';
  return el('nav', { 'aria-label': 'Sections' }, el('div', {},
    el('b', { class: 'brand' }, 'tally'),
    el('div', { class: 'links' }, chapters.map(({ id, title }) => el('a', { id: `to-${id}`, href: `#${id}` }, title))),
    'live' in root.dataset && button({ id: 'live', 'aria-pressed': live.on }, live.on ? '● Live' : 'Paused', () => {
      live.on = !live.on;
      render();
    }),
    button({ id: 'theme', 'aria-label': `Switch to the ${dark ? 'light' : 'dark'} theme` },
      dark ? 'Light' : 'Dark', () => setTheme(!dark))));
}

function render() {
  const { comparison, run } = report;
  const chapters = chaptersOf(report);
  const totals = run?.sections.find((section) => section.kind === 'program');
  const { scrollY } = window;
  app.style.minHeight = `${app.offsetHeight}px`; // until the flame graphs have their heights again
  refill(app, navigation(chapters), el('main', {}, masthead(),
    live.trouble && notice('worse', 'Not updating:', live.trouble),
    comparison ? outcome(comparison) : [totals && sectionView('totals', totals),
      ...(run?.findings ?? []).map((finding) => notice('plain', '', finding)),
      ...(run?.about.warnings ?? []).map((warning) => notice('unsure', 'Warning:', warning))],
    chapters.map(({ id, title, side, body }) => el('section', { id, 'aria-labelledby': `${id}-title` },
      el('h2', { id: `${id}-title` }, title, side && el('small', {}, ` ${side}`)), body))));
  scrollTo(0, scrollY);
  requestAnimationFrame(() => setTimeout(() => app.style.removeProperty('min-height')));
}

/** @param {boolean} dark */
function setTheme(dark) {
  root.dataset.theme = dark ? 'dark' : 'light';
  render();
}

/** @returns {Promise<{text: string, trouble: string}>} */
async function fetchFigures() {
  try {
    const response = await fetch('page.json');
    const text = await response.text();
    return response.ok ? { text, trouble: '' } : { text: live.text, trouble: text };
  } catch {
    return { text: live.text, trouble: '`tally serve` does not answer.' };
  }
}

/** A redraw would take the text from under someone who is typing, choosing or copying. */
function isBusy() {
  return Boolean(document.activeElement?.matches('input, select') || getSelection()?.toString());
}

async function refresh() {
  const fresh = live.on && !document.hidden ? await fetchFigures() : live;
  if (live.on && !isBusy() && (fresh.text !== live.text || fresh.trouble !== live.trouble)) {
    Object.assign(live, fresh);
    if (!fresh.trouble) report = { run: JSON.parse(fresh.text) };
    render();
  }
  setTimeout(refresh, REFRESH_MS);
}

prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
if (live.on) setTimeout(refresh, REFRESH_MS);
