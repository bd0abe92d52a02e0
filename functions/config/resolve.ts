import { createHash } from 'node:crypto';
import { groupBy, unique } from '../common/lists.ts';
import { DAY, MINUTE } from '../common/time.ts';
import { lateSecond } from '../probing/slots.ts';
import { hostFor } from '../providers/vertex/requests.ts';
import {
  type Config,
  GOOGLE_URL,
  KEY_PREFIX,
  NO_CHANNEL,
  scopeOf,
  type Target,
  variableFor,
} from '../targets/fleet.ts';
import type { ConfigFile, ModelEntry, ProjectEntry } from './schema.ts';
import { readModel } from './values.ts';

const DEFAULT_PROBE_SHARE = 0.05;
const VERTEX_PROBE_MINUTES = 3;
/** One request to these costs cents, or a good part of a tiny daily quota. */
const MEDIA_MODEL = /(?:^|[-/])(?:image|imagen|banana|veo|video|omni|lyria|tts|audio|live)(?:-|$)/i;

function toTarget(file: ConfigFile, name: string, project: ProjectEntry, model: string, entry: ModelEntry): Target {
  return {
    id: `${name}/${model}`,
    project: name,
    model,
    provider: 'developerApi',
    location: null,
    otherLocations: [],
    baseUrl: project.baseUrl ?? GOOGLE_URL,
    headers: project.headers ?? {},
    api: entry.api ?? (/embed/i.test(model) ? 'embed' : 'generate'),
    keyNames: [project.apiKeyEnv ?? variableFor(KEY_PREFIX, name)],
    billingAccount: project.billingAccount ?? null,
    cloudProject: project.cloudProject ?? null,
    warnAt: entry.warnAt ?? project.warnAt ?? file.warnAt ?? null,
    notify: project.notify ?? 'channel',
    channel: project.channel ?? project.slack?.channel ?? file.slack?.channel ?? NO_CHANNEL,
    mention: project.mention ?? project.slack?.mention ?? file.slack?.mention ?? null,
    runbook: project.runbook ?? null,
    rpd: entry.rpd ?? 'unknown',
    rpm: entry.rpm ?? null,
    tpm: entry.tpm ?? null,
    inputTokens: entry.inputTokens ?? null,
    fallback: entry.fallback ?? null,
    probe: entry.probe ?? !MEDIA_MODEL.test(model),
    probeShare: entry.probeBudget ?? project.probeBudget ?? file.probeBudget ?? DEFAULT_PROBE_SHARE,
    probesADay: null,
    phase: 0,
    second: 0,
  };
}

function projectTargets(file: ConfigFile, name: string, project: ProjectEntry): Target[] {
  const targets = Object.entries(project.models).map(([written, entry]) =>
    toTarget(file, name, project, readModel(written) ?? written, entry),
  );
  const { vertex } = project;
  if (!vertex) return targets;
  const locations = unique(vertex.locations ?? vertex.location ?? ['global']);
  return targets.flatMap((target) =>
    locations.map((location) => ({
      ...target,
      id: locations.length > 1 ? `${target.id}@${location}` : target.id,
      provider: 'vertex',
      location,
      baseUrl: project.baseUrl ?? hostFor(location),
      rpd: 'unlimited',
      probesADay: Math.floor(DAY / MINUTE / (vertex.probeEvery ?? VERTEX_PROBE_MINUTES)),
    })),
  );
}

/** One Cloud project may also be listed once for each location, under several names. */
function withOtherLocations(targets: Target[]): Target[] {
  const placeOf = ({ cloudProject, project, model }: Target): string => `${cloudProject ?? project} ${model}`;
  const alike = groupBy(
    targets.filter(({ location }) => location),
    placeOf,
  );
  return targets.map((target) => {
    const others = target.location ? (alike.get(placeOf(target)) ?? []) : [];
    const byLocation = new Map(others.map(({ location, id }) => [location, id]));
    byLocation.delete(target.location);
    return { ...target, otherLocations: [...byLocation.values()] };
  });
}

/** Spreads the projects that share a model evenly over a cycle of probes, and likewise the models of a project. */
function withPhases(targets: Target[]): Target[] {
  const groups = [...groupBy(targets, (target) => scopeOf(target, 'model')).values()];
  groups.forEach((siblings, group) => {
    siblings.forEach((target, index) => {
      target.phase = Number(((index / siblings.length + group / groups.length) % 1).toFixed(5));
    });
  });
  return targets.map((target, index) => ({ ...target, second: lateSecond(index) }));
}

/** Fills in the defaults of a config that has been checked. */
export function resolveConfig(file: ConfigFile): Config {
  const projects = Object.entries(file.projects);
  const targets = projects.flatMap(([name, project]) => {
    const own = projectTargets(file, name, project);
    return projects.length === 1 && !project.apiKeyEnv && !project.vertex
      ? own.map((target) => ({ ...target, keyNames: [variableFor(KEY_PREFIX, name), KEY_PREFIX] }))
      : own;
  });
  const settings = {
    targets: withPhases(withOtherLocations(targets)),
    channel: file.slack?.channel ?? NO_CHANNEL,
    timezone: file.timezone ?? 'UTC',
    report: { weekday: file.report?.day ?? 1, hour: file.report?.hour ?? 9 },
    federation: file.google
      ? { identityProvider: file.google.identityProvider, serviceAccount: file.google.serviceAccount ?? null }
      : null,
    publicUrl: file.publicUrl ?? null,
    heartbeat: file.heartbeatUrl ?? null,
    alarmEmail: file.alarmEmail ?? null,
    stackName: file.stackName ?? 'quota-canary',
  };
  return { ...settings, fingerprint: createHash('sha256').update(JSON.stringify(settings)).digest('hex').slice(0, 16) };
}
