import { groupBy, unique } from '../common/lists.ts';
import { HOUR, MINUTE, startOfMinute } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Tier } from '../targets/limits.ts';
import type { CloudReader } from './api.io.ts';
import { noGoogleCounts, recount } from './counting.ts';
import { readFigures } from './figures.io.ts';
import { type Figure, newestAt, type Step, stepsOf, tierOf, type Window, windowFrom } from './figures.ts';
import { readLimits } from './limits.io.ts';
import { kindOfQuota, type Listing, limitsFor } from './limits.ts';
import { type CloudState, SURVEY_MS } from './project.ts';
import { FAMILIES, quotaNameOf } from './quotas.ts';
import type { Reading, Subject, TargetReading } from './reading.ts';
import { withUnwatched } from './reading.ts';
import { readVertexProject } from './vertex-figures.io.ts';

// One read of a project's usage and limits. It stores nothing, so the `usage` command can use it too.

/** How far back a read goes, for points that came late. */
const REREAD_MS = { usually: 15 * MINUTE, inSurvey: 2 * HOUR };
/** A limit that seems to have been reached may only have been raised. */
const LIMITS_RECHECK_MS = 10 * MINUTE;
const MOST_UNSEEN_PROBES = 30;

interface Matched extends Subject {
  tier: Tier | undefined;
  quotaName: string | null;
  steps: Step[];
}

function familiesOf(figures: Figure[], since: number): string[] {
  return unique(figures.filter((figure) => newestAt([figure]) >= since).map(({ family }) => family.name));
}

function isOfSeveralTiers(families: string[]): boolean {
  return unique(FAMILIES.filter(({ name }) => families.includes(name)).map(({ tier }) => tier)).length > 1;
}

async function readWindow(
  cloud: CloudReader,
  state: CloudState,
  subjects: Subject[],
  isSurvey: boolean,
  now: number,
): Promise<{ window: Window; figures: Figure[]; families: string[] }> {
  const { quotaDay } = providerOf((subjects[0] as Subject).target);
  const earliest =
    Math.min(...subjects.map(({ counts }) => counts.asOf)) - REREAD_MS[isSurvey ? 'inSurvey' : 'usually'];
  const kinds = isSurvey ? FAMILIES.map(({ kind }) => kind) : subjects.map(({ target }) => kindOfQuota(target));
  const read = async (from: number, known: string[]): ReturnType<typeof readWindow> => {
    const window = windowFrom(from, quotaDay, now);
    const figures = await readFigures(cloud, window, kinds, isSurvey ? [] : known);
    const today = quotaDay(window.until - 1).from;
    const seen = familiesOf(figures, today);
    // After a change of tier, only the whole day shows how much of it counts against the new quota.
    if (isOfSeveralTiers([...known, ...seen]) && window.from > today) return read(today, unique([...known, ...seen]));
    const families = window.from <= today ? seen : unique([...known, ...seen]);
    const latest = familiesOf(figures, newestAt(figures));
    return { window, figures, families: [families, latest].find(({ length }) => length > 0) ?? known };
  };
  return read(earliest, state.families);
}

/** A probe that passed must show in the figures. If one is overdue, they are late, and complete only up to their newest. */
function completeness(
  { unseenProbes: earlier }: CloudState,
  subjects: Subject[],
  figures: Figure[],
  { from, until }: Window,
): { unseenProbes: number[]; asOf: number } {
  const seenUntil = newestAt(figures) + MINUTE;
  const latest = Math.max(
    0,
    ...subjects.map(({ state: { probed } }) => (probed?.cause === 'ok' && probed.at >= from ? probed.at : 0)),
  );
  const unseenProbes = unique([...earlier, latest])
    .filter((at) => at >= seenUntil)
    .slice(0, MOST_UNSEEN_PROBES);
  const [first = until] = unseenProbes;
  return { unseenProbes, asOf: first >= until ? until : Math.max(seenUntil, startOfMinute(first) - REREAD_MS.usually) };
}

