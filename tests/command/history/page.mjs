// usage: node page.mjs PAGE COMMIT SUBJECT
// Uses the page that stored.py made, as a person would. COMMIT made its one step.
import assert from 'node:assert/strict';
import { launch } from '../export/browser.mjs';

const [path, commit, subject] = process.argv.slice(2);
const browser = await launch();
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  const troubles = [];
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('request', (request) => request.isNavigationRequest() || troubles.push(request.url()));
  await page.goto(`file://${path}`);
  const text = (selector) => page.locator(selector).textContent();

  for (const part of [subject, '+20.0% worse', '<i>parse', '+200 in <b>f']) assert.ok((await text('#steps')).includes(part), part);
  assert.match(await text('#drift'), /over 119 commits.*emit/);
  assert.match(await text('#breaks'), /from gcc 12 to gcc 13/);
  assert.equal(await page.locator('img, i').count(), 0);

  assert.deepEqual(await page.locator('#charts figcaption b').allTextContents(), ['exact-instructions', 'time']);
  await page.locator('#charts .dot').click();
  for (const part of [commit, subject, '+200 in <b>f']) assert.ok((await text('#commit')).includes(part), part);
  await page.keyboard.press('ArrowLeft');
  assert.match(await text('#commit'), /Change 69.*No benchmark has a step here/);
  assert.match(await page.locator('#charts figcaption').first().textContent(), /1,000 at/);
  await page.reload();
  assert.match(await text('#commit'), /Change 69/);

  await page.locator('#benchmarks').getByRole('button', { name: 'emit', exact: true }).click();
  assert.equal(await page.locator('#charts .drift').count(), 2);
  await page.setViewportSize({ width: 375, height: 700 });
  await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
  assert.doesNotMatch(await page.locator('main').innerHTML(), /NaN|undefined|Infinity/);
  assert.deepEqual(troubles, []);
} finally {
  await browser.close();
}
