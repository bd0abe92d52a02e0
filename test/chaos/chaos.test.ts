import { expect, it } from 'vitest';
import { MINUTE } from '../../functions/common/time.ts';
import { subjectOf } from '../../functions/notifications/messages/subject.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';
import { at, configOf, FLASH } from '../support/story.ts';
import { worstOverspend } from '../support/truth.ts';
import { Chaos, LONGEST_STALL_MS } from './chaos.ts';

const SCHEDULES = Number(process.env.SCHEDULES ?? 100);
const CAUSES = ['rpd', 'billing', 'auth', 'rpm', 'overloaded', 'spend_window', 'unknown_429', 'model_not_found'];
const STATED = ['rpd', 'billing', 'auth', 'spend_window', 'model_not_found'];
// The quota day ends at 32:00, in the middle of the trouble.
const [START, CALM] = [at('31:44'), at('32:08')];
const projects = {
  large: { notify: 'page', models: { [FLASH]: { rpd: 10_000, rpm: 60 } } },
  small: { models: { [FLASH]: { rpd: 40, rpm: 10 } } },
};
const config = configOf(projects);

async function play(seed) {
  const random = seededRandom(seed);
  const cause = CAUSES[seed % CAUSES.length];
  const from = START + Math.floor(random() * 4 * MINUTE);
  const until = cause === 'rpd' ? at('32:00') : from + Math.floor((13 + 6 * random()) * MINUTE);
  const faults = [{ cause, from, until, project: 'large' }];
  if (random() < 0.3) faults.push({ cause: 'rpd', from: START, until: at('32:00'), project: 'small' });
  const chaos = await new Chaos({ projects, faults, start: START, calmAt: CALM, seed }).until(CALM + 5 * MINUTE);
  const isOpen = () => [...chaos.incidents.values()].some(({ endedAt }) => endedAt === null);
  while (isOpen() && chaos.clock.now() < CALM + 40 * MINUTE) await chaos.wait(60);
  return { chaos: await chaos.wait(5), cause };
}

/** An event may be repeated, but only straight after itself. */
function withoutRepeats(keys) {
  return keys.filter((key, index) => key !== keys[index - 1]);
}

function checkReceivers({ pagerDuty, webhook, pages }, incidents) {
  expect([pagerDuty.refusals, webhook.refusals, pagerDuty.open.size]).toEqual([[], [], 0]);
  for (const { id, scope, spans, transitions, outages } of incidents) {
    const heard = webhook.events.filter(({ data }) => data.incident === id);
    const ids = withoutRepeats(heard.map((event) => event.id));
    expect(new Set(ids).size).toBe(ids.length);
    expect([heard[0]?.type, heard.findLast(({ type }) => type !== 'incident.changed')?.type]).toEqual([
      'incident.opened',
      'incident.recovered',
    ]);
    const key = pagerDuty.events.find(({ payload }) => payload?.custom_details.incident === id)?.dedup_key;
    const actions = withoutRepeats(
      pagerDuty.events.filter((event) => event.dedup_key === key).map((event) => event.event_action),
    );
    expect(withoutRepeats(pages.filter(({ incident }) => incident === id).map(({ state }) => state))).toHaveLength(
      actions.length,
    );
    // One that had cleared by its first review wakes nobody.
    const fired =
      transitions.find(({ to }) => to === 'firing').at < transitions.find(({ from }) => from === 'firing').at;
    if (fired && outages.some(({ target }) => target.startsWith('large')))
      expect(actions.slice(0, 2)).toEqual(['trigger', 'resolve']);
    expect(actions.length).toBeLessThanOrEqual(scope.includes('small') ? 0 : 2 * spans.length);
  }
}

function check({ chaos, cause }) {
  const incidents = [...chaos.incidents.values()];
  const everPosted = [...chaos.slack.messages, ...chaos.deleted];
  expect(chaos.errors).toEqual([]);
  const resetChecks = chaos.injector.faults.some((fault) => ['rpd', 'unknown_429'].includes(fault.cause)) ? 2 : 0;
  expect(worstOverspend(config, chaos.probes())).toBeLessThanOrEqual(resetChecks);
  for (const [project, cap] of [
    ['large', 6],
    ['small', 1],
  ]) {
    const sent = chaos.probes().filter(({ target }) => target.startsWith(project));
    expect(
      sent.filter((probe, index) => index >= cap && probe.at - sent[index - cap].at < MINUTE - 2 * LONGEST_STALL_MS),
    ).toEqual([]);
  }
  if (STATED.includes(cause) && chaos.learnt.has(cause))
    expect(incidents.map(({ diagnosis }) => diagnosis.cause)).toContain(cause);
  for (const { scope, endedAt } of incidents) {
    expect(endedAt).not.toBeNull();
    const about = everPosted.filter((message) => JSON.stringify(message.blocks).includes(subjectOf(scope)));
    expect(about.some(({ threadTs }) => !threadTs)).toBe(true);
    expect(about.some((message) => /recovered|can see/i.test(JSON.stringify(message.blocks)))).toBe(true);
  }
  checkReceivers(chaos, incidents);
  const reminders = ({ scope, openedAt, clearedAt }) =>
    scope.includes('small') ? 0 : Math.floor((clearedAt - openedAt) / (15 * MINUTE));
  const owed = incidents.reduce((count, one) => count + 1 + one.updates.at(-1).number + reminders(one), 0);
  expect(everPosted.filter(({ threadTs }) => !threadTs).length).toBeLessThanOrEqual(
    // Slack puts a reply to a deleted alert at the top level.
    incidents.length + chaos.unrecorded + 2 * chaos.deleted.length,
  );
  expect(everPosted.length).toBeLessThanOrEqual(owed + chaos.unrecorded + chaos.deleted.length);
}

it(`loses no alert, passes no budget, and repeats only what it could not record, in ${SCHEDULES} schedules of faults`, async () => {
  const injected = new Set();
  let incidents = 0;
  for (let seed = 1; seed <= SCHEDULES; seed++) {
    const played = await play(seed);
    try {
      check(played);
    } catch (error) {
      throw new Error(`Seed ${seed}, ${played.cause}: ${error.message}`, { cause: error });
    }
    incidents += played.chaos.incidents.size;
    for (const what of played.chaos.injected) injected.add(what);
  }
  expect(incidents).toBeGreaterThan(SCHEDULES);
  // Six steps that can crash on either side, and fifteen other faults.
  expect(injected.size).toBe(27);
});
