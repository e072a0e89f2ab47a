// usage: node page.mjs PAGE
// Times what a reader does with the history's page, from the event to the frame that shows its result.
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
  target.dispatchEvent(text ? new Event(target.tagName === 'SELECT' ? 'change' : 'input')
    : new MouseEvent('click', { clientX: box.x + box.width / 2 }));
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
  step: { selector: '#steps .function' },
  commit: { selector: '#charts .chart' },
  metric: { selector: '#metric', text: 'time' },
  filter: { selector: '#query', text: 'document/1' },
  'last 500': { selector: '#span-500' },
})) show(name, await page.evaluate(perform, action));
await browser.close();
