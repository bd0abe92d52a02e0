import { setTimeout as sleep } from 'node:timers/promises';
import { localTime } from '../../functions/common/calendar.ts';
import { SECOND } from '../../functions/common/time.ts';
import { counted } from '../../functions/common/words.ts';
import { signedLink } from '../../functions/dashboard/access.io.ts';
import { startDatabase } from '../local/database.ts';
import { serve } from '../local/serve.ts';
import { untilStopped } from '../local/signals.ts';
import { localZone, print, wrapped } from '../local/terminal.ts';
import { MessageLog } from '../local/terminal-chat.ts';
import { badDay } from '../sandbox/bad-day.ts';
import { World } from '../sandbox/world.ts';

/** Plays the day again as far as its worst moment, from which it goes on at the pace of a real clock. */
async function serveDay(day: ReturnType<typeof badDay>): Promise<void> {
  const { clock, app, runtime } = new World(day).slowReplies();
  await clock.runUntil(day.worstAt);
  const server = await serve(app.fetch);
  const stopped = untilStopped();
  print(`\nThe dashboard shows that day from ${localTime(day.worstAt, localZone())} on. Ctrl-C stops it.`);
  print(await signedLink(runtime, server.url));
  const startedAt = Date.now();
  while (await Promise.race([stopped.then(() => false), sleep(SECOND, true)]))
    await clock.runUntil(day.worstAt + Date.now() - startedAt);
  await server.close();
}

export async function demo(): Promise<void> {
  const log = new MessageLog(localZone());
  const day = badDay(Date.now());
  print(
    wrapped(
      'A bad day in virtual time: a runaway job that is warned of before it empties a daily quota, an RPM limit, a 503 spell, and the quota’s reset. The real jobs run on embedded DynamoDB and post through the real Slack client; Gemini, Google Cloud and Slack are stand-ins, and nothing leaves this machine.',
    ),
  );
  const database = await startDatabase();
  const world = new World(day, database.table);
  let probes = 0;
  world.onEvent = ({ event }) => {
    if (event === 'probe') probes++;
  };
  world.slack.onMessage = (message, isEdit) => {
    log.show(
      isEdit ? 'edited' : message.threadTs ? 'thread reply' : 'new message',
      message.ts,
      message,
      world.clock.now(),
    );
  };
  try {
    await world.clock.runUntil(day.until);
  } finally {
    await database.close();
  }
  const alerts = world.slack.messages.filter(({ threadTs }) => !threadTs).length;
  print(
    `\n${counted(day.faults.length + world.traffic.spells(day.start, day.until).length, 'fault')}, ${counted(alerts, 'alert')}, ${counted(probes, 'probe')} of ${counted(day.config.targets.length, 'target')}.`,
  );
  print('To watch your own projects, write a config with "npx quota-canary init".');
  if (process.stdout.isTTY) await serveDay(day);
}
