import * as z from 'zod/mini';
import type { GoogleCounts } from '../google/counting.ts';
import { PROBLEM_KINDS } from '../google/problem.ts';
import type { CloudState, KeyUse } from '../google/project.ts';
import type { FiledTarget } from '../report/figures.ts';
import { TIERS } from '../targets/limits.ts';
import type { PastDays } from '../usage/past-days.ts';
import type { Traffic } from '../usage/traffic.ts';
import type { Warning } from '../usage/warning.ts';
import { LEVELS } from '../usage/warning.ts';
import {
  acknowledged,
  cause,
  counts,
  flag,
  maybeNumber,
  maybeText,
  muteFields,
  number,
  posted,
  type Schema,
  text,
} from './schema-fields.ts';

// What the rows about usage and warnings must look like in format 2.

const numbers = z.array(number);
const optionalNumber = z.optional(number);
const usageDays = z.array(
  z.object({
    from: number,
    requests: numbers,
    inputTokens: numbers,
    refusals: numbers,
    peakRpm: optionalNumber,
    peakTpm: optionalNumber,
    spentAt: optionalNumber,
    otherTiers: optionalNumber,
    services: z.optional(counts),
  }),
);
const countsFields = {
  asOf: number,
  days: usageDays,
  minutes: numbers,
  tokenMinutes: z.optional(numbers),
  usual: z.nullable(numbers),
};

export const googleCounts: Schema<GoogleCounts> = z.object({ ...countsFields, quotaName: maybeText, countedFor: text });
export const pastDays: Schema<PastDays> = z.object({ google: usageDays, applications: usageDays });
export const keyUse: Schema<KeyUse> = z.object({ readAt: number, days: z.record(text, counts) });

export const cloudState: Schema<CloudState> = z.object({
  cloudProject: text,
  tier: z.nullable(z.enum(TIERS)),
  families: z.array(text),
  surveyedAt: number,
  limitsAt: number,
  keysAt: number,
  unseenProbes: numbers,
  countsRefusals: flag,
  exactlyListed: z.array(text),
  isBilled: flag,
  unwatched: z.array(text),
  problem: z.nullable(z.object({ kind: z.enum(PROBLEM_KINDS), service: text, detail: text, since: number })),
});

export const warning: Schema<Warning> = z.object({
  day: number,
  level: z.nullable(z.enum(LEVELS)),
  changedAt: number,
  message: z.nullable(posted),
  acknowledged,
  mute: z.optional(z.object(muteFields)),
  takenOverBy: z.optional(text),
  published: z.optional(z.object({ day: number, level: z.nullable(z.enum(LEVELS)), changedAt: number })),
  leaseUntil: number,
});

export const traffic: Schema<Traffic> = z.object({
  counts: z.object(countsFields),
  minutes: z.array(z.tuple([number, number, number])),
  lastEmitted: z.object({ passedAt: number, refusal: z.nullable(z.object({ at: number, seenAt: number, cause })) }),
  batches: z.array(text),
});

const users = z.array(z.tuple([text, number]));
export const filedTarget: Schema<FiledTarget | null> = z.object({
  id: text,
  limits: z.object({ rpd: z.union([number, z.enum(['unknown', 'unlimited'])]), rpm: maybeNumber, tpm: maybeNumber }),
  quota: z.nullable(
    z.object({
      source: z.enum(['google', 'applications']),
      days: z.array(maybeNumber),
      peakRequests: number,
      peakShare: maybeNumber,
      peakRpm: maybeNumber,
      peakTpm: maybeNumber,
      lacksMinutes: flag,
      inputTokens: number,
      refusals: number,
      growth: maybeNumber,
      reachesLimitAt: maybeNumber,
      services: users,
      keys: users,
    }),
  ),
});
