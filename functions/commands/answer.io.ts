import { clip, redact } from '../common/redact.ts';
import { MINUTE, SECOND } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import type { Asker, JobOf } from '../jobs/job.ts';
import type { Context } from '../jobs/runtime.ts';
import { type Message, say } from '../slack/blocks.ts';
import { respond } from '../slack/respond.io.ts';
import { code } from '../slack/text.ts';

/** Longer than a job may run, and shorter than the wait before a queue delivers it again. */
const CLAIM_MS = 2 * MINUTE;
const RESEND_MS = 5 * SECOND;
/** A `response_url` works five times. */
const LAST_RESEND_DEPTH = 5;

export async function answer(context: Context, job: JobOf<'answer'>): Promise<void> {
  try {
    await respond(context.fetch, job.url, job.message);
  } catch (error) {
    context.log({ event: 'failure', what: 'answer', error: messageOf(error) });
    if (context.depth < LAST_RESEND_DEPTH)
      await context.queue.send([{ job, at: context.now() + RESEND_MS, depth: context.depth + 1 }]);
  }
}

/** Acts once on a request from Slack, and answers it whatever happens. `act` gives no message if it hands the request on. */
export async function answering(
  context: Context,
  asker: Asker,
  act: () => Promise<Message | undefined>,
): Promise<void> {
  const send = async (message: Message | undefined): Promise<void> => {
    if (message && asker.responseUrl) await answer(context, { kind: 'answer', url: asker.responseUrl, message });
  };
  let message: Message | undefined;
  let finish: (() => Promise<unknown>) | undefined;
  try {
    const claim = await context.store.claims.open(asker.id);
    const now = context.now();
    const isOurs = await claim.change(({ done, leaseUntil }) =>
      done || leaseUntil > now ? undefined : { value: { done, leaseUntil: now + CLAIM_MS } },
    );
    if (!isOurs) return;
    finish = () => claim.change(() => ({ value: { done: true, leaseUntil: 0 } }));
    message = await act();
  } catch (error) {
    const reason = clip(redact(messageOf(error)), 200);
    context.log({ event: 'failure', what: 'command', error: reason });
    message = say(
      `⚠️ The monitor could not finish that: ${code(reason)}`,
      'This says nothing about Gemini. Please try again.',
    );
  }
  await send(message);
  await finish?.();
}
