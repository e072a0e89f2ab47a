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

const browser = await launch();
const page = await browser.newPage();
const devtools = await page.context().newCDPSession(page);
await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
let cpuSoFar = 0;

/** The main thread's CPU time stays the same on a busy machine. @param {string} name @param {number} milliseconds */
async function show(name, milliseconds) {
  const { metrics } = await devtools.send('Performance.getMetrics');
  const cpu = 1000 * (metrics.find((metric) => metric.name === 'ThreadTime')?.value ?? NaN);
  console.log(`${name.padEnd(12)}${milliseconds.toFixed(0).padStart(8)} ms${(cpu - cpuSoFar).toFixed(0).padStart(8)} ms of CPU`);
  cpuSoFar = cpu;
}

await page.goto(`file://${process.argv[2]}`);
await show('open', await page.evaluate(
  () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))));
for (const [name, action] of Object.entries({
  step: { selector: '#steps .function' },
  commit: { selector: '#charts .chart' },
  metric: { selector: '#metric', text: 'time' },
  filter: { selector: '#query', text: 'document/1' },
  'last 500': { selector: '#span-500' },
})) await show(name, await page.evaluate(perform, action));
await browser.close();
