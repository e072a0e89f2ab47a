// Starts the Chromium on the PATH, with its own traffic turned off.
import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

export function launch() {
  return chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'],
  });
}