export async function readProject(
  cloud: CloudReader,
  before: CloudState,
  known: Subject[],
  now: number,
): Promise<Reading> {
  const subjects = known.map((subject) => {
    const countedFor = `${cloud.project} ${subject.state.servedAs ?? ''}`;
    return subject.counts.countedFor === countedFor ? subject : { ...subject, counts: noGoogleCounts(countedFor) };
  });
  if (subjects[0]?.target.provider === 'vertex') return readVertexProject(cloud, before, subjects, now);
  const isSurvey = now - before.surveyedAt >= SURVEY_MS || subjects.some(({ counts }) => counts.asOf === 0);
  const { window, figures, families } = await readWindow(cloud, before, subjects, isSurvey, now);
  const { unseenProbes, asOf } = completeness(before, subjects, figures, window);
  const countsRefusals = before.countsRefusals || figures.some(({ metric }) => metric === 'exceeded');
  const byModel = groupBy(figures, ({ model }) => model);
  const projectTier = tierOf(figures) ?? before.tier;
  const match = (exactlyListed: string[]): Matched[] =>
    subjects.map(({ target, state, counts }) => {
      const known = [...byModel.keys(), counts.quotaName].filter(
        (name) => name === target.model || !exactlyListed.includes(target.model),
      );
      const quotaName = quotaNameOf(target.model, state.servedAs, new Set(known));
      const own = byModel.get(quotaName ?? '') ?? [];
      const hasMoved = before.tier !== null && projectTier !== before.tier && newestAt(own) < newestAt(figures);
      const tier: Tier | undefined =
        (hasMoved ? projectTier : (tierOf(own) ?? state.google?.tier ?? projectTier)) ?? undefined;
      return { target, state, tier, quotaName, counts: { ...counts, quotaName }, steps: stepsOf(own, tier) };
    });
  const count = (matched: Matched[], listing: Listing | undefined): TargetReading[] =>
    matched.map(({ target, state, tier, quotaName, counts, steps }) => {
      const listed = listing && tier && limitsFor(target, { tier, quotaName, servedAs: state.servedAs }, listing);
      // While Cloud Quotas fails, the limits that it last gave are kept.
      const earlier = state.google?.tier === tier && (!listing || listing.problem) ? state.google : undefined;
      const limits = listed ? { ...earlier, ...listed } : earlier;
      return { limits, ...recount(counts, { target, limits, steps, window, asOf, countsRefusals }) };
    });
  const matched = match(before.exactlyListed);
  const asBefore = count(matched, undefined);
  const isAtLimit = asBefore.some(({ counted }) =>
    counted.some(({ at, refused }) => refused > 0 && at >= before.limitsAt - REREAD_MS.usually),
  );
  const needsLimits =
    isSurvey ||
    matched.some(({ tier, state }) => tier !== state.google?.tier) ||
    (isAtLimit && now - before.limitsAt >= LIMITS_RECHECK_MS);
  const inUse = FAMILIES.filter(({ name }) => families.includes(name));
  const listing = needsLimits ? await readLimits(cloud, inUse, now) : undefined;
  const exactlyListed =
    listing && !listing.problem
      ? unique(subjects.map(({ target }) => target.model)).filter((id) =>
          listing.limits.some(({ model }) => model === id),
        )
      : before.exactlyListed;
  // An alias that no probe has resolved yet may be any of them.
  const isUnresolved = matched.some(({ target, state }) => target.model.endsWith('-latest') && !state.servedAs);
  const unwatched = [...byModel.keys()].filter(
    (model) => !isUnresolved && !matched.some(({ quotaName }) => quotaName === model),
  );
  const state: CloudState = {
    ...before,
    tier: projectTier,
    families,
    surveyedAt: isSurvey ? now : before.surveyedAt,
    limitsAt: listing ? now : before.limitsAt,
    unseenProbes,
    countsRefusals,
    exactlyListed,
    isBilled: listing && !listing.problem ? listing.isBilled : before.isBilled,
  };
  return {
    state: withUnwatched(state, unwatched),
    listing,
    targets: listing ? count(match(exactlyListed), listing) : asBefore,
  };
}
