// The page of `tally history`. Only one benchmark's charts are drawn at a time, so a long history stays quick.
import { el, refill } from './dom.js';
import { app, goTo, navigation, startPage } from './frame.js';
import { seriesChart, thumbnail } from './history_chart.js';
import { benchmarks, figuresFrom, numberOf, shortId, stored, titleOf } from './history_data.js';
import { changeText, commitDetail, commitLine, driftList, paged, stepList } from './history_moves.js';
import { remembered } from './state.js';
import { inFull, show } from './units.js';
import { button, card, matcher, menu, notice, searchBox, switcher, toolbar } from './widgets.js';

const SPANS = [100, 500];
/** Steps that cancel out leave a change smaller than this, which is not coloured. */
const LEAST_NOTABLE = 0.005;
const choices = () => remembered('history', { benchmark: '', commit: '', query: '', span: 0, theme: '' });

/** The number of the first commit that is shown. */
function firstShown() {
  const span = SPANS.includes(choices().span) ? choices().span : Infinity;
  return Math.max(0, stored.commits.length - span);
}

/** @param {import('./history_data.js').Move[]} moves */
function inView(moves) {
  return moves.filter(({ commit }) => numberOf(commit) > firstShown());
}

/** @param {string} benchmark @param {string} commit */
function showCharts(benchmark, commit) {
  Object.assign(choices(), { benchmark, commit });
  refill(/** @type {Element} */ (document.getElementById('charts')), chartsChapter());
  goTo('charts');
}

/** @param {import('./history_data.js').Move} move */
function openMove(move) {
  showCharts(titleOf(move), move.commit);
}

function chartsChapter() {
  const latest = stored.steps.at(-1);
  const wanted = choices().benchmark || (latest && titleOf(latest));
  const benchmark = benchmarks.find(({ title }) => title === wanted) ?? benchmarks[0];
  const detail = el('aside', { id: 'commit', 'aria-live': 'polite' });
  const chosen = () => numberOf(choices().commit);
  const describe = () => refill(detail, chosen() >= 0 ? commitDetail(chosen(), benchmark.title, openMove)
    : el('p', { class: 'remark' }, 'Click a chart for a commit and its cause. A dot is a step, a band a drift, and a dashed line a break.'));
  const choose = (/** @type {number} */ number) => {
    Object.assign(choices(), { benchmark: benchmark.title, commit: stored.commits[number].commit });
    for (const { point } of charts) point(number);
    describe();
  };
  const weight = (/** @type {import('./history_data.js').Series} */ { metric, gates }) =>
    2 * Number([...benchmark.steps, ...benchmark.drifts].some((move) => move.metric === metric)) + Number(Boolean(gates));
  const used = benchmark.series.filter(({ values }) => values.some(Boolean)).sort((a, b) => weight(b) - weight(a));
  const charts = used.map((series) => seriesChart(benchmark, series, firstShown(), 740, chosen, choose));
  const zeros = benchmark.series.filter((series) => !used.includes(series)).map(({ metric }) => metric);
  const titles = benchmarks.map(({ title }) => title);
  const choice = menu('benchmark', 'Benchmark', titles, benchmarks.indexOf(benchmark), (i) => {
    choices().benchmark = titles[i];
    refill(/** @type {Element} */ (document.getElementById('charts')), chartsChapter());
  });
  describe();
  return [el('h2', {}, 'Charts'), toolbar(choice), el('div', { class: 'beside' },
    el('div', {}, charts.map(({ node }) => node),
      zeros.length > 0 && el('p', { class: 'remark' }, `Zero throughout: ${zeros.join(', ')}.`)), detail)];
}

/** @param {import('./history_data.js').Benchmark} benchmark @param {string} metric @returns {HTMLElement} */
function benchmarkRow(benchmark, metric) {
  const series = benchmark.series.find((one) => one.metric === metric);
  const figures = series ? figuresFrom(series, firstShown()) : [];
  const [first, last] = [figures[0] ?? null, figures.at(-1) ?? null];
  const steps = inView(benchmark.steps).filter((step) => step.metric === metric);
  const moved = (steps.length || inView(benchmark.drifts).some((drift) => drift.metric === metric)) &&
    Math.abs((last ?? 0) - (first ?? 0)) > LEAST_NOTABLE * Math.abs(first ?? 0);
  const tone = (last ?? 0) > (first ?? 0) === Boolean(series?.higher_is_better) ? 'better' : 'worse';
  const change = first === last ? '' : changeText(first ? (last ?? 0) / first - 1 : null);
  return el('tr', {},
    el('th', { class: 'left', scope: 'row' }, button({ class: 'function' }, benchmark.title, () => showCharts(benchmark.title, ''))),
    el('td', {}, series && thumbnail(series, firstShown())),
    el('td', { class: 'wide' }, show(first, series?.unit ?? '')), el('td', {}, show(last, series?.unit ?? '')),
    el('td', {}, moved ? el('b', { class: tone }, change) : el('span', { class: 'missing' }, change)),
    el('td', { class: 'wide' }, steps.length ? String(steps.length) : ''));
}

