// Numbers as people read them, as in core/view/units.c. A test holds the two to the same text.

/** As printf does: an exact half goes to the even digit. @param {number} value @param {number} decimals */
function fixed(value, decimals) {
  const half = /^(.*[02468])\.?50{30}$/.exec(value.toFixed(decimals + 31));
  return half ? half[1] : value.toFixed(decimals);
}

/** As printf does: the exponent has two digits or more. @param {number} value */
function exponential(value) {
  return value.toExponential(1).replace(/(e.)(\d)$/, '$10$2');
}

/** @param {number} value @param {boolean} mayBeWhole @returns {string} */
function threeFigures(value, mayBeWhole) {
  const size = Math.abs(value);
  if (size === 0 || (mayBeWhole && Number.isInteger(size) && size < 1e9)) return value.toFixed(0);
  if (size < 0.0001 || size >= 1e9) return exponential(value);
  return fixed(value, [99.95, 9.995, 0.09995, 0.009995].filter((step) => size < step).length);
}

/**
 * @param {number} value @param {number} base @param {string[]} suffixes
 * @param {boolean} mayBeWhole @returns {string}
 */
function climb(value, base, suffixes, mayBeWhole) {
  let step = 0;
  for (; Math.abs(value) >= 999.5 && step + 1 < suffixes.length; step++) value /= base;
  return threeFigures(value, mayBeWhole && !step) + suffixes[step];
}

/** @param {number} share @param {number} [smallDecimals] for what is under 1% @returns {string} */
export function percent(share, smallDecimals = 1) {
  if (!Number.isFinite(share)) return 'n/a';
  const size = Math.abs(share) * 100;
  if (size >= 1e7) return `${exponential(share * 100)}%`;
  return `${fixed(share * 100, size >= 99.95 || size === 0 ? 0 : size < 0.995 ? smallDecimals : 1)}%`;
}

/** @param {number} count @returns {string} */
export function inFull(count) {
  return count.toLocaleString('en');
}

/** @param {number|null} value @param {string} unit @returns {string} */
export function show(value, unit) {
  if (value === null || !Number.isFinite(value)) return 'n/a';
  if (unit === 'share') return percent(value);
  if (unit === 'bytes/s' || unit === 'count/s') return `${show(value, unit.slice(0, -2))}/s`;
  if (unit === 'ns') return climb(value, 1000, [' ns', ' µs', ' ms', ' s'], false);
  if (unit === 'bytes') return climb(value, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB'], true);
  if (Number.isInteger(value) && Math.abs(value) >= 1000 && Math.abs(value) < 1e4) return inFull(value);
  return climb(value, 1000, ['', 'k', 'M', 'G', 'T', 'P'], unit !== 'ratio');
}

/** @param {number} value @param {string} unit @returns {string} */
export function signed(value, unit) {
  return (value > 0 ? '+' : '') + (unit === 'share' ? percent(value, 2) : show(value, unit));
}

/** For an axis: "1 ms", not "1.00 ms". @param {number} value @param {string} unit */
export function brief(value, unit) {
  return value ? show(value, unit).replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, '$1') : '0';
}
