import { counted } from '../../functions/slack/text.ts';
import { startDatabase } from '../local/database.ts';
import { localZone, print, wrapped } from '../local/terminal.ts';
import { MessageLog } from '../local/terminal-chat.ts';
import { badDay } from '../sandbox/bad-day.ts';
import { World } from '../sandbox/world.ts';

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
}
