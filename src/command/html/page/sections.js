// Which sections a report has, and their order.
import { changes } from './changes.js';
import { growthCharts, historyCharts } from './charts.js';
import { el } from './dom.js';
import { flameGraph } from './flame_view.js';
import { sheetView } from './sheets.js';
import { show } from './units.js';
import { switcher } from './widgets.js';

/** @typedef {import('./data.js').Run} Run */
/** @typedef {{id: string, title: string, body: HTMLElement|null, side?: string}} Section */

/** @param {import('./data.js').Sheet[]} sheets @param {string} id @returns {HTMLElement} */
function breakdowns(sheets, id) {
  return switcher(`${id}-within`, 'Of', sheets.map((sheet) => sheet.within ?? ''),
    (i, choice) => [sheetView(`${id}-rows-${i}`, sheets[i], choice)]);
}

/** Sheets of one kind share a section. @param {Run} run @returns {Section[]} */
function sheetSections(run) {
  /** @type {Map<string, import('./data.js').Sheet[]>} */
  const kinds = new Map();
  for (const sheet of run.sheets) {
    const id = sheet.kind + (sheet.within === null ? '' : '-each');
    if (!kinds.get(id)?.push(sheet)) kinds.set(id, [sheet]);
  }
  kinds.delete('program');
  return [...kinds].map(([id, sheets]) => ({
    id,
    title: sheets[0].title,
    body: sheets[0].within !== null ? breakdowns(sheets, id) : el('div', {},
      sheetView(`${id}-rows`, sheets[0]),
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

/** @param {Run} run @returns {Section[]} */
function runSections(run) {
  const sheets = sheetSections(run);
  const isFirst = (/** @type {Section} */ { id }) => id === 'benchmark' || id === 'latency';
  return [
    ...sheets.filter(isFirst),
    { id: 'growth', title: 'Cost against argument', body: growthCharts(run) },
    { id: 'flame', title: 'Flame graph', body: flameGraph('flame', run.trees) },
    ...sheets.filter((section) => !isFirst(section)),
    { id: 'method', title: 'How it was measured', body: method(run) },
  ];
}

/** @param {import('./data.js').Report} report @returns {Section[]} */
export function sectionsOf({ comparison, run, old }) {
  if (!comparison) return run ? runSections(run).filter((section) => section.body) : [];
  return [
    { id: 'changes', title: 'Changes', body: changes(comparison) },
    { id: 'difference', title: 'Differential flame graph',
      body: run && old ? flameGraph('difference', run.trees, old.trees) : null },
    ...(run ? runSections(run) : []).map((section) => ({ ...section, side: 'of the new run' })),
  ].filter((section) => section.body);
}
