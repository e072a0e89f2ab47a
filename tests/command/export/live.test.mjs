import assert from 'node:assert/strict';
import { renameSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch } from './browser.mjs';

const { PAGES, PORT, SERVER, PROGRAM } = process.env;

test('a page waits for its run, follows it without losing its place, and says when it cannot', async (t) => {
  const browser = await launch();
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 500, height: 600 } });
  page.setDefaultTimeout(90_000);
  await page.clock.install();
  /** The page's clock is hurried on, so that the test need not wait for each refresh. */
  const shown = async (selector, text) => {
    for (const end = Date.now() + 90_000; !await page.locator(selector, { hasText: text }).count();) {
      assert.ok(Date.now() < end, `no ${selector} said ${text}`);
      await page.clock.fastForward(1000);
      await sleep(100);
    }
  };
  const press = (name) => page.locator('#span').getByRole('button', { name, exact: true }).click();
  await page.goto(`http://127.0.0.1:${PORT}/runs/1`);
  await shown('.notice', "cannot read 'live.json'");
  renameSync(`${PAGES}/first.json`, `${PAGES}/live.json`);
  await shown('#live', '● Live');

  await press('Inside parse');
  await press('Distribution of parse');
  await page.locator('#span .scrolls').evaluate((box) => box.scrollTo({ left: 70 }));
  for (const key of ['ArrowDown', 'ArrowRight', 'Enter']) await page.locator('canvas').press(key);
  await page.getByLabel('Search frames').fill('le');
  await page.locator('canvas').hover({ position: { x: 9, y: 9 } });
  const place = () => page.evaluate(() => [scrollY, document.querySelector('#span .scrolls').scrollLeft,
    document.activeElement.id, document.activeElement.selectionStart, document.querySelector('#span figcaption b').textContent,
    document.querySelector('[aria-label="Inside parse"]').ariaExpanded, document.querySelector('#flame-spans-reset').hidden]);
  const before = await place();
  renameSync(`${PAGES}/next.json`, `${PAGES}/live.json`);
  await shown('.status', 'all 21.5 ms');
  assert.deepEqual(await place(), before);

  process.kill(Number(SERVER), 'SIGSTOP');
  await shown('#live', 'Not updating');
  process.kill(Number(SERVER), 'SIGCONT');
  process.kill(Number(PROGRAM));
  await shown('#live', 'Program gone');
  rmSync(`${PAGES}/live.json`);
  await shown('.notice', "Not updating: cannot read 'live.json'");
});
