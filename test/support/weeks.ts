import { nextUtcMidnight, weekOf } from '../../functions/common/calendar.ts';
import { DAY, HOUR, iso, MINUTE, SECOND, startOfMinute, WEEK } from '../../functions/common/time.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';
import { parseScenario } from '../../infra/sandbox/scenario.ts';

const LARGE = { rpd: 10_000, rpm: 1000, tpm: 2_000_000 };
const SMALL = { rpd: 2000, rpm: 150, tpm: 1_000_000 };

export const SHAPES = {
  'four projects': {
    projects: ['alpha', 'beta', 'gamma', 'delta'],
    models: { 'gemini-3.8-flash': LARGE, 'gemini-3.5-flash-lite': LARGE, 'gemini-4-neon': LARGE },
    faults: 27,
  },
  'one project': { projects: ['alpha'], models: { 'gemini-3.8-flash': LARGE, 'gemini-4-neon': SMALL }, faults: 15 },
  'small quotas': {
    projects: ['alpha', 'beta', 'gamma'],
    models: { 'gemini-3.8-flash': SMALL, 'gemini-4-neon': SMALL },
    faults: 27,
  },
};

export const UNEVEN_SHAPES = {
  'uneven fleet': {
    projects: ['alpha', 'beta', 'gamma'],
    models: { 'gemini-3.8-flash': LARGE, 'gemini-4-neon': LARGE },
    faults: 15,
    uneven: true,
  },
  'uneven single': {
    projects: ['alpha'],
    models: { 'gemini-3.8-flash': LARGE, 'gemini-4-neon': { ...LARGE, rpd: 5000 } },
    faults: 12,
    uneven: true,
  },
};

/** Scheduled jobs: how often each runs, and for how many minutes it fills the limit. */
const SCHEDULES = [
  [2, 1],
  [3, 1],
  [3, 2],
  [4, 1],
  [5, 2],
  [6, 2],
  [10, 3],
  [15, 5],
];
const STEADY_KINDS = [
  ['billing', 0.07],
  ['overloaded', 0.37],
  ['rpm', 0.68],
  ['rpd', 1],
];
const UNEVEN_KINDS = [
  ['some 503s', 1 / 3],
  ['some 429s', 2 / 3],
  ['scheduled job', 1],
];

/** A scenario of one week and its report. With `shareOnly`, RPM faults refuse a share of requests at any second. */
export function generateWeek(shape, seed, { shareOnly = false, noise = { overloaded: 0.01, rpm: 0.002 } } = {}) {
  const random = seededRandom(seed);
  const between = (least, most) => least + random() * (most - least);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const start = weekOf(Date.UTC(2027, 0, 4) + Math.floor(between(0, 52)) * WEEK, 'UTC').from;
  const faults = [];

  const draw = (kind) => {
    const from = start + Math.floor(between(HOUR, WEEK - DAY) / SECOND) * SECOND;
    const lasting = (least, most) => ({ from, until: from + Math.floor(between(least, most) * 60) * SECOND });
    const [project, model] = [pick(shape.projects), pick(Object.keys(shape.models))];
    if (kind === 'some 503s') return { cause: 'overloaded', model, share: between(0.25, 0.5), ...lasting(60, 240) };
    if (kind === 'some 429s') return { cause: 'rpm', project, model, share: between(0.4, 0.8), ...lasting(60, 180) };
    if (kind === 'scheduled job') {
      const [[everyMinutes, forMinutes], { until }] = [pick(SCHEDULES), lasting(120, 360)];
      return {
        cause: 'rpm',
        project,
        model,
        everyMinutes,
        forMinutes,
        fullAt: Math.floor(between(15, 51)),
        from: startOfMinute(from),
        until,
      };
    }
    if (kind === 'billing') return { cause: kind, project, ...lasting(45, 240) };
    if (kind === 'overloaded') return { cause: kind, model, share: pick([0.7, 0.9, 1]), ...lasting(15, 100) };
    if (kind === 'rpm') {
      const [isShare, fullAt] = [random() < 0.25, Math.floor(between(15, 51))];
      return {
        cause: kind,
        project,
        model,
        ...(isShare || shareOnly ? { share: 0.8 } : { fullAt }),
        ...lasting(15, 75),
      };
    }
    const [midnight, hintAt] = [quotaDay(from).until, nextUtcMidnight(from)];
    const daily = { cause: kind, project, model, from, until: midnight };
    // A hint that points to 00:00 UTC is sometimes right and sometimes not.
    const fault = pick([daily, daily, { ...daily, bare: true }, { ...daily, hintAt, until: pick([hintAt, midnight]) }]);
    const hours = (fault.until - from) / HOUR;
    return hours >= 2 && hours <= 14 && (fault.hintAt ?? 0) < midnight ? fault : draw(kind);
  };
  // Far enough apart that each monitor has told of one fault's end before the next begins.
  const apartMs = (shape.uneven ? 150 : 45) * MINUTE;
  const collide = (a, b) =>
    ['project', 'model'].every((key) => !a[key] || !b[key] || a[key] === b[key]) &&
    a.from < b.until + apartMs &&
    b.from < a.until + apartMs;

  while (faults.length < shape.faults) {
    const chance = random();
    const [kind] = (shape.uneven ? UNEVEN_KINDS : STEADY_KINDS).find(([, upTo]) => chance < upTo);
    const fault = Array.from({ length: 20 }, () => draw(kind)).find(
      (one) => !faults.some((other) => collide(one, other)),
    );
    if (fault) faults.push(fault);
  }
  const written = faults.map((fault) => ({
    ...fault,
    from: iso(fault.from),
    until: iso(fault.until),
    hintAt: iso(fault.hintAt ?? null),
  }));
  const config = { projects: Object.fromEntries(shape.projects.map((name) => [name, { models: shape.models }])) };
  return parseScenario(
    JSON.stringify({ start: iso(start), hours: 180, seed, noise, config, faults: written }),
    'generated',
  );
}
