// What the reader has chosen. It outlasts a redraw, and the address holds it, so that a view can be
// reloaded or sent: #CHAPTER?PART.FIELD=VALUE&...

/** @typedef {Record<string, string|number|boolean|string[]>} Choices */

/** @type {Map<string, {first: Choices, now: Choices}>} */
const memory = new Map();
let addressed = new URLSearchParams(location.hash.split('?')[1]);

/** @returns {string} the chapter that the address names, or "" */
export function addressedChapter() {
  return location.hash.slice(1).split('?')[0];
}

/** Anyone can write an address, so only a value like `first` is taken. @param {string} text @param {Choices[string]} first */
function parsedLike(text, first) {
  if (typeof first === 'string') return text;
  try {
    const value = JSON.parse(text);
    if (Array.isArray(first)) return Array.isArray(value) ? value.map(String) : first;
    return typeof value === typeof first ? value : first;
  } catch {
    return first;
  }
}

/**
 * The state of a part of the page. It names things rather than numbers them, since a live run's
 * rows change places.
 * @template {Choices} T @param {string} id @param {T} first @returns {T}
 */
export function remembered(id, first) {
  if (!memory.has(id)) {
    const now = Object.entries(structuredClone(first)).map(([field, value]) => {
      const text = addressed.get(`${id}.${field}`);
      return [field, text === null ? value : parsedLike(text, value)];
    });
    memory.set(id, { first, now: Object.fromEntries(now) });
  }
  return /** @type {T} */ (memory.get(id)?.now);
}

/** @param {string} [chapter] */
export function writeAddress(chapter = addressedChapter()) {
  const written = (/** @type {Choices[string]} */ value) => (typeof value === 'string' ? value : JSON.stringify(value));
  for (const [id, { first, now }] of memory)
    for (const [field, value] of Object.entries(now))
      if (written(value) === written(first[field])) addressed.delete(`${id}.${field}`);
      else addressed.set(`${id}.${field}`, written(value));
  const hash = `#${chapter}${String(addressed) && `?${addressed}`}`;
  if (hash !== (location.hash || '#')) history.replaceState(null, '', hash);
}

/** Keeps the address current, and calls `redraw` when the reader goes to another. @param {() => void} redraw */
export function followAddress(redraw) {
  for (const type of ['click', 'input', 'change', 'keydown', 'pointerup'])
    addEventListener(type, () => writeAddress());
  addEventListener('hashchange', () => {
    memory.clear();
    addressed = new URLSearchParams(location.hash.split('?')[1]);
    redraw();
  });
}
