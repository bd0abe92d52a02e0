import { DAY, HOUR, WEEK } from '../../functions/common/time.ts';
import { reportPage } from '../../functions/report/formats/page.ts';
import { readReport } from '../../functions/report/report.io.ts';
import { refusal } from '../support/replies.ts';
import { at, FLASH, FREE, LITE, manyProjects, PAID, Story, shop } from '../support/story.ts';

const projects = {
  checkout: { models: { [FLASH]: { ...PAID, tpm: 2_000_000, inputTokens: 8000, fallback: LITE }, [LITE]: PAID } },
  search: { models: { [FLASH]: PAID } },
  prototype: { models: { [FLASH]: FREE } },
};
const MONDAY = at('2027-01-11T00:00Z');
const copy = (story) => story.slack.messages.map((message) => ({ ...message, readAt: story.clock.now() }));
const played = async (fault, until, more) =>
  copy(await new Story({ projects, faults: [{ from: '10:10', until: '11:00', ...fault }], ...more }).until(until));

const measured = { ...projects, checkout: { ...projects.checkout, cloudProject: 'checkout-123456' } };
const flow = { project: 'checkout', from: MONDAY - 2 * WEEK, until: MONDAY + 2 * WEEK, stepMinutes: 180 };
const usual = [
  { ...flow, perMinute: [3, 2, 3, 6, 7, 6, 5, 4, 4], inputTokens: 8000 },
  { ...flow, model: LITE, perMinute: [1, 2, 3], key: 'tagger' },
];

async function runaway() {
  const traffic = [
    ...usual,
    { project: 'checkout', from: '14:00', until: '20:00', perMinute: 60, key: 'catalogue-backfill' },
  ];
  const story = await new Story({ projects: measured, traffic, start: '13:30' }).until('15:15');
  const warning = copy(story);
  const asked = [];
  for (const text of ['', 'usage', 'usage checkout lite 3000'])
    asked.push({ ...(await story.ask(text)), at: story.clock.now() });
  return { warning, usage: asked, 'ran-out': copy(await story.until('16:30')) };
}

async function answers() {
  const story = await new Story({
    projects,
    faults: [{ cause: 'rpd', project: 'search', from: '10:10', until: '32:00' }],
  }).until('12:30');
  const all = [];
  const texts = [
    '',
    'check search',
    'check checkout',
    'check prototype',
    `explain ${refusal('tpm').body}`,
    'ramp checkout 3.8 20000',
    'history search',
    'evidence search',
    'mute search 2h batch job',
    'ramp flash',
    'help',
  ];
  for (const text of texts) all.push({ ...(await story.ask(text)), at: story.clock.now() });
  return all;
}

async function week() {
  const day = (number, hour) => MONDAY + number * DAY + hour * HOUR;
  const faults = [
    ...[1, 2, 3].map((number) => ({
      cause: 'rpd',
      project: 'search',
      from: day(number, 21 + number / 3),
      until: day(number, 32),
    })),
    ...[0, 2, 4].map((number) => ({
      cause: 'overloaded',
      model: FLASH,
      from: day(number, 14),
      until: day(number, 15.2),
    })),
    { cause: 'rpm', project: 'checkout', model: LITE, from: day(5, 9), until: day(5, 9.6) },
  ];
  return new Story({
    projects: measured,
    traffic: usual,
    faults,
    start: MONDAY,
    config: { timezone: 'Europe/Berlin' },
  }).until(MONDAY + WEEK + 9 * HOUR);
}

async function notices() {
  const story = new Story({ projects: shop() });
  story.gemini = () => ({
    status: 200,
    body: { candidates: [], modelStatus: { retirementTime: '2027-03-01T00:00:00Z' } },
  });
  for (let minute = 0; minute < 90; minute++) await (await story.wait(60)).observe({ status: 200, count: 50 });
  return copy(story);
}

/** Every kind of message, as the real jobs post it, and the report's page. */
export async function scenes() {
  const daily = { cause: 'rpd', project: 'checkout', model: FLASH, from: '21:10', until: '32:00' };
  const reported = await week();
  const messages = {
    ...(await runaway()),
    alert: await played(daily, '21:20', { start: '21:00' }),
    recovery: await played({ ...daily, hintAt: '24:00' }, '32:03', { start: '21:00' }),
    alerts: [
      ...(await played({ cause: 'rpm', project: 'search' }, '10:20')),
      ...(await played({ cause: 'overloaded', model: FLASH }, '10:20')),
      ...(await played({ cause: 'billing', project: 'checkout', until: '99:00' }, '35:00')),
    ],
    doubts: [
      ...(await played({ cause: 'rpd', bare: true, project: 'search', until: '32:00' }, '11:30')),
      ...(await played({ cause: 'unreachable' }, '10:30')),
    ],
    storm: [
      ...(await played({ cause: 'billing' }, '10:20', { projects: manyProjects(40) })).slice(-1),
      ...(await notices()),
    ],
    answers: await answers(),
    report: [copy(reported).at(-1), ...copy(await new Story({ start: MONDAY }).until(MONDAY + WEEK + 9 * HOUR))],
  };
  return { messages, page: reportPage(await readReport(reported.runtime, 'last')) };
}
