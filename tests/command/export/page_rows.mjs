// Prints, for each page that is named, the words of every row that its tables can be made to show.
import { launch } from './browser.mjs';

function readRows() {
  const rows = new Set();
  const read = (within) => {
    for (let more; (more = within.querySelector('button.more, button.fold[aria-expanded=false]'));) more.click();
    for (const row of within.querySelectorAll('tbody tr, .card')) {
      const leaves = [...row.querySelectorAll('*')].filter((node) => !node.children.length);
      const exact = [...row.querySelectorAll('[title]')].map((node) => node.title.split(';')[0]);
      rows.add(JSON.stringify([...leaves.map((node) => node.textContent).filter(Boolean), ...exact]));
    }
  };
  for (const section of document.querySelectorAll('main > :not(#flame, #difference, #calls)')) {
    read(section);
    for (const { id } of section.querySelectorAll('.choices button')) {
      document.getElementById(id)?.click();
      read(section);
    }
    for (const { id, length } of section.querySelectorAll('select[aria-label=Metric]')) {
      for (let i = 0; i < length; i++) {
        Object.assign(document.getElementById(id), { selectedIndex: i }).dispatchEvent(new Event('change'));
        read(section);
      }
    }
  }
  return [...rows].map((row) => JSON.parse(row));
}

const browser = await launch();
const page = await browser.newPage();
const found = [];
for (const file of process.argv.slice(2)) {
  await page.goto(`file://${file}`);
  found.push(await page.evaluate(readRows));
}
await browser.close();
console.log(JSON.stringify(found));
