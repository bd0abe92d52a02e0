import { quantile } from '../../functions/common/numbers.ts';
import { DAY } from '../../functions/common/time.ts';
import { Desk } from '../support/cli.ts';
import { PAID } from '../support/story.ts';
import { show, timed } from './show.ts';

const RUNS = 5;
const MODELS_A_PROJECT = 4;

/** The built `usage` command, asking a stand-in over loopback for two weeks of history and today's minutes. */
async function measure(count) {
  const desk = new Desk();
  const models = Object.fromEntries(Array.from({ length: MODELS_A_PROJECT }, (_, n) => [`gemini-${n}-flash`, PAID]));
  const names = Array.from({ length: count / MODELS_A_PROJECT }, (_, n) => `team${n}`);
  const flow = { from: Date.now() - 15 * DAY, until: Date.now() + DAY, perMinute: 1 };
  const projects = Object.fromEntries(names.map((name) => [name, { cloudProject: `${name}-123456`, models }]));
  const traffic = Object.keys(models).map((model) => ({ ...flow, project: names[0], model }));
  const world = await desk.connect(projects, [], { traffic });
  desk.write('google.json', {
    type: 'authorized_user',
    client_id: 'id',
    client_secret: 'secret',
    refresh_token: 'refresh',
  });
  desk.env.GOOGLE_APPLICATION_CREDENTIALS = 'google.json';
  // Every project gets the first one's answers, worked out once, so that the time is the command's and not the stand-in's.
  const answers = new Map();
  world.answerGoogle = (url, request) => {
    const first = url.replace(/team\d+/g, names[0]);
    if (!answers.has(first)) answers.set(first, world.traffic.google.handle(first, request));
    return answers.get(first);
  };
  const runs = [];
  for (let run = 0; run < RUNS; run++) runs.push(await timed(() => desk.json(['usage'])));
  await desk.close();
  if (runs.some(({ result }) => result.filter(({ source }) => source === 'google').length !== count))
    throw new Error('Some usage was not read.');
  return [
    count,
    names.length,
    Math.round(world.googleRequests.length / RUNS),
    quantile(
      runs.map(({ ms }) => ms),
      0.5,
    ).toFixed(0),
  ];
}

export async function usage() {
  show('The usage command, with no monitor', [
    ['Targets', 'Projects', 'Calls to Google', 'Median ms'],
    await measure(20),
    await measure(500),
  ]);
}
