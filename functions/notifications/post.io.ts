import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import type { Message } from '../slack/blocks.ts';
import type { Announcement, Post } from '../store/records.ts';
import { deliver, type NextSend, type SendResult } from './deliver.io.ts';

/** Has a message posted once to a channel, however often it is announced under the same name. */
export async function announce(
  context: Context,
  name: string,
  channel: string,
  message: Message,
  announcement: Announcement | null,
): Promise<void> {
  const id = `${name} ${channel}`;
  const value = { channel, message, announcement, leaseUntil: 0 };
  if (await context.store.posts.create(id, { value, dueAt: context.now() }))
    await followUp(context, { kind: 'post', id });
}

export async function post(context: Context, job: JobOf<'post'>): Promise<void> {
  const item = await context.store.posts.open(job.id);
  await deliver(context, job, item, async ({ channel, message, announcement }): Promise<NextSend<Post>> => {
    if (!message) return { dueAt: null };
    const send = async (): Promise<SendResult<Post>> => {
      const sent = await context.chat.post(channel, message);
      if (!sent.ok) return sent;
      if (announcement) context.log({ ...announcement, channel });
      return (latest) => ({ ...latest, message: null, announcement: null });
    };
    return { destination: channel, send };
  });
}
