import { Idiomorph } from 'idiomorph';
import { drawCharts } from './charts.ts';
import { localiseTimes } from './times.ts';

const TIMEOUT_MS = 20_000;
const TYPING_PAUSE_MS = 200;

let timer: number | undefined;
let latest: AbortController | undefined;

/** Changes only what differs, so that the focus, the scroll and whatever the reader has opened all stay. */
async function show(next: Document): Promise<void> {
  localiseTimes(next);
  document.title = next.title;
  await Idiomorph.morph(document.body, next.body, {
    morphStyle: 'innerHTML',
    ignoreActiveValue: true,
    callbacks: {
      beforeAttributeUpdated: (name) => name !== 'open',
      beforeNodeRemoved: (node) => !(node instanceof Element && node.matches('.uplot')),
    },
  });
  drawCharts();
}

function showOffline(isOffline: boolean): void {
  document.body.classList.toggle('offline', isOffline);
  document.getElementById('offline')?.toggleAttribute('hidden', !isOffline);
  if (isOffline) document.title = 'Not answering · quota-canary';
}

async function refresh(): Promise<void> {
  latest?.abort();
  const own = new AbortController();
  latest = own;
  try {
    const response = await fetch(location.href, {
      signal: AbortSignal.any([own.signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    const next = new DOMParser().parseFromString(await response.text(), 'text/html');
    const { version } = next.body.dataset;
    if (response.status >= 500 || !version) throw new Error('That is no page of the monitor.');
    // After an upgrade, a sign-out or a target's removal, this script or this page no longer applies.
    if (!response.ok || version !== document.body.dataset.version) return location.reload();
    await show(next);
    showOffline(false);
  } catch {
    if (own.signal.aborted) return;
    showOffline(true);
  }
  refreshIn(Number(document.body.dataset.refreshMs));
}

/** A tab that nobody sees asks for nothing. */
function refreshIn(delayMs: number): void {
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, delayMs);
}

function filterAsTyped({ target }: Event): void {
  if (!(target instanceof HTMLInputElement)) return;
  const url = new URL(location.href);
  url.searchParams.delete('page');
  if (target.value) url.searchParams.set('q', target.value);
  else url.searchParams.delete('q');
  history.replaceState(null, '', url);
  latest?.abort();
  refreshIn(TYPING_PAUSE_MS);
}

localiseTimes(document);
drawCharts();
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => drawCharts(true));
if (document.body.dataset.refreshMs) {
  refreshIn(Number(document.body.dataset.refreshMs));
  document.addEventListener('visibilitychange', () => refreshIn(0));
  document.addEventListener('input', filterAsTyped);
}
