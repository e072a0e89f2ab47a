// The page of a run or a comparison: its header, and its chapters.
import { outcome } from './changes.js';
import { el, refill } from './dom.js';
import { chaptersOf } from './contents.js';
import { app, goTo, navigation, startPage } from './frame.js';
import { LiveRun } from './live.js';
import { sectionView } from './section.js';
import { addressedChapter, remembered, writeAddress } from './state.js';
import { notice } from './widgets.js';

/** @type {import('./data.js').Report} */
let report = JSON.parse(document.getElementById('data')?.textContent ?? '{}');
const live = 'live' in document.documentElement.dataset ? new LiveRun(report.run, (run) => {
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

/** @param {string} id */
function openChapter(id) {
  writeAddress(id);
  goTo(id);
}

/** The chapter that is being read stays where it is on the screen, even if those above it grow. */
function render() {
  const { comparison, run } = report;
  const chapters = chaptersOf(report, render);
  const totals = run?.sections.find((section) => section.kind === 'program');
  const anchor = scrollY ? [...app.querySelectorAll('section')].find((node) => node.getBoundingClientRect().bottom > 64) : null;
  const top = anchor?.getBoundingClientRect().top ?? 0;
  const links = navigation(chapters, openChapter, remembered('page', { theme: '' }), render, live?.badge);
  refill(app, links, el('main', {}, masthead(), live?.notice,
    comparison ? outcome(comparison) : [totals && sectionView('totals', totals),
      ...(run?.findings ?? []).map((finding) => notice('plain', '', finding)),
      ...(run?.about.warnings ?? []).map((warning) => notice('unsure', 'Warning:', warning))],
    chapters.map(({ id, title, side, body }) => el('section', { id, tabindex: -1, 'aria-labelledby': `${id}-title` },
      el('h2', { id: `${id}-title` }, title, side && el('small', {}, ` ${side}`)), body))));
  writeAddress();
  if (anchor) scrollBy(0, (document.getElementById(anchor.id)?.getBoundingClientRect().top ?? top) - top);
}

startPage(render, () => {
  render();
  // Flame graphs have their heights once they have been painted.
  requestAnimationFrame(() => setTimeout(() => document.getElementById(addressedChapter())?.scrollIntoView()));
});
