// Lays out and paints a flame graph. Only frames wide enough to see cost anything.
import { show, signed } from './units.js';

export const FRAME_HEIGHT = 24;
const MOST_LEVELS = 160;
const MOST_ANCESTORS = 4;
const HUES = { spans: 222, heap: 160, cpu: 26, wall: 195, exact: 268 };

/** @typedef {{node: number, x: number, width: number, level: number, above: boolean}} Frame */

/**
 * @param {import('./tree.js').Flame} flame @param {number} zoom @param {number} width
 * @returns {Frame[]} shallowest first
 */
export function layOut(flame, zoom, width) {
  const frames = flame.lineage(zoom).slice(-1 - MOST_ANCESTORS)
    .map((node, level) => ({ node, x: 0, width, level, above: node !== zoom }));
  const scale = width / flame.widths[zoom];
  for (let i = frames.length - 1; i < frames.length && frames[i].level < MOST_LEVELS; i++) {
    let { x } = frames[i];
    for (const node of flame.children(frames[i].node)) {
      const span = flame.widths[node] * scale;
      if (span < 0.5) break;
      frames.push({ node, x, width: span, level: frames[i].level + 1, above: false });
      x += span;
    }
  }
  return frames;
}

/**
 * @param {import('./tree.js').Flame} flame @param {number} node @param {boolean} dark
 * @param {number} largest  the greatest change in view, which gets the strongest colour
 */
function frameColour(flame, node, dark, largest) {
  if (flame.old) {
    const strength = Math.min(1, Math.sqrt(Math.abs(flame.change(node)) / (largest || 1)));
    const light = dark ? 24 + 16 * strength : 91 - 21 * strength;
    return `hsl(${flame.change(node) > 0 ? 4 : 212} ${6 + (dark ? 52 : 76) * strength}% ${light}%)`;
  }
  let hash = 0;
  for (const letter of flame.names[node].slice(0, 64))
    hash = Math.imul(hash ^ letter.charCodeAt(0), 0x9e3779b1) >>> 4;
  const hue = HUES[flame.source] - 26 + (hash % 52);
  const shade = (hash >> 8) % 8;
  return dark ? `hsl(${hue} 42% ${30 + shade}%)` : `hsl(${hue} 74% ${79 + shade}%)`;
}

/**
 * @param {CanvasRenderingContext2D} pen @param {import('./tree.js').Flame} flame
 * @param {Frame} frame
 */
function labelFrame(pen, flame, { node, x, width, level }) {
  const y = (level + 0.5) * FRAME_HEIGHT;
  const room = width - 12;
  let name = flame.names[node].slice(0, 300);
  const needed = pen.measureText(name).width;
  if (needed > room) name = `${name.slice(0, Math.max(1, (name.length * room) / needed - 2))}…`;
  pen.fillText(name, x + 6, y, room);
  const each = flame.perCall(node);
  let cost = flame.mark + show(flame.totals[node], flame.unit);
  if (each) cost = `${signed(each.now - each.before, flame.unit)} a call`;
  else if (flame.old) cost = flame.calls && !node ? '' : signed(flame.totals[node] - flame.old.totals[node], flame.unit);
  const costWidth = pen.measureText(cost).width;
  pen.globalAlpha *= 0.7;
  if (needed + costWidth + 10 < room) pen.fillText(cost, x + 6 + room - costWidth, y);
}

/**
 * @param {HTMLCanvasElement} canvas @param {import('./tree.js').Flame} flame
 * @param {Frame[]} frames @param {Set<number>|null} hits @param {number} current
 */
export function paint(canvas, flame, frames, hits, current) {
  const pen = canvas.getContext('2d');
  if (!pen) return;
  const height = (frames[frames.length - 1].level + 1) * FRAME_HEIGHT;
  canvas.style.height = `${height}px`;
  canvas.width = frames[0].width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const style = getComputedStyle(canvas);
  const dark = document.documentElement.dataset.theme === 'dark';
  const largest = frames.reduce((most, { node, above }) => (above ? most : Math.max(most, Math.abs(flame.change(node)))), 0);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${style.fontFamily}`;
  pen.textBaseline = 'middle';
  pen.strokeStyle = style.color;
  pen.lineWidth = 2;
  for (const frame of frames) {
    const { node, x, width, level } = frame;
    pen.globalAlpha = hits?.has(node) ? 1 : hits || frame.above ? 0.45 : 1;
    pen.fillStyle = hits?.has(node) ? (dark ? '#8a6400' : '#ffd24d')
      : node ? frameColour(flame, node, dark, largest) : dark ? '#323846' : '#e3e6ec';
    pen.beginPath();
    pen.roundRect(x, level * FRAME_HEIGHT, Math.max(0.5, width - 1), FRAME_HEIGHT - 1.5, 3);
    pen.fill();
    if (node === current) pen.strokeRect(x + 1, level * FRAME_HEIGHT + 1, width - 3, FRAME_HEIGHT - 3.5);
    pen.fillStyle = style.color;
    if (width > 34) labelFrame(pen, flame, frame);
  }
}
