import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import * as value from './values.ts';

const ALSO_CALLED: Record<string, string> = {
  apikey: 'apiKeyEnv',
  key: 'apiKeyEnv',
  url: 'baseUrl',
  endpoint: 'baseUrl',
  budget: 'probeBudget',
  tz: 'timezone',
  dashboardurl: 'publicUrl',
  runbookurl: 'runbook',
  projectid: 'cloudProject',
  gcpproject: 'cloudProject',
  requestsperday: 'rpd',
  requestsperminute: 'rpm',
  tokensperminute: 'tpm',
};

function unknownKeyMessage(key: string, known: string[]): string {
  const squashed = key
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .slice(0, 40);
  const lowered = known.map((name) => name.toLowerCase());
  const letters = (text: string): string => [...text].sort().join('');
  const nearest = lowered.find((name) => letters(name) === letters(squashed)) ?? closest(squashed, lowered);
  const isNear = distance(squashed, nearest) <= 2 || letters(nearest) === letters(squashed);
  const meant =
    known.find((name) => name === ALSO_CALLED[squashed]) ?? (isNear ? known[lowered.indexOf(nearest)] : undefined);
  return `is not a known key${meant ? `; did you mean ${meant}?` : '.'} Accepted here: ${known.join(', ')}`;
}

export function isMapping(input: unknown): input is Record<string, unknown> {
  return typeof input === 'object' && input !== null && !Array.isArray(input);
}

/** A mapping with fixed keys. Keys that start with `x-` or `.` are left for YAML anchors. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  const object = z.object(shape, { error: `must be a mapping, with keys among ${known.join(', ')}` });
  // In one step, since an unknown key that was found in an earlier step would keep the values from being checked.
  return z.unknown().transform((input, context) => {
    for (const key of isMapping(input) ? Object.keys(input) : []) {
      if (known.includes(key) || /^(x-|\.)/.test(key)) continue;
      context.addIssue({ code: 'custom', path: [key], message: unknownKeyMessage(key, known) });
    }
    const { data, error } = object.safeParse(input || {});
    for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
    return data ?? z.NEVER;
  });
}

function named<T>(entry: z.ZodType<T>, example: string): z.ZodType<Record<string, T>> {
  const error = `must list at least one entry by name, as in "${example}"`;
  return z.record(z.string(), entry, { error }).refine((entries) => Object.keys(entries).length > 0, { error });
}

const slack = { channel: value.channel.optional(), mention: value.mention.optional() };

const model = mapping({
  rpd: value.dailyLimit.optional(),
  rpm: value.rateLimit.optional(),
  tpm: value.rateLimit.optional(),
  inputTokens: value.count.optional(),
  fallback: value.model.optional(),
  api: value.oneOf('generate', 'interactions', 'embed', 'openai').optional(),
  probe: value.flag.optional(),
  warnAt: value.warningShare.optional(),
  probeBudget: value.share.optional(),
});

const project = mapping({
  models: named(model, 'gemini-3.8-flash: { rpd: 10000 }'),
  apiKeyEnv: value.variable.optional(),
  baseUrl: value.baseUrl.optional(),
  headers: value.headers.optional(),
  vertex: mapping({
    location: value.locations.optional(),
    locations: value.locations.optional(),
    probeEvery: value.probeEvery.optional(),
  }).optional(),
  billingAccount: value.label.optional(),
  cloudProject: value.cloudProject.optional(),
  warnAt: value.warningShare.optional(),
  notify: value.oneOf('channel', 'page', 'report').optional(),
  runbook: value.webAddress.optional(),
  probeBudget: value.share.optional(),
  slack: mapping(slack).optional(),
  ...slack,
});

export const configSchema = mapping({
  projects: named(project, 'checkout: { models: … }'),
  slack: mapping(slack).optional(),
  timezone: value.timezone.optional(),
  probeBudget: value.share.optional(),
  report: mapping({ day: value.weekday.optional(), hour: value.hour.optional() }).optional(),
  warnAt: value.warningShare.optional(),
  google: mapping({ identityProvider: value.identityProvider, serviceAccount: value.email.optional() }).optional(),
  publicUrl: value.origin.optional(),
  heartbeatUrl: value.heartbeat.optional(),
  alarmEmail: value.email.optional(),
  stackName: value.stackName.optional(),
});

export type ConfigFile = z.output<typeof configSchema>;
export type ProjectEntry = z.output<typeof project>;
export type ModelEntry = z.output<typeof model>;
