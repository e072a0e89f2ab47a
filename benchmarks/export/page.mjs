// usage: node page.mjs PAGE
// Times what a reader does with a page, from the event to the frame that shows its result.
import { launch } from '../../tests/command/export/browser.mjs';

/**
 * Runs in the page.
 * @param {{selector: string, text?: string}} action @returns {Promise<number>} milliseconds
 */
async function perform({ selector, text }) {
  const start = performance.now();
  const target = /** @type {HTMLInputElement} */ (document.querySelector(selector));
  const box = target.getBoundingClientRect();
  if (text) target.value = text;
  target.dispatchEvent(text ? new Event('input')
    : new MouseEvent('click', { clientX: box.x + 9, clientY: box.y + 60 }));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}

/** @param {string} name @param {number} milliseconds */
const show = (name, milliseconds) => console.log(`${name.padEnd(12)}${milliseconds.toFixed(0).padStart(8)} ms`);

const browser = await launch();
const page = await browser.newPage();
await page.goto(`file://${process.argv[2]}`);
show('open', await page.evaluate(
  () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))));
for (const [name, action] of Object.entries({
  zoom: { selector: 'canvas' },
  search: { selector: '#flame-spans-search', text: 'function_9' },
  metric: { selector: '#flame-spans-metric-1' },
  filter: { selector: '#span-rows-filter', text: 'function' },
  sort: { selector: '#span-rows-sort-3' },
})) show(name, await page.evaluate(perform, action));
await browser.close();
