// Prints, for each page that is named, the words of every row that its tables can be made to show.
import { launch } from './browser.mjs';

function readRows() {
  const rows = new Set();
  const read = (within) => {
    for (let more; (more = within.querySelector('button.fold[aria-expanded=false]'));) more.click();
    within.querySelector('button.more')?.click();
    for (const row of within.querySelectorAll('tbody tr, .card')) {
      const leaves = [...row.querySelectorAll('*')].filter((node) => !node.children.length);
      const exact = [...row.querySelectorAll('[title]')].map((node) => node.title.split(';')[0]);
      rows.add(JSON.stringify([...leaves.map((node) => node.textContent).filter(Boolean), ...exact]));
    }
  };
  /** Tries each choice of one kind, and with each, calls `then`. */
  const tryEach = (section, label, then) => {
    const control = () => section.querySelector(`[aria-label=${label}]`);
    const count = control()?.children.length ?? 0;
    for (let i = 0; i < count; i++) {
      if (control().matches('select')) Object.assign(control(), { selectedIndex: i }).dispatchEvent(new Event('change'));
      else control().children[i].click();
      then();
    }
    if (!count) then();
  };
  for (const section of document.querySelectorAll('main > :not(#flame, #difference, #calls)'))
    tryEach(section, 'Rows', () => tryEach(section, 'Of', () => tryEach(section, 'Metric', () => read(section))));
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
