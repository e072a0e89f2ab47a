// A profile as tables: its call tree, the same from the bottom up, and one function's calls.
import { CallProfile } from './call_profile.js';
import { el, refill } from './dom.js';
import { table } from './table.js';
import { IDLE_THREADS, titleOf, treesWithCosts } from './tree.js';
import { percent, show } from './units.js';
import { remembered } from './state.js';
import { button, notice, switcher, toolbar } from './widgets.js';

/** A row starts open if it has this much of the whole. */
const OPEN_SHARE = 0.1;

/** @typedef {import('./call_profile.js').CallRow} CallRow */

/**
 * @param {string} id @param {CallProfile} profile @param {CallRow[]} rows
 * @param {{label: string, cost: string, whole: number, withSelf?: boolean, withCalls?: boolean,
 *   opens: boolean, choose: (node: number) => void}} how
 * @returns {HTMLElement}
 */
function callTable(id, profile, rows, { label, cost, whole, withSelf, withCalls, opens, choose }) {
  const { flame, tree } = profile;
  const name = (/** @type {number} */ i) => flame.names[rows[i].node];
  const place = (/** @type {number} */ i) => [tree.places[profile.functionOf(rows[i].node)],
    withSelf && tree.inlined[rows[i].node - 1] === 'i' && 'inlined'].filter(Boolean).join(', ');
  // As in the text, idle threads come last. They also start closed.
  const rank = (/** @type {number} */ i) => (rows[i].parent < 0 && name(i) === IDLE_THREADS ? NaN : rows[i].total);
  const shown = (/** @type {number} */ value) => (value === 0 ? '' : flame.mark + show(value, flame.unit));
  /** @type {import('./table.js').TableColumn[]} */
  const columns = [
    { heading: 'function', style: 'left', key: name, cell: (i) => [
      button({ id: `${id}-name-${i}`, class: 'function' }, name(i), () => choose(rows[i].node)), el('span', { class: 'place' }, place(i))] },
    { heading: cost, key: rank, cell: (i) => [shown(rows[i].total)] },
    { heading: 'share', key: rank, cell: (i) => [percent(rows[i].total / whole)] }];
  if (withSelf) columns.push({ heading: 'self', key: (i) => rows[i].self, cell: (i) => [shown(rows[i].self)] });
  if (withCalls && profile.hasCalls)
    columns.push({ heading: 'calls', key: (i) => rows[i].calls,
      cell: (i) => [rows[i].calls > 0 && show(rows[i].calls, 'count')] });
  return table({ id, label, columns, sortBy: cost, controls: [], text: name, parents: rows.map((row) => row.parent),
    words: { filter: 'Filter functions', fold: withSelf ? 'Callees of' : 'Callers of' },
    opens: (i) => opens && rank(i) >= OPEN_SHARE * whole });
}

/**
 * @param {string} id @param {CallProfile} profile @param {number} node
 * @param {(node: number) => void} choose @returns {HTMLElement[]}
 */
function callersView(id, profile, node, choose) {
  const { flame } = profile;
  const { callers, callees, self, total } = profile.around(profile.functionOf(node));
  const part = (/** @type {string} */ label, /** @type {CallRow[]} */ rows) => (!rows.length ? [] :
    [el('h3', {}, label), callTable(`${id}-${label.toLowerCase()}`, profile, rows,
      { label, cost: 'total', whole: total, withCalls: true, opens: false, choose })]);
  return [el('p', { class: 'status', id: `${id}-chosen` }, el('b', {}, flame.names[node]),
    ` ${flame.mark}${show(total, flame.unit)} in all, and ${flame.mark}${show(self, flame.unit)} itself`),
  ...part('Callers', callers), ...part('Callees', callees)];
}

/** @param {string} id @param {CallProfile} profile @param {HTMLElement[]} controls @returns {HTMLElement} */
function profileViews(id, profile, controls) {
  const { flame, tree } = profile;
  const state = remembered(`${id}-function`, { path: /** @type {string[]} */ ([]) });
  const holder = el('div');
  const choose = (/** @type {number} */ node) => {
    state.path = flame.pathOf(node);
    remembered('calls-view', { chosen: '' }).chosen = 'Callers';
    draw();
  };
  const how = { whole: flame.totals[0], choose };
  const costliest = () => flame.selves.reduce((best, self, node) => (self > flame.selves[best] ? node : best), 1);
  const views = [
    () => [callTable(`${id}-down`, profile, profile.topDown(),
      { ...how, label: 'Call tree', cost: 'total', withSelf: true, withCalls: true, opens: true })],
    () => [callTable(`${id}-up`, profile, profile.bottomUp(), { ...how, label: 'Bottom-up', cost: 'self', opens: false })],
    () => callersView(id, profile, flame.follow(state.path) || costliest(), choose)];
  const draw = () => refill(holder, switcher('calls-view', 'View', ['Call tree', 'Bottom-up', 'Callers'],
    (i, choice) => [toolbar(choice, controls),
      tree.noCallers && notice('unsure', 'Callers are unknown:', `${tree.noCallers}.`), ...views[i](),
      el('p', { class: 'remark' }, tree.perStep && 'Figures are per step. ',
        'Choose a name to see what calls it, and what it calls.')]));
  draw();
  return holder;
}

/** @param {import('./data.js').CostTree[]} trees @returns {HTMLElement|null} */
export function callViews(trees) {
  const offers = treesWithCosts(trees);
  if (!offers.length) return null;
  return switcher('calls-source', 'Profile of the calls', offers.map(({ tree }) => titleOf(tree)), (i, sources) => {
    const { tree, metrics } = offers[i];
    return [switcher(`calls-${tree.source}-metric`, 'Metric of the calls', metrics, (j, choice) =>
      [profileViews(`calls-${tree.source}`, new CallProfile(tree, metrics[j]), [sources, choice])])];
  });
}
