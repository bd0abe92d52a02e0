import { pathFor } from '../common/paths.ts';
import { DAY } from '../common/time.ts';
import { duration } from '../common/words.ts';
import { signedLink } from '../dashboard/access.io.ts';
import { KEY_LASTS_MS } from '../dashboard/access.ts';
import { readOutages } from '../incidents/past.io.ts';
import type { Asker, CommandName, JobOf } from '../jobs/job.ts';
import type { Context } from '../jobs/runtime.ts';
import { providerOf } from '../providers/provider.ts';
import { curlFor } from '../providers/request.ts';
import { linkedReport, readReport, readWeekChoice } from '../report/report.io.ts';
import { type Message, say } from '../slack/blocks.ts';
import { link } from '../slack/text.ts';
import type { Target } from '../targets/fleet.ts';
import { isOneThing, matchTargets, suggestTargets, withCount } from '../targets/names.ts';
import { readTargets } from '../targets/row.io.ts';
import { readOverview, readTargetStatus } from '../targets/status.io.ts';
import { readGoogleCounts, readQuotas } from '../usage/usage.io.ts';
import { withUsualPace } from '../usage/usual-pace.ts';
import { answering } from './answer.io.ts';
import { queueCheck } from './check.io.ts';
import { ambiguous, noMatch } from './messages/help.ts';
import { statusMessage } from './messages/status.ts';
import { evidenceMessage, HISTORY_DAYS, historyMessage, rampMessage, type SupportCase } from './messages/target.ts';
import { usageMessage } from './messages/usage.ts';
import { mute, unmute } from './mute.io.ts';

type Handler = (context: Context, text: string, asker: Asker) => Promise<Message | undefined>;

const MOST_STATUS_LINES = 30;
const MOST_CHECKED = 10;
const MOST_REFUSALS_SHOWN = 5;
/** A week at the largest budget. */
const MOST_RECORDS_SEARCHED = 10_000;

/** Runs `act` on the targets that `name` means, if they are no more than `most`. */
async function naming(
  { fleet }: Context,
  name: string,
  most: number,
  act: (first: Target, all: Target[]) => Promise<Message | undefined>,
): Promise<Message | undefined> {
  const matches = matchTargets(fleet.targets, name);
  const [first] = matches;
  if (!first) return noMatch(name, suggestTargets(fleet.targets, name));
  return matches.length > most ? ambiguous(name, matches) : act(first, matches);
}

async function recentRefusals({ store }: Context, target: Target): Promise<SupportCase['refusals']> {
  const refusals: SupportCase['refusals'] = [];
  let searched = 0;
  for await (const { value } of store.probes(target.id).items({ newestFirst: true })) {
    if (value && value.cause !== 'ok') refusals.push(value);
    if (refusals.length === MOST_REFUSALS_SHOWN || ++searched === MOST_RECORDS_SEARCHED) break;
  }
  return refusals;
}

export async function answerUsage(context: Context, targets: Target[], wanted?: number): Promise<Message> {
  const quotas = await readQuotas(context, await readTargets(context, targets));
  return usageMessage({
    quotas,
    wanted,
    zone: context.fleet.config.timezone,
    now: context.now(),
    mostLines: MOST_STATUS_LINES,
  });
}

const HANDLERS: Record<CommandName, Handler> = {
  status: (context, text) =>
    naming(context, text, Number.POSITIVE_INFINITY, async (_, all) =>
      statusMessage(await readOverview(context, all), MOST_STATUS_LINES),
    ),

  check: (context, text, asker) =>
    naming(context, text, MOST_CHECKED, async (_, all) => {
      // A part of a name that fits several different things must not spend the quota of them all.
      return isOneThing(all, text)
        ? queueCheck(
            context,
            asker,
            all.map(({ id }) => id),
          )
        : ambiguous(text, all);
    }),

  usage: (context, text) => {
    if (/\d ?[km]? (?:input )?tokens?\??$/i.test(text))
      return Promise.resolve(
        say('The daily quota counts requests, not tokens. Give a number of requests, such as 3000.'),
      );
    const { name, count } = withCount(context.fleet.targets, text);
    return naming(context, name, count ? 1 : Number.POSITIVE_INFINITY, (_, all) => answerUsage(context, all, count));
  },

  ramp: (context, text) => {
    const { name, count: inputTokens } = withCount(context.fleet.targets, text);
    return naming(context, name, 1, async (target) => {
      const [status, google] = await Promise.all([
        readTargetStatus(context, target),
        readGoogleCounts(context, [target]),
      ]);
      const paced = withUsualPace(status.target, google.get(target.id), status.incident, context.now());
      return rampMessage({ ...status, target: paced }, inputTokens, context.now());
    });
  },

  history: (context, text) =>
    naming(context, text, 1, async (target) => {
      const outages = await readOutages(context, context.now() - HISTORY_DAYS * DAY);
      return historyMessage(target, outages.get(target.id) ?? [], context.fleet.config.timezone);
    }),

  evidence: (context, text) =>
    naming(context, text, 1, async (target) => {
      const request = providerOf(target).probeRequest(target);
      return evidenceMessage({
        target,
        url: request.url,
        curl: curlFor(request, target),
        refusals: await recentRefusals(context, target),
      });
    }),

  dashboard: (context, text) =>
    naming(context, text, Number.POSITIVE_INFINITY, async (_, all) => {
      const page = context.fleet.config.publicUrl + pathFor(text ? all.map(({ id }) => id) : [], text);
      return say(
        link(await signedLink(context, page), 'Open the dashboard'),
        `This link works for ${duration(KEY_LASTS_MS.link)}, and signs a browser in for ${duration(KEY_LASTS_MS.session)}. Anyone who has it can read the dashboard.`,
      );
    }),

  mute: (context, text, asker) => mute(context, text, asker.user),
  unmute,

  report: async (context, text) => {
    const week = readWeekChoice(text);
    return week
      ? linkedReport(context.fleet.config, await readReport(context, week))
      : say('Say `/quota report last week` or `/quota report this week`.');
  },
};

export async function command(context: Context, { asker, name, text }: JobOf<'command'>): Promise<void> {
  await answering(context, asker, () => HANDLERS[name](context, text, asker));
}
