// Fresh figures for a page that `tally serve` sent, and a badge that says whether they are coming.
import { el, refill } from './dom.js';
import { button, notice } from './widgets.js';

const REFRESH_MS = 2000;
const PATIENCE_MS = 6000;

export class LiveRun {
  /** @param {import('./data.js').Run|undefined} run @param {(run: import('./data.js').Run) => void} redraw */
  constructor(run, redraw) {
    this.run = run;
    this.redraw = redraw;
    this.wanted = true;
    this.held = false;
    this.trouble = '';
    this.text = '';
    this.typedAt = -Infinity;
    this.badge = button({ id: 'live' }, null, () => {
      this.wanted = !this.wanted;
      this.tell();
    });
    this.notice = el('div', { class: 'trouble', role: 'status' });
    addEventListener('input', () => { this.typedAt = performance.now(); });
    this.tell();
    setTimeout(() => this.refresh(), run ? REFRESH_MS : 0);
  }

  /** A redraw would take the text from under someone who is typing, choosing, dragging or copying. */
  isBusy() {
    return performance.now() - this.typedAt < REFRESH_MS ||
      Boolean(document.querySelector('select:focus, main:active') || getSelection()?.toString());
  }

  /** @returns {string} */
  state() {
    if (!this.wanted) return 'Paused';
    if (!this.run) return 'Waiting';
    if (this.trouble) return 'Not updating';
    if (this.held) return 'Paused while you work';
    if (this.run.running) return '● Live';
    return this.run.snapshot ? 'Program gone' : 'Finished';
  }

  tell() {
    const state = this.state();
    this.badge.textContent = state;
    this.badge.className = state === '● Live' ? 'better' : this.trouble ? 'worse' : 'plain';
    this.badge.setAttribute('aria-pressed', String(this.wanted));
    refill(this.notice,
      this.trouble && (this.run ? notice('worse', 'Not updating:', this.trouble) : notice('plain', 'Waiting for a run:', this.trouble)),
      state === 'Program gone' && notice('unsure', 'The program is gone.', 'This is the last snapshot that it saved.'));
  }

  /** @returns {Promise<string>} the figures, which are the last ones if there was trouble */
  async fetchFigures() {
    const patience = new AbortController();
    setTimeout(() => patience.abort(), PATIENCE_MS);
    try {
      const response = await fetch('page.json', { signal: patience.signal });
      const text = await response.text();
      this.trouble = response.ok ? '' : text;
      return response.ok ? text : this.text;
    } catch {
      this.trouble = '`tally serve` does not answer.';
      return this.text;
    }
  }

  async refresh() {
    const text = this.wanted && !document.hidden ? await this.fetchFigures() : this.text;
    this.held = text !== this.text && this.isBusy();
    if (text !== this.text && this.wanted && !this.held) {
      this.text = text;
      this.run = JSON.parse(text);
      if (this.run) this.redraw(this.run);
    }
    this.tell();
    setTimeout(() => this.refresh(), REFRESH_MS);
  }
}
