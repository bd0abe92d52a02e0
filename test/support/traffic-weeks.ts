import { weekOf } from '../../functions/common/calendar.ts';
import { HOUR, iso, MINUTE, startOfMinute, WEEK } from '../../functions/common/time.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';
import { parseScenario } from '../../infra/sandbox/scenario.ts';

const LIMITS = { rpd: 10_000, rpm: 1000, tpm: 2_000_000 };
const HOURS = 180;
const WARNING_MS = 30 * MINUTE;

/** A week of traffic on six targets, after two weeks of history. */
export function generateTrafficWeek(seed, { history = true, google } = {}) {
  const random = seededRandom(seed);
  const between = (least, most) => least + random() * (most - least);
  const start = weekOf(Date.UTC(2027, 0, 18) + Math.floor(between(0, 48)) * WEEK, 'UTC').from;
  const projects = ['alpha', 'beta', 'gamma'];
  const models = { 'gemini-3.8-flash': LIMITS, 'gemini-4-neon': LIMITS };
  const flowsOf = (project, model) => {
    const [average, swing, peakHour] = [(between(0.45, 0.88) * LIMITS.rpd) / 1440, between(0.55, 0.85), between(0, 24)];
    const weekend = random() < 0.5 ? between(0.5, 0.7) : 1;
    const days = Array.from(
      { length: 22 },
      (_, day) => (day % 7 >= 5 ? weekend : 1) * between(0.92, 1.08) * (random() < 1 / 7 ? between(1.2, 1.7) : 1),
    );
    const hourly = Array.from(
      { length: 2 * 168 + HOURS },
      (_, hour) =>
        average *
        days[Math.floor(hour / 24)] *
        (1 + swing * Math.cos((2 * Math.PI * (hour - peakHour)) / 24)) *
        between(0.8, 1.2),
    );
    const job = (key, perMinute, minutes) => {
      const from = startOfMinute(Math.floor(start + between(8 * HOUR, WEEK)));
      return {
        key,
        perMinute: Math.round(perMinute),
        from: iso(from),
        until: iso(from + Math.round(minutes) * MINUTE),
      };
    };
    const since = history ? 2 * WEEK : 0;
    return [
      {
        key: 'web',
        stepMinutes: 60,
        perMinute: hourly.slice(history ? 0 : 2 * 168),
        from: iso(start - since),
        until: iso(start + HOURS * HOUR),
      },
      job('backfill', between(30, 80), between(180, 430)),
      ...[1, 2, 3].map(() => job('batch', between(15, 40), between(10, 25))),
    ].map((flow) => ({ project, model, inputTokens: 1500, ...flow }));
  };
  const traffic = projects.flatMap((project) => Object.keys(models).flatMap((model) => flowsOf(project, model)));
  const config = {
    projects: Object.fromEntries(projects.map((name) => [name, { cloudProject: `${name}-123456`, models }])),
  };
  return parseScenario(
    JSON.stringify({ start: iso(start), hours: HOURS, seed, noise: { overloaded: 0.01 }, config, traffic, google }),
    'generated',
  );
}

/** The whole quota days of a scenario, for one target: when each ran out, and the requests served by the end of each minute. */
export function daysOf({ start, hours }, meter) {
  const days = [];
  for (let day = quotaDay(quotaDay(start).until); day.until <= start + hours * HOUR; day = quotaDay(day.until)) {
    let used = 0;
    const totals = Array.from({ length: (day.until - day.from) / MINUTE }, (_, minute) => {
      used += meter.minuteAt(day.from + minute * MINUTE)?.served.requests ?? 0;
      return used;
    });
    days.push({
      ...day,
      target: meter.target.id,
      limit: meter.limits.rpd,
      totals,
      ranOutAt: meter.ranOutAt.get(day.from),
    });
  }
  return days;
}

/** What a first warning at `warnedAt`, or none, makes of a day. */
export function judgeDay({ until, limit, totals, ranOutAt }, warnedAt) {
  const ranOut = ranOutAt !== undefined && until - ranOutAt > WARNING_MS;
  return {
    ranOut,
    late: ranOut && !(ranOutAt - warnedAt >= WARNING_MS),
    needless: warnedAt !== undefined && totals.at(-1) < 0.95 * limit,
    leadMs: ranOut ? Math.max(0, ranOutAt - (warnedAt ?? ranOutAt)) : undefined,
  };
}
