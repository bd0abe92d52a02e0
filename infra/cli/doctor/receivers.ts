import { messageOf } from '../../../functions/common/usage-error.ts';
import { type Receiver, TOPIC } from '../../../functions/events/event.ts';
import { isSetUp, requestFor, type Sender, sendEvent } from '../../../functions/events/receivers.io.ts';
import type { Fleet } from '../../../functions/targets/fleet.ts';
import { heartbeatSecret } from '../../../functions/targets/fleet.ts';
import { fromEnvironment } from '../../local/environment.ts';
import { type OwnReceiver, RECEIVER_NAMES, SENDER, testEvent } from '../receivers.ts';
import { type Checkup, failed, passed, skipped } from './checkup.ts';

const FIXES = {
  pagerduty:
    'Copy the key of the service’s Events API v2 integration to PAGERDUTY_ROUTING_KEY. For an account in the EU, set PAGERDUTY_API_URL to https://events.eu.pagerduty.com.',
  webhook: 'Check WEBHOOK_URL, and that the receiver has the same WEBHOOK_SECRET and answers with a 2xx.',
  [TOPIC]:
    'Check that this release is the one deployed, and that you have sns:Publish on the stack’s PageTopic. The stack’s own pages do not depend on your rights.',
};

export async function tryReceiver(
  sender: Sender,
  receiver: Receiver,
  check: string,
  testAlert: boolean,
): Promise<Checkup> {
  if (!testAlert) return skipped(check, 'set, but not tried; add --test-alert.');
  const event = testEvent();
  const failure = await sendEvent(sender, receiver, event);
  if (failure) return failed(check, `the test failed: ${failure.error}.`, FIXES[receiver]);
  if (receiver === 'webhook') return passed(check, 'it took a test event.');
  const unresolved = await sendEvent(sender, receiver, { ...event, type: 'incident.recovered' });
  return unresolved
    ? failed(
        check,
        `a test alert was triggered, but is still open: ${unresolved.error}.`,
        'Resolve that alert by hand.',
      )
    : passed(check, 'a test alert was triggered, and then resolved.');
}

async function examineReceiver(receiver: OwnReceiver, testAlert: boolean): Promise<Checkup[]> {
  const check = RECEIVER_NAMES[receiver];
  if (!(await isSetUp(SENDER, receiver))) return [];
  const problem = await requestFor(SENDER, receiver, testEvent()).then(() => undefined, messageOf);
  return [
    problem ? failed(check, 'its settings are wrong.', problem) : await tryReceiver(SENDER, receiver, check, testAlert),
  ];
}

export async function examineReceivers({ targets, config }: Fleet, testAlert: boolean): Promise<Checkup[]> {
  const checkups = await Promise.all([examineReceiver('pagerduty', testAlert), examineReceiver('webhook', testAlert)]);
  const pagesNobody = checkups[0].length > 0 && targets.every(({ notify }) => notify !== 'page');
  return [
    ...checkups.flat(),
    ...(pagesNobody ? [skipped('Paging', 'no project has "notify: page", so PagerDuty will be sent nothing.')] : []),
    ...heartbeatSecret(config).map((name) =>
      fromEnvironment(name)
        ? passed('Heartbeat', `${name} is set.`)
        : failed(
            'Heartbeat',
            `${name} is not set.`,
            'Set it to the heartbeat’s address, in the environment or in .env.',
          ),
    ),
  ];
}
