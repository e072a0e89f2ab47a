// The pages that page.py made, used as a person would use them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { launch } from './browser.mjs';

const { PAGES } = process.env;
const browser = await launch();
after(() => browser.close());
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
page.setDefaultTimeout(30_000);

let troubles = [];
page.on('pageerror', (error) => troubles.push(error.message));
page.on('console', (message) => message.type() === 'error' && troubles.push(message.text()));
page.on('request', (request) => request.isNavigationRequest() || troubles.push(request.url()));

const painted = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
const texts = (selector) => page.locator(selector).allTextContents();
const status = async () => (await texts('.status'))[0];
const names = (section) => texts(`#${section} tbody th .name > div > span`);
const press = (name, within = 'body') => page.locator(within).getByRole('button', { name, exact: true }).click();

/** Every page must also load with no error, no request, and nothing undefined on show. */
function onPage(name, title, use) {
  test(title, async () => {
    troubles = [];
    await page.emulateMedia({ colorScheme: 'light' });
    await page.goto(`file://${PAGES}/${name}.html`);
    await painted();
    await use();
    assert.doesNotMatch(await page.locator('main').innerHTML(), /NaN|undefined|Infinity/);
    assert.deepEqual(troubles, []);
  });
}

/** The canvas's colour a share of the way across, near the top of a level. */
function colourAt(share, level) {
  return page.locator('canvas').first().evaluate((canvas, [across, down]) =>
    [...canvas.getContext('2d').getImageData(canvas.width * across, down * 24 + 4, 1, 1).data], [share, level]);
}

async function clickFrame(share, level) {
  const canvas = page.locator('canvas').first();
  await canvas.click({ position: { x: (await canvas.boundingBox()).width * share, y: level * 24 + 12 } });
}

onPage('spans', 'frames are as wide as their cost, and a click zooms', async () => {
  const filled = async (share, level) => (await colourAt(share, level))[3] > 0;
  assert.deepEqual([await filled(0.89, 2), await filled(0.91, 2), await filled(0.25, 3)], [true, false, false]);
  await clickFrame(0.59, 2);
  assert.equal(await status(), 'parse 6.00 ms, 60.0% of all; self 4.00 ms');
  assert.deepEqual([await filled(0.95, 2), await filled(0.32, 3), await filled(0.35, 3)], [true, true, false]);
  await press('Zoom out');
  await clickFrame(0.61, 2);
  assert.match(await status(), /^emit 3.00 ms/);
});

onPage('spans', 'the keyboard alone reaches and drives the flame graph, for any metric', async () => {
  const tabTo = async (id) => {
    for (let i = 0; i < 20 && await page.evaluate(() => document.activeElement.id) !== id; i++)
      await page.keyboard.press('Tab');
  };
  await tabTo('flame-spans-metric-1');
  await page.keyboard.press('Enter');
  await tabTo('flame-spans-graph');
  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  assert.equal(await status(), 'emit 15, 21.4% of all; self 15');
  assert.ok(await page.locator('#flame-spans-reset').isVisible());
  await page.keyboard.press('Escape');
  assert.ok(await page.locator('#flame-spans-reset').isHidden());
  assert.deepEqual(await texts('#flame [aria-label=Metric] button'), ['time', 'allocs', 'calls']);
});

onPage('spans', 'a search adds up its matches without counting nested ones twice', async () => {
  for (const [query, found] of [['LEX', '2 found, 25.0% of all'], ['/parse|lex/', '3 found, 65.0% of all'], ['(', '0 found, 0% of all']]) {
    await page.getByLabel('Search frames').fill(query);
    assert.deepEqual(await texts('.found'), [found]);
  }
});

onPage('spans', 'the table sorts within its tree, folds, and says what is missing', async () => {
  assert.deepEqual(await names('span'), ['main', 'parse', 'lex', 'emit', 'lex']);
  await press('p50', '#span');
  assert.deepEqual(await names('span'), ['main', 'emit', 'lex', 'parse', 'lex']);
  await press('Inside emit');
  assert.deepEqual(await names('span'), ['main', 'emit', 'parse', 'lex']);
  assert.ok(!(await texts('#span thead th')).includes('cycles'));
  assert.match((await texts('#method'))[0], /cyclesmissing: no PMU here/);
});

onPage('spans', 'a distribution has its bars where the calls were', async () => {
  await press('Distribution of parse');
  const bars = await texts('.distribution .bar title');
  const calls = (pattern) => bars.filter((bar) => pattern.test(bar)).reduce((sum, bar) => sum + Number(bar.split(': ')[1]), 0);
  assert.deepEqual([calls(/^(19|20)\.\d µs/), calls(/^4\d\d µs/), calls(/./)].map(Math.round), [90, 10, 100]);
  assert.deepEqual(await texts('.distribution .strong'), ['p50 20.0 µs', 'p99 420 µs']);
});

