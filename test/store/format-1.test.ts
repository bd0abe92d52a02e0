import { describe, expect, it } from 'vitest';
import { reportJson } from '../../functions/report/formats/json.ts';
import { readReport } from '../../functions/report/report.io.ts';
import { MemoryTable } from '../../infra/sandbox/memory-table.ts';
import { at, FLASH, Story, words } from '../support/story.ts';
// The rows that release 0.1.0 (be9efc8) had written by 14:00 of a troubled day, with what it had posted and answered.
import released from './format-1.json' with { type: 'json' };

async function upgraded(change = (row) => row) {
  const table = new MemoryTable();
  for (const row of released.rows) await table.put({ ...change(structuredClone(row)), format: 1 }, null);
  const story = new Story({ table, projects: released.projects, faults: released.faults, start: released.now });
  story.slack.messages.push(...released.messages.map((message) => ({ ...message, blocks: [] })));
  const since = () => story.slack.messages.slice(released.messages.length);
  return Object.assign(story, { table, since, about: (name) => since().filter(({ text }) => text.includes(name)) });
}

const alertFor = (name) => released.messages.findLast(({ text, threadTs }) => !threadTs && text.includes(name));
const withData = (row, change) => ({ ...row, data: JSON.stringify(change(JSON.parse(row.data))) });

describe('the data of format 1', () => {
  it('gives the same status, with its ledgers and mutes', async () => {
    const story = await upgraded();
    await story.wait(0);
    // The upgrade may send a probe that was due.
    const steady = (text) =>
      text.replace(/(seen|passed) \d+ \w+ ago|⚠️.*\n| · \d+\/\d+ probes left|█.*?% · |\n“At least”.*/g, '');
    // That release counted a refusal of the monitor's own key as a failing target.
    const expected = released.status
      .replace('8 failing', '7 failing, 1 that the monitor cannot see')
      .replace('🔴 free/', '⚪ free/');
    expect(steady(await story.say('status'))).toBe(steady(expected));
    expect(await story.say('usage shop')).toContain('at least 12%');
    expect(await story.say('status billed')).toContain('76/100 probes left');
  });

  it('gives the same past week, history, usage and records, with no job run', async () => {
    const story = await upgraded();
    const report = reportJson(await readReport(story.runtime, 'last'));
    expect(report.targets).toMatchObject(released.lastWeek);
    expect(reportJson(await readReport(story.runtime, 'this')).targets).toContainEqual(
      expect.objectContaining({ project: 'shop', reportedPeakRequests: 1234 }),
    );
    expect(await story.say('history shop')).toMatch(/daily quota, still open\n.*RPM limit, 2 h 2 min/);
    expect(await story.say('evidence free')).toMatch(/HTTP 400[\s\S]*API key not valid/);
  });

  it('has each incident end in its own thread, with no second alert', async () => {
    const story = await (await upgraded()).until('33:00');
    const recoveries = story.since().filter(({ text }) => text.includes('recovered after'));
    for (const name of ['shop/', 'bare/', 'billed'])
      expect(recoveries.filter(({ text }) => text.includes(name))).toMatchObject([{ threadTs: alertFor(name).ts }]);
    const overloads = released.messages.filter(({ text }) => text.includes('Model overloaded'));
    expect(
      recoveries
        .filter(({ text }) => text.includes('overloaded'))
        .map(({ threadTs }) => threadTs)
        .sort(),
    ).toEqual(overloads.map(({ ts }) => ts).sort());
    // Only the alerts that Slack had refused, or that a mute had kept back, are new.
    expect(
      story
        .since()
        .filter(({ threadTs }) => !threadTs)
        .map(({ channel, at: time }) => [channel, time]),
    ).toEqual([
      ['C0SHUT', released.now],
      ['C0MAIN', at('16:30')],
    ]);
    expect(story.about('shop/').map(words)).toEqual([expect.stringMatching(/recovered after 21 h 5\d min/)]);
    expect(story.pages).toMatchObject([{ state: 'recovered', cause: 'rpd' }]);
    expect(story.all('report')).toEqual([]);
    expect(story.all('tick').at(-1).undelivered).toBe(0);
  });

  it('keeps a button’s mute to its end, a ramp, and the billing fault behind a refused key', async () => {
    const story = await (await upgraded()).until('14:00:30');
    expect([(await story.gate()).state, (await story.gate('one', 'ramping')).maxRpm]).toEqual(['paused', 600]);
    await story.until('15:31');
    expect(story.about('billed')).toMatchObject([
      { at: at('15:30'), text: expect.stringContaining('The mute has ended') },
    ]);
    expect(story.about('`free`').map(words)).toEqual([
      expect.stringContaining('changed from “refused or missing key”: Billing problem'),
    ]);
  });
});

describe('while the older release still runs', () => {
  const isShut = ({ pk, sk }) => pk === 'watch' && sk === 'project:shut';

  it('a message that it is sending is not sent again', async () => {
    const story = await upgraded((row) =>
      isShut(row) ? withData(row, (data) => ({ ...data, leaseUntil: released.now + 15_000 })) : row,
    );
    await story.wait(5);
    const row = await story.table.get(released.rows.find(isShut));
    const message = { channel: 'C0SHUT', ts: '1799762405.000001', digest: '' };
    story.slack.messages.push({ ...message, text: 'posted by the older release', blocks: [] });
    const deliveries = { C0SHUT: { message, told: 0, toldAt: released.now, mentioned: ['S0ONCALL'] } };
    const recorded = withData(row, (data) => ({ ...data, incident: { ...data.incident, deliveries } }));
    expect([row.format, await story.table.put({ ...recorded, revision: 'older' }, row.revision)]).toEqual([1, true]);
    await story.until('20:00');
    expect(
      story
        .since()
        .filter(({ channel }) => channel === 'C0SHUT')
        .map(({ threadTs }) => threadTs),
    ).toEqual([undefined, message.ts]);
  });

  it('a refusal that it recorded and could not judge is announced, and so is a report that it queued', async () => {
    const story = await upgraded();
    await story.wait(60);
    const sample = {
      limit: null,
      quotaId: null,
      retryAfterSeconds: null,
      message: '',
      dailyZero: false,
      namesAccount: false,
      basis: 'stated',
      at: story.clock.now(),
    };
    const old = released.rows.find(({ pk, sk }) => pk === 'target' && sk === `ramping/${FLASH}`);
    const inbox = [{ ...sample, cause: 'spend_cap', target: old.sk, source: 'probe', status: 429 }];
    const row = {
      ...withData(old, (data) => ({ ...data, inbox })),
      format: 1,
      revision: 'older',
      due: { at: sample.at, setAt: sample.at },
    };
    await story.table.put(row, (await story.table.get(old)).revision);
    const sightings = [{ ...sample, cause: 'billing', target: `bare/${FLASH}`, source: 'app', status: 402, count: 3 }];
    story.enqueue({
      job: { kind: 'observe', id: 'older', target: `bare/${FLASH}`, sightings },
      at: sample.at,
      depth: 0,
    });
    story.enqueue({ job: { kind: 'notify', scope: 'project:billed' }, at: sample.at, depth: 0 });
    await story.wait(90);
    expect(story.all('alert').map(({ cause, targets }) => `${cause} ${targets}`)).toEqual(
      expect.arrayContaining([`billing bare/${FLASH}`, `spend_cap ramping/${FLASH}`]),
    );
    expect(story.about('billed')).toEqual([]);
  });
});
