// The frame of the page: its header, its links and its theme.
import { outcome } from './changes.js';
import { el, refill } from './dom.js';
import { chaptersOf } from './contents.js';
import { LiveRun } from './live.js';
import { sectionView } from './section.js';
import { addressedChapter, followAddress, remembered, writeAddress } from './state.js';
import { button, notice } from './widgets.js';

const root = document.documentElement;
const app = document.body.appendChild(el('div'));
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

/** @type {import('./data.js').Report} */
let report = JSON.parse(document.getElementById('data')?.textContent ?? '{}');
const live = 'live' in root.dataset ? new LiveRun(report.run, (run) => {
  report = { run };
  document.title = `${run.title} · tally`;
  render();
}) : null;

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

/** @param {import('./contents.js').Chapter} chapter @returns {HTMLElement} */
function chapterLink({ id, title }) {
  const link = el('a', { id: `to-${id}`, href: `#${id}` }, title);
  link.addEventListener('click', (event) => {
    event.preventDefault(); // or the address would lose the reader's choices
    writeAddress(id);
    document.getElementById(id)?.focus({ preventScroll: true });
    document.getElementById(id)?.scrollIntoView();
  });
  return link;
}

/** @param {import('./contents.js').Chapter[]} chapters @returns {HTMLElement} */
function navigation(chapters) {
  const theme = remembered('page', { theme: '' });
  const dark = theme.theme ? theme.theme === 'dark' : prefersDark.matches;
  root.dataset.theme = dark ? 'dark' : 'light';
  return el('nav', { 'aria-label': 'Sections' }, el('div', {},
    el('b', { class: 'brand' }, 'tally'),
    el('div', { id: 'links', class: 'links' }, chapters.map(chapterLink)),
    live?.badge,
    button({ id: 'theme', 'aria-label': `Switch to the ${dark ? 'light' : 'dark'} theme` },
      dark ? 'Light' : 'Dark', () => {
        theme.theme = dark ? 'light' : 'dark';
        render();
      })));
}

/** The chapter that is being read stays where it is on the screen, even if those above it grow. */
function render() {
  const { comparison, run } = report;
  const chapters = chaptersOf(report, render);
  const totals = run?.sections.find((section) => section.kind === 'program');
  const anchor = scrollY ? [...app.querySelectorAll('section')].find((node) => node.getBoundingClientRect().bottom > 64) : null;
  const top = anchor?.getBoundingClientRect().top ?? 0;
  refill(app, navigation(chapters), el('main', {}, masthead(), live?.notice,
    comparison ? outcome(comparison) : [totals && sectionView('totals', totals),
      ...(run?.findings ?? []).map((finding) => notice('plain', '', finding)),
      ...(run?.about.warnings ?? []).map((warning) => notice('unsure', 'Warning:', warning))],
    chapters.map(({ id, title, side, body }) => el('section', { id, tabindex: -1, 'aria-labelledby': `${id}-title` },
      el('h2', { id: `${id}-title` }, title, side && el('small', {}, ` ${side}`)), body))));
  writeAddress();
  if (anchor) scrollBy(0, (document.getElementById(anchor.id)?.getBoundingClientRect().top ?? top) - top);
}

function openAddress() {
  render();
  // Flame graphs have their heights once they have been painted.
  requestAnimationFrame(() => setTimeout(() => document.getElementById(addressedChapter())?.scrollIntoView()));
}

let drawnWidth = innerWidth;
addEventListener('resize', () => {
  if (innerWidth !== drawnWidth) render();
  drawnWidth = innerWidth;
});
prefersDark.addEventListener('change', render);
followAddress(openAddress);
openAddress();