onPage('spans', 'the theme follows the system and its button, and a phone needs no sideways scroll', async () => {
  const brightness = async () => Math.max(...(await colourAt(0.5, 0)).slice(0, 3));
  assert.ok(await brightness() > 200);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.locator('[data-theme=dark]').waitFor();
  await painted();
  assert.ok(await brightness() < 100);
  await press('Switch to the light theme');
  await painted();
  assert.ok(await brightness() > 200);
  await page.setViewportSize({ width: 380, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  await page.setViewportSize({ width: 1280, height: 900 });
});

onPage('awkward', 'names stay text', async () => {
  assert.deepEqual((await names('span')).reverse(), JSON.parse(readFileSync(`${PAGES}/names.json`, 'utf8')));
  assert.equal(await page.locator('img').count(), 0);
  assert.equal(await page.title(), '<b>&amp;\\x1b · tally');
  await page.getByLabel('Filter rows').fill('a|b');
  assert.equal((await names('span')).length, 1);
});

onPage('stacks', 'samples, sites, instructions, the heap and queues are all drawn', async () => {
  for (const [source, whole] of [['CPU samples', 'all ~9.00 ms'], ['Allocations', 'all 15,'], ['Instructions', 'all 1,000,']]) {
    await press(source, '#flame');
    assert.ok((await status()).startsWith(whole), source);
  }
  assert.deepEqual(await texts('#heap figcaption'), ['Live bytes over time highest 4.00 KiB']);
  assert.ok((await texts('#queue figcaption')).includes('jobs depth: highest sample 8, capacity 8'));
  const steps = await page.locator('#queue .line').getAttribute('d');
  const [zero, four, eight, two] = [...steps.matchAll(/[ V]([\d.]+)/g)].map((match) => Number(match[1]));
  assert.deepEqual([four, two].map((y) => (8 * (zero - y)) / (zero - eight)), [4, 2]);
  assert.match((await texts('#lock tbody tr'))[0], /^table981.0 µs/);
});

onPage('benchmarks', 'benchmarks show their failures and their cost against argument', async () => {
  assert.match((await texts('#benchmark tbody tr'))[3], /failed: killed by SIGSEGV/);
  assert.deepEqual(await texts('#growth .dot title'), ['1: 1.80 ns', '10: 18.0 ns', '100: 180 ns']);
  await press('time', '#benchmark');
  assert.deepEqual(await names('benchmark'), ['sort/100', 'sort/10', 'sort/1', 'crash']);
});

onPage('comparison', 'a comparison shows changes beyond the margin, and where they are', async () => {
  const row = page.locator('#changes tbody tr', { hasText: 'sort/100time' });
  assert.match(await row.textContent(), /180 ns220 ns\+22\.2%/);
  const [margin, dot] = await Promise.all(['rect', 'circle'].map((part) => row.locator(part).boundingBox()));
  assert.ok(dot.x > margin.x + margin.width);
  await clickFrame(0.1, 2);
  assert.equal(await status(), 'parse 60.0 µs → 80.0 µs a call (+33.3%); 100 → 100 calls');
  const [red, , blue] = await colourAt(0.5, 2);
  assert.ok(red > blue + 50);
  await page.locator('#difference').getByLabel('Search frames').fill('emit');
  await page.keyboard.press('Enter');
  assert.equal(await status(), 'emit 3.00 ms → 0 ns (-100%); self -2.50 ms');
});

onPage('dearer', 'a span that costs more for each call is red, though it was called less', async () => {
  await press('Spans', '#difference');
  await clickFrame(0.1, 2);
  assert.equal(await status(), 'parse 60.0 µs → 100 µs a call (+66.7%); 100 → 40 calls');
  const [red, , blue] = await colourAt(0.5, 2);
  assert.ok(red > blue + 50);
});

onPage('removed', 'a benchmark that was removed is no saving, and colours follow the zoom', async () => {
  assert.match(await status(), /^all 1,100 → 2,110 /);
  assert.match((await texts('#difference .remark'))[0], /only one side has them: gone/);
  const faint = await colourAt(0.99, 2);
  await clickFrame(0.99, 1);
  const strong = await colourAt(0.5, 2);
  assert.ok(strong[0] - strong[2] > 3 * (faint[0] - faint[2]));
});

onPage('spans', 'the address holds the filter, the order, the folds, the zoom and the theme', async () => {
  await page.getByRole('link', { name: 'Spans', exact: true }).click();
  await press('p50', '#span');
  await press('Inside emit');
  await press('Distribution of emit');
  await clickFrame(0.59, 2);
  await page.getByLabel('Search frames').fill('lex');
  await press('Switch to the dark theme');
  const view = async () => [await names('span'), await status(), await texts('.found'), await texts('#span figcaption b'),
    await page.getByText('Zoom out', { exact: true }).isVisible(), await page.locator('html').getAttribute('data-theme')];
  const [before, address] = [await view(), page.url()];
  await page.reload();
  await painted();
  await page.mouse.move(0, 0);
  assert.deepEqual(await view(), before);
  await page.goto(address.replace(/#.*/, '#span?span-rows.toggled=7&span-rows.limit="x"&flame-spans.zoom={'));
  assert.deepEqual(await names('span'), ['main', 'parse', 'lex', 'emit', 'lex']);
});

onPage('comparison', 'a phone shows the verdict and legible charts, and sorting keeps the columns in sight', async () => {
  await page.setViewportSize({ width: 390, height: 700 });
  await painted();
  const pill = await page.locator('#changes .pill').first().boundingBox();
  assert.ok(pill.x + pill.width < 390);
  assert.ok((await page.locator('.distribution text').first().boundingBox()).height > 10);
  await page.locator('#span .columns').click();
  await press('max', '#span');
  const sorted = await page.locator('#span [aria-sort]').boundingBox();
  assert.ok(sorted.x > 0 && sorted.x + sorted.width < 390);
  await page.locator('#span .scrolls').evaluate((box) => box.scrollTo({ left: 25 }));
  await page.locator('#span th.cut').first().waitFor();
  await page.setViewportSize({ width: 1280, height: 900 });
});

onPage('deep', 'the flame graph scrolls to follow the keyboard', async () => {
  await page.locator('canvas').focus();
  for (let level = 0; level < 45; level++) await page.keyboard.press('ArrowDown');
  const { y } = await page.locator('canvas').boundingBox();
  assert.ok(y + 45 * 24 > 48 && y + 46 * 24 <= 900);
});

onPage('idle', 'idle threads come last in the call tree, and closed', async () => {
  assert.deepEqual(await texts('#calls button.function'), ['main', '(idle threads)']);
});

onPage('sliced', 'the timeline chooses a range of time, and the menu a thread', async () => {
  assert.match(await status(), /^all ~2.50 s/);
  const { x, y, width } = await page.locator('.timeline').boundingBox();
  await page.mouse.move(x + 0.1 * width, y + 100);
  await page.mouse.down();
  await page.mouse.move(x + 0.4 * width, y + 100);
  await page.mouse.up();
  assert.deepEqual([await texts('#flame h2'), (await status()).slice(0, 11)], [['Flame graph from 0 s to 2 s'], 'all ~1.50 s']);
  await page.getByLabel('Thread or process').selectOption('writer 8');
  await page.reload();
  assert.match(await status(), /^all ~500 ms/);
  assert.deepEqual(await texts('#calls button.function'), ['main', 'send']);
  await press('Show all');
  assert.match(await status(), /^all ~2.50 s/);
  await page.locator('#slice-to').fill('0.25');
  await page.keyboard.press('Enter');
  await page.locator('#slice-all').waitFor();
  assert.match(await status(), /^all ~125 ms/, 'a quarter of a bucket counts for a quarter, as with --to');
});

onPage('merged', 'a merged run shows its imbalance', async () => {
  assert.match((await texts('#imbalance tbody'))[0], /span parsemost in slow.json6.00 ms7.00 ms8.00 ms14.3%/);
});

onPage('empty', 'a run with nothing in it still has a page', async () => {
  assert.deepEqual(await texts('h1'), ['tally run']);
});

onPage('spans', 'calls are shown from the top, from the bottom, and around one function', async () => {
  assert.ok((await texts('#calls button.function')).includes('emit'));
  await press('Bottom-up', '#calls');
  await press('emit', '#calls');
  assert.match((await texts('#calls .status'))[0], /^emit .* in all/);
  assert.deepEqual(await texts('#calls h3'), ['Callers', 'Callees']);
});

onPage('large', 'a hundred thousand spans make few elements, and any can be found', async () => {
  assert.ok(await page.locator('*').count() < 2000);
  await page.getByLabel('Search frames').fill('n99999');
  await page.keyboard.press('Enter');
  assert.match(await status(), /^n99999 1.00 ns/);
  await page.getByLabel('Filter rows').fill('n9999');
  assert.equal((await names('span')).length, 11);
});
