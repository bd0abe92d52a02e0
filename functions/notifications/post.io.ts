import { WEEK } from '../common/time.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import type { Message } from '../slack/blocks.ts';
import type { Announcement, Post } from '../store/records.ts';
import { deliver, type NextSend, type Result } from './deliver.io.ts';

/** Has a message posted once to a channel, however often it is announced under the same name. */
export async function announce(
  context: Context,
  name: string,
  channel: string,
  message: Message,
  told: Announcement | null,
): Promise<void> {
  const id = `${name} ${channel}`;
  const value = { channel, message, told, leaseUntil: 0 };
  if (await context.store.posts.create(id, { value, dueAt: context.now() }))
    await followUp(context, { kind: 'post', id });
}

export async function post(context: Context, job: JobOf<'post'>): Promise<void> {
  const item = await context.store.posts.open(job.id);
  await deliver(context, job, item, async (value, failed): Promise<NextSend<Post>> => {
    const { channel, message, told } = value;
    // A channel that has refused for a week is gone, and must not keep the alarm on for ever.
    const isHopeless = context.now() - (item.due?.stuckSince ?? context.now()) > WEEK;
    if (!message || failed.has(channel) || isHopeless) return { value, dueAt: null };
    const run = async (): Promise<Result<Post>> => {
      const sent = await context.chat.post(channel, message);
      if (!sent.ok) return sent;
      if (told) context.log({ ...told, channel });
      return (latest) => ({ ...latest, message: null, told: null });
    };
    return { value, task: { destination: channel, run } };
  });
}
