// What moved: steps under their commits, drifts, and one commit with its causes.
import { grouped } from './data.js';
import { el, refill } from './dom.js';
import { numberOf, shortId, stepsByCommit, stored, titleOf } from './history_data.js';
import { percent, show } from './units.js';
import { button } from './widgets.js';

const MOST_IN_BRIEF = 4;
const MOST_AT_A_COMMIT = 40;

/** @typedef {import('./history_data.js').Move} Move */

/** @param {number|null} change @returns {string} */
export function changeText(change) {
  return change === null ? 'from 0' : (change > 0 ? '+' : '') + percent(change);
}

/**
 * The first few of a long list, and a button for more.
 * @template T @param {string} id @param {T[]} items @param {number} few @param {(shown: T[]) => HTMLElement} draw
 */
export function paged(id, items, few, draw) {
  const holder = el('div');
  const fill = (/** @type {number} */ count) => refill(holder, draw(items.slice(0, count)), count < items.length &&
    button({ id: `${id}-more`, class: 'more' }, `Show more (${items.length - count} left)`, () => fill(count * 3)));
  fill(few);
  return holder;
}

/** @param {import('./history_data.js').Commit} commit @returns {HTMLElement} */
export function commitLine({ commit, subject, author, date }) {
  return el('p', { class: 'commit' }, el('code', { title: commit }, shortId(commit)), ' ', el('b', {}, subject), ' ',
    el('span', {}, `${author}, ${date.slice(0, 10)}`));
}

/** @param {Move} move @param {number} causes how many to give @param {(move: Move) => void} open */
function moveLine(move, causes, open) {
  return el('li', {},
    el('span', { class: `pill ${move.verdict}` }, `${changeText(move.change)} ${move.verdict}`),
    el('div', {}, button({ class: 'function' }, titleOf(move), () => open(move)), ' ',
      el('span', { class: 'found' }, `${move.metric} ${show(move.old, move.unit)} → ${show(move.new, move.unit)}`,
        move.confirmed && ', confirmed by ab'),
      move.causes.slice(0, causes).map(({ text }) => el('p', { class: 'remark' }, text))));
}

/** The greatest change of each benchmark, with one that has a cause preferred. @param {Move[]} steps */
function leadingSteps(steps) {
  const size = (/** @type {Move} */ step) => Math.abs(step.change ?? Number.MAX_SAFE_INTEGER);
  const rank = (/** @type {Move} */ a, /** @type {Move} */ b) => Number(b.verdict === 'worse') - Number(a.verdict === 'worse') ||
    Math.sign(b.causes.length) - Math.sign(a.causes.length) || size(b) - size(a);
  return [...grouped(steps, titleOf).values()].map((own) => [...own].sort(rank)[0]).sort(rank);
}

/** @param {Move[]} steps */
function gapRemark([{ unmeasured, base }]) {
  return Boolean(unmeasured) &&
    el('p', { class: 'remark' }, `This commit, or the ${unmeasured} since ${shortId(base)} with no figures.`);
}

/** Newest first. @param {Move[]} steps @param {(move: Move) => void} open @returns {HTMLElement} */
export function stepList(steps, open) {
  const commits = [...grouped(steps, (step) => step.commit).values()].reverse();
  return paged('steps', commits, 8, (shown) => el('div', {}, shown.map((own) => {
    const leading = leadingSteps(own);
    return el('article', {}, commitLine(stored.commits[numberOf(own[0].commit)]), gapRemark(own),
      el('ul', { class: 'moves' }, leading.slice(0, MOST_IN_BRIEF).map((step) => moveLine(step, 1, open))),
      leading.length > MOST_IN_BRIEF &&
        button({ class: 'more' }, `${leading.length - MOST_IN_BRIEF} more benchmarks`, () => open(leading[MOST_IN_BRIEF])));
  })));
}

/** @param {Move[]} drifts @param {(move: Move) => void} open @returns {HTMLElement} */
export function driftList(drifts, open) {
  const stretches = [...grouped(drifts, ({ base, commit }) => base + commit).values()].reverse();
  return paged('drifts', stretches, 5, (shown) => el('div', {}, shown.map((own) => el('article', {},
    el('p', { class: 'commit' }, el('code', {}, `${shortId(own[0].base)}..${shortId(own[0].commit)}`), ' ',
      el('b', {}, `A little at a time, over ${numberOf(own[0].commit) - numberOf(own[0].base)} commits`)),
    el('ul', { class: 'moves' }, own.map((drift) => moveLine(drift, 1, open)))))));
}

/**
 * All that is known of one commit, with the benchmark `title` first.
 * @param {number} number @param {string} title @param {(move: Move) => void} open @returns {HTMLElement}
 */
export function commitDetail(number, title, open) {
  const commit = stored.commits[number];
  const steps = [...stepsByCommit.get(commit.commit) ?? []]
    .sort((a, b) => Number(titleOf(b) === title) - Number(titleOf(a) === title));
  return el('div', {}, commitLine(commit), el('p', { class: 'remark' }, el('code', {}, commit.commit)),
    stored.breaks.filter((found) => found.commit === commit.commit)
      .map(({ why }) => el('p', { class: 'remark' }, `A break: ${why}.`)),
    steps.length ? gapRemark(steps) : el('p', { class: 'remark' }, 'No benchmark has a step here.'),
    paged('commit', steps, MOST_AT_A_COMMIT, (shown) =>
      el('ul', { class: 'moves' }, shown.map((step) => moveLine(step, Infinity, open)))));
}