function benchmarksChapter() {
  const gating = stored.series.filter(({ gates }) => gates);
  const metrics = [...new Set([...gating.filter(({ metric }) => metric === 'exact-instructions'), ...gating, ...stored.series]
    .map(({ metric }) => metric))];
  const headings = [['', ''], ['', ''], ['first', 'wide'], ['last', ''], ['change', ''], ['steps', 'wide']];
  return [el('h2', {}, 'Benchmarks'), switcher('metric', 'Metric', metrics, (i, control) => {
    const holder = el('div');
    const fill = () => {
      const pattern = matcher(choices().query);
      refill(holder, paged('benchmarks', benchmarks.filter(({ title }) => pattern.test(title)), 25, (shown) =>
        el('div', { class: 'scrolls' }, el('table', {},
          el('thead', {}, el('tr', {}, headings.map(([text, kind]) => el('td', { class: `missing ${kind}` }, text)))),
          el('tbody', {}, shown.map((benchmark) => benchmarkRow(benchmark, metrics[i])))))));
    };
    fill();
    return [toolbar(control, el('span', { class: 'gap' }), searchBox('query', 'Filter', choices(), fill)), holder];
  })];
}

/** @param {string} id @param {string} title @param {import('./history_data.js').Commit[]} commits */
function remarksChapter(id, title, commits) {
  return commits.length > 0 && [el('h2', {}, title), paged(id, [...commits].reverse(), 5, (shown) =>
    el('div', {}, shown.map((commit) => el('article', {}, commitLine(commit), el('p', { class: 'remark' }, commit.why)))))];
}

/** @returns {[string, string, import('./dom.js').Child[]|false][]} each chapter's id, link and contents */
function historyChapters() {
  const [steps, drifts] = [inView(stored.steps), inView(stored.drifts)];
  return [
    ['steps', 'Steps', steps.length > 0 && [el('h2', {}, 'Steps ', el('small', {}, 'newest first')), stepList(steps, openMove)]],
    ['drift', 'Drift', drifts.length > 0 && [el('h2', {}, 'Drift'), driftList(drifts, openMove)]],
    ['benchmarks', 'Benchmarks', benchmarks.length > 0 && benchmarksChapter()],
    ['charts', 'Charts', benchmarks.length > 0 && chartsChapter()],
    ['breaks', 'Breaks', remarksChapter('breaks', 'Breaks, which no commit is blamed for', stored.breaks)],
    ['skipped', 'Skipped', remarksChapter('skipped', 'Skipped', [...stored.skipped, ...stored.damaged ?? []])],
  ];
}

function overview() {
  const shown = stored.commits.slice(firstShown());
  const newest = shown.at(-1);
  if (!newest) return [el('header', {}, el('h1', {}, stored.title)), notice('plain', '', 'No figures are stored for these commits.')];
  const commitsThatAre = (/** @type {string} */ verdict) =>
    inFull(new Set(inView(stored.steps).filter((step) => step.verdict === verdict).map(({ commit }) => commit)).size);
  const spans = [0, ...SPANS.filter((span) => span < stored.commits.length).reverse()];
  return [el('header', {}, el('h1', {}, stored.title), el('p', {},
    el('span', {}, `${shortId(shown[0].commit)}..${shortId(newest.commit)}`),
    el('span', {}, `${shown[0].date.slice(0, 10)} to ${newest.date.slice(0, 10)}`))),
  spans.length > 1 && toolbar(el('div', { class: 'choices', role: 'group', 'aria-label': 'Commits' }, spans.map((span) =>
    button({ id: `span-${span}`, 'aria-pressed': span === choices().span }, span ? `Last ${span}` : 'All commits', () => {
      choices().span = span;
      drawHistory();
    })))),
  el('dl', { class: 'cards' }, card('Commits measured', inFull(shown.length), `${inFull(benchmarks.length)} benchmarks`),
    card('Worse', commitsThatAre('worse'), 'commits with a step'),
    card('Better', commitsThatAre('better'), 'commits with a step'), card('Slow drifts', inFull(inView(stored.drifts).length))),
  stored.unconfirmed > 0 && notice('plain', '', `Not shown as steps: ${stored.unconfirmed} of the moves in figures that vary, ` +
    'which may be the machine\'s doing. `tally history --build` has ab find out.')];
}

function drawHistory() {
  const chapters = historyChapters().filter(([, , contents]) => contents);
  const { scrollY } = window;
  const links = navigation(chapters.map(([id, title]) => ({ id, title })), goTo, choices(), drawHistory);
  refill(app, links, el('main', {}, overview(),
    chapters.map(([id, name, contents]) => el('section', { id, tabindex: -1, 'aria-label': name }, contents))));
  scrollTo(0, scrollY);
}

startPage(drawHistory, () => {
  drawHistory();
  if (choices().benchmark) document.getElementById('charts')?.scrollIntoView();
});
