// Which chapters a report has, and their order.
import { callViews } from './calls.js';
import { changes } from './changes.js';
import { growthCharts, historyCharts } from './charts.js';
import { grouped } from './data.js';
import { el } from './dom.js';
import { flameGraph } from './flame_view.js';
import { sectionView } from './section.js';
import { sourceView } from './source.js';
import { slicedTrees, sliceTitle, timeline } from './timeline.js';
import { show } from './units.js';
import { switcher } from './widgets.js';

/** @typedef {import('./data.js').Run} Run */
/** @typedef {{id: string, title: string, body: HTMLElement|null, side?: string}} Chapter */

/** @param {import('./data.js').Section[]} sections @param {string} id @returns {HTMLElement} */
function breakdowns(sections, id) {
  return switcher(`${id}-within`, 'Of', sections.map((section) => section.within ?? ''),
    (i, choice) => [sectionView(`${id}-rows-${i}`, sections[i], choice)]);
}

/** Sections of one kind share a chapter. @param {Run} run @returns {Chapter[]} */
function sectionChapters(run) {
  const kinds = grouped(run.sections, ({ kind, within }) => (within === null ? kind : `${kind}-each`));
  kinds.delete('program');
  return [...kinds].map(([id, sections]) => ({
    id,
    title: sections[0].title,
    body: sections[0].within !== null ? breakdowns(sections, id) : el('div', { class: id === 'live-site' ? 'chart-first' : null },
      sectionView(`${id}-rows`, sections[0]),
      historyCharts(run.histories.filter((history) => history.kind === id))),
  }));
}

/** @param {Run} run @returns {HTMLElement|null} */
function method({ about }) {
  const { machine = {}, program = {}, span_overhead: overhead, span_sample: sample } = about;
  const facts = [
    ['command', program.arguments?.join(' ')],
    ['compiler', program.compiler],
    ['system', [machine.os, machine.kernel, machine.arch, machine.cpus && `${machine.cpus} CPUs`]
      .filter(Boolean).join(', ')],
    ['a span costs', overhead?.time && `${show(overhead.time, 'ns')}, which the figures leave out`],
    ['sampling', sample && `1 in ${sample} was measured; ~ marks an estimate`],
    ...Object.entries(about.metrics).map(([name, { missing, scope, source }]) =>
      [name, missing ? `missing: ${missing}` : [scope, source].filter(Boolean).join('; ')]),
  ].filter(([, text]) => text);
  return !facts.length ? null : el('dl', { class: 'facts' },
    facts.flatMap(([name, text]) => [el('dt', {}, String(name)), el('dd', {}, String(text))]));
}

/** @param {Run} run @param {() => void} redraw @param {Chapter[]} [source] @returns {Chapter[]} */
function runChapters(run, redraw, source = []) {
  const trees = slicedTrees(run.trees);
  const side = trees === run.trees ? undefined : sliceTitle();
  const nothing = side ? el('p', { class: 'remark' }, 'No samples fall in this slice.') : null;
  const chapters = sectionChapters(run);
  const isFirst = (/** @type {Chapter} */ { id }) => id === 'benchmark' || id === 'latency';
  return [
    ...chapters.filter(isFirst),
    { id: 'growth', title: 'Cost against argument', body: growthCharts(run) },
    { id: 'timeline', title: 'Timeline', body: timeline(run.trees, redraw) },
    { id: 'flame', title: 'Flame graph', side, body: flameGraph('flame', trees) ?? nothing },
    { id: 'calls', title: 'Calls', side, body: callViews(trees) },
    ...source,
    ...chapters.filter((chapter) => !isFirst(chapter)).map((chapter) => ({ ...chapter, side: side && 'of the whole run' })),
    { id: 'method', title: 'How it was measured', body: method(run) },
  ];
}

/** @param {import('./data.js').Report} report @param {() => void} redraw @returns {Chapter[]} */
export function chaptersOf({ comparison, run, old, sources = [] }, redraw) {
  const source = { id: 'source', title: 'Source', body: sourceView(sources) };
  if (!comparison) return run ? runChapters(run, redraw, [source]).filter((chapter) => chapter.body) : [];
  return [
    { id: 'changes', title: 'Changes', body: changes(comparison) },
    source,
    { id: 'difference', title: 'Differential flame graph',
      body: run && old ? flameGraph('difference', run.trees, old.trees) : null },
    ...(run ? runChapters(run, redraw) : []).map((chapter) => ({ ...chapter, side: `of the new run ${chapter.side ?? ''}`.trim() })),
  ].filter((chapter) => chapter.body);
}
