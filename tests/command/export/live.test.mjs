import assert from 'node:assert/strict';
import { renameSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { launch } from './browser.mjs';

const { PAGES, PORT } = process.env;

test('new figures arrive without losing the zoom or the focus, and a lost run is said', async (t) => {
  const browser = await launch();
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  await page.goto(`http://127.0.0.1:${PORT}/`);
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.locator('canvas').press(key);
  await page.getByText('parse 6.00 ms').first().waitFor();
  renameSync(`${PAGES}/next.json`, `${PAGES}/live.json`);
  await page.locator('.status', { hasText: 'parse 12.5 ms' }).waitFor();
  assert.ok(await page.getByText('Zoom out', { exact: true }).isVisible());
  assert.equal(await page.evaluate(() => document.activeElement.tagName), 'CANVAS');
  rmSync(`${PAGES}/live.json`);
  await page.getByText("Not updating: cannot read 'live.json'").waitFor();
});
