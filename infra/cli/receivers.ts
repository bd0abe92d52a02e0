import { iso } from '../../functions/common/time.ts';
import { listed } from '../../functions/common/words.ts';
import type { IncidentEvent } from '../../functions/events/event.ts';
import { idFrom } from '../../functions/events/event.ts';
import { isSetUp, requestFor, type Sender } from '../../functions/events/receivers.io.ts';
import { fromEnvironment } from '../local/environment.ts';
import { network } from './setup.ts';

export const SENDER: Sender = { ...network, page: null, secret: async (name) => fromEnvironment(name) };
export const RECEIVER_NAMES = { pagerduty: 'PagerDuty', webhook: 'Webhook' };
export type OwnReceiver = keyof typeof RECEIVER_NAMES;

export function namesOf(receivers: OwnReceiver[]): string {
  return listed(receivers.map((name) => RECEIVER_NAMES[name]));
}

export function testEvent(): IncidentEvent {
  const at = network.now();
  const title = 'This is a test from quota-canary, and nothing is wrong';
  const data = { incident: `test ${at}`, title, cause: null, targets: [], links: [], since: iso(at), recoveryAt: null };
  return { id: idFrom('test', at), at, type: 'test', data };
}

/** Those that the environment turns on. It throws if the settings of one are wrong, as its events would then be stuck. */
export async function checkedReceivers(): Promise<OwnReceiver[]> {
  const found: OwnReceiver[] = [];
  for (const receiver of ['pagerduty', 'webhook'] as const) {
    if (!(await isSetUp(SENDER, receiver))) continue;
    await requestFor(SENDER, receiver, testEvent());
    found.push(receiver);
  }
  return found;
}
