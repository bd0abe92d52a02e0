import { createCanaryFetch } from '../../functions/client/index.ts';
import { sum } from '../../functions/common/numbers.ts';
import { DAY, MINUTE, SECOND, startOfMinute } from '../../functions/common/time.ts';
import { dollarsFor, MONTH_DAYS } from '../../functions/planning/cost.ts';
import { Metered } from '../support/meter.ts';
import { refusal } from '../support/replies.ts';
import { at, FLASH, shop } from '../support/story.ts';
import { clientOf, clockOf, GENERATE, MONITOR_URL } from '../support/workers.ts';
import { goal, show, timed } from './show.ts';

const WORKERS = 50;
const [SERVED_MS, REFUSED_MS] = [1500, 200];
const HTTP_SECONDS = 0.03;
const CALL = { method: 'POST', body: '{}' };
const SERVED = new Response(null);

// Unhindered, the workers send 2,000 a minute. Each backlog is half an hour's work at the best rate allowed.
const FAULTS = {
  'RPM limit': { rpm: 600, backlog: 18_000, slowest: 1.5, faults: [] },
  '503 spell': {
    rpm: 4000,
    backlog: 60_000,
    slowest: 1.25,
    faults: [{ cause: 'overloaded', share: 0.9, from: '30:02', until: '30:47' }],
  },
  'Daily reset': {
    rpm: 4000,
    backlog: 60_000,
    slowest: 1.25,
    faults: [{ cause: 'rpd', from: '30:02', until: '32:00' }],
  },
};

/** Puts a real per-minute limit, shared by probes and workers, in front of the story's Gemini. */
function limited(story, rpm) {
  const minute = { start: 0, used: 0 };
  const isFull = () => {
    if (minute.start !== startOfMinute(story.clock.now()))
      Object.assign(minute, { start: startOfMinute(story.clock.now()), used: 0 });
    return ++minute.used > rpm;
  };
  const refusalNow = (cause) => refusal(cause, { now: story.clock.now(), rpm, rpd: 1_000_000 });
  const { gemini } = story;
  story.gemini = (url, request) =>
    request.method === 'POST' && isFull()
      ? { status: 429, body: JSON.parse(refusalNow('rpm').body) }
      : gemini(url, request);
  return () => {
    const cause =
      story.injector.meet({ project: 'shop', model: FLASH }, story.clock.now())?.cause ?? (isFull() && 'rpm');
    return cause && refusalNow(cause);
  };
}

async function withBackoff(gemini, clock) {
  for (let attempt = 0; !(await gemini()).ok; attempt++)
    await clock.sleep(clock.random() * Math.min(60, 2 ** attempt) * SECOND);
}

/** What an application does with a call that did not get through: it puts the job off, and takes it up again. */
async function withClient(canary, clock) {
  for (;;) {
    const outcome = await canary(GENERATE, CALL).catch((error) => error);
    if (outcome.ok) return;
    await clock.sleep(Math.max(0, (outcome.retryAt ?? 0) - clock.now()) + clock.random() * 30 * SECOND);
  }
}

async function play({ rpm, backlog, faults }, usesClient, seed) {
  const story = await new Metered({ projects: shop({ rpd: 1_000_000, rpm }), faults, start: '29:59', seed }).until(
    '30:00',
  );
  const meet = limited(story, rpm);
  const clock = clockOf(story, seed);
  const figures = { refused: 0, doneAt: 0 };
  const gemini = async () => {
    const met = meet();
    await clock.sleep(met ? REFUSED_MS : SERVED_MS * (0.5 + clock.random()));
    if (!met) return SERVED;
    figures.refused++;
    return new Response(met.body, { status: met.status });
  };
  const monitor = (url, init) => {
    story.invoked('http', HTTP_SECONDS);
    return story.app.request(url, init);
  };
  let [left, working] = [backlog, WORKERS];
  const work = async () => {
    const canary = clientOf(story, gemini, { clock, monitor });
    await clock.sleep(clock.random() * 10 * SECOND);
    while (left-- > 0) await (usesClient ? withClient(canary, clock) : withBackoff(gemini, clock));
    figures.doneAt = clock.now();
    working--;
  };
  for (let worker = 0; worker < WORKERS; worker++) void work();
  while (working > 0 && clock.now() < at('40:00')) await story.wait(10);
  const minutes = ((working > 0 ? clock.now() : figures.doneAt) - at('30:00')) / MINUTE;
  return {
    refused: figures.refused,
    minutes,
    dollarsAMonth: (sum(Object.values(dollarsFor(story.usage))) / minutes) * ((MONTH_DAYS * DAY) / MINUTE),
  };
}

async function wrapperMs() {
  const CALLS = 100_000;
  const bare = async (url) => (url.startsWith(MONITOR_URL) ? Response.json({ state: 'open' }) : SERVED);
  const calling = (call) => async () => {
    for (let count = 0; count < CALLS; count++) await call(GENERATE, CALL);
  };
  const wrapped = await timed(
    calling(createCanaryFetch({ url: MONITOR_URL, project: 'shop', token: 'none', fetch: bare })),
  );
  return (wrapped.ms - (await timed(calling(bare))).ms) / CALLS;
}

export async function client({ seed }) {
  const rows = [['', 'Refused, backoff', 'with client', 'Minutes, backoff', 'with client']];
  const goals = [];
  for (const [name, fault] of Object.entries(FAULTS)) {
    const [backoff, ours] = [await play(fault, false, seed), await play(fault, true, seed)];
    rows.push([name, backoff.refused, ours.refused, backoff.minutes.toFixed(1), ours.minutes.toFixed(1)]);
    goals.push(goal(`${name}: refused, as a share of backoff’s`, ours.refused / backoff.refused, 0.1, 3));
    goals.push(goal(`${name}: time, as a multiple of backoff’s`, ours.minutes / backoff.minutes, fault.slowest));
  }
  const calm = { rpm: 4000, backlog: 60_000, faults: [] };
  const added = (await play(calm, true, seed)).dollarsAMonth - (await play(calm, false, seed)).dollarsAMonth;
  show(`${WORKERS} workers with a backlog`, rows);
  show('', [
    ...goals,
    goal('Added to a call at an open gate, ms', await wrapperMs(), 1, 4),
    ['Added to AWS by each always-busy client, dollars a month', (added / WORKERS).toFixed(2), '', ''],
  ]);
}
