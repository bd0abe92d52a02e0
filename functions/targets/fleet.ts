import { groupBy, unique } from '../common/lists.ts';

export const GOOGLE_URL = 'https://generativelanguage.googleapis.com';

export type ProviderName = 'developerApi' | 'vertex';
export type Api = 'generate' | 'interactions' | 'embed' | 'openai';
export type Notify = 'channel' | 'page' | 'report';

/** One project and one model, with every default filled in. */
export interface Target {
  id: string;
  project: string;
  model: string;
  provider: ProviderName;
  /** On Vertex AI. Where a project has several, each is a target of its own, with an id that ends in `@location`. */
  location: string | null;
  /** The ids of the targets that are this model in the project's other locations. */
  otherLocations: string[];
  baseUrl: string;
  /** For a gateway. A value may name variables, as in `Bearer ${TOKEN}`. */
  headers: Record<string, string>;
  api: Api;
  /** The variables that may hold the key, in order of preference. */
  keyNames: string[];
  billingAccount: string | null;
  /** The Google Cloud project from which its usage and limits are read. */
  cloudProject: string | null;
  /** The share of `rpd` at which to warn, whatever the forecast. */
  warnAt: number | null;
  notify: Notify;
  channel: string;
  mention: string | null;
  runbook: string | null;
  rpd: number | 'unlimited' | 'unknown';
  rpm: number | null;
  tpm: number | null;
  inputTokens: number | null;
  /** A model of the same project. */
  fallback: string | null;
  /** Without it, a target gets only the metadata check. */
  probe: boolean;
  /** The share of `rpd` that probes may use. */
  probeShare: number;
  /** Set where there is no `rpd` to take a share of. */
  probesADay: number | null;
  /** Its place, from 0 to 1, in the cycle of probes that it shares with its siblings. */
  phase: number;
  /** The second of a minute at which its routine probes go. */
  second: number;
}

export interface Federation {
  /** projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER */
  identityProvider: string;
  serviceAccount: string | null;
}

/** The checked config, as plain JSON. */
export interface Config {
  targets: Target[];
  channel: string;
  timezone: string;
  /** `weekday` is 1 for Monday. */
  report: { weekday: number; hour: number };
  /** How the stack signs in to Google Cloud with no key. */
  federation: Federation | null;
  /** Where people reach the dashboard. A host fills in its own address where the file gives none. */
  publicUrl: string | null;
  /** An address, or the variable that holds a secret one. */
  heartbeat: { url: string } | { variable: string } | null;
  alarmEmail: string | null;
  /** Names the stack, and its secrets in SSM. */
  stackName: string;
  fingerprint: string;
}

/** Stands in for a channel where the config names none, and alerts go to the terminal. */
export const NO_CHANNEL = 'terminal';

export type ScopeKind = 'target' | 'project' | 'account' | 'model' | 'endpoint';
/** What one incident covers. */
export type Scope = `${ScopeKind}:${string}`;

/** The model, and on Vertex AI where it is served. */
export function servedName({ model, location }: Pick<Target, 'model' | 'location'>): string {
  return location ? `${model}@${location}` : model;
}

export function scopeOf(target: Target, kind: ScopeKind): Scope {
  switch (kind) {
    case 'target':
      return `target:${target.id}`;
    case 'project':
      return `project:${target.project}`;
    case 'account':
      return target.billingAccount === null ? scopeOf(target, 'project') : `account:${target.billingAccount}`;
    case 'model':
      return `model:${servedName(target)} ${target.baseUrl}`;
    case 'endpoint':
      return `endpoint:${target.baseUrl}`;
  }
}

export function kindOf(scope: Scope): ScopeKind {
  return scope.slice(0, scope.indexOf(':')) as ScopeKind;
}

/** A project's fault is about all its models; an overload only about the targets that met it. */
export function coversAll(scope: Scope): boolean {
  return kindOf(scope) === 'project' || kindOf(scope) === 'account';
}

/** The target, project, account, model or address that a scope is named for. */
export function nameOf(scope: Scope): string {
  const name = scope.slice(scope.indexOf(':') + 1);
  return kindOf(scope) === 'model' ? name.slice(0, name.indexOf(' ')) : name;
}

export function projectOf(targetId: string): string {
  return targetId.slice(0, targetId.indexOf('/'));
}

export function fallbackIdOf({ id, project, model, fallback }: Target): string | null {
  return fallback === null ? null : `${project}/${fallback}${id.slice(`${project}/${model}`.length)}`;
}

/** Where a failing target's traffic could go: its other locations, and its fallback model. */
export function alternativesOf(target: Target): string[] {
  return [...target.otherLocations, fallbackIdOf(target) ?? []].flat();
}

const HEADER_VARIABLE = /\$\{(\w+)\}/g;

export function headerVariables({ headers }: Pick<Target, 'headers'>): string[] {
  return Object.values(headers).flatMap((value) => [...value.matchAll(HEADER_VARIABLE)].map(([, name = '']) => name));
}

export function filledHeaders(
  { headers }: Pick<Target, 'headers'>,
  values: Map<string, string>,
): Record<string, string> {
  const fill = (value: string): string => value.replace(HEADER_VARIABLE, (_, name: string) => values.get(name) ?? '');
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, fill(value)]));
}

/** The variable that holds the heartbeat's address, if one does. */
export function heartbeatSecret({ heartbeat }: Config): string[] {
  return heartbeat && 'variable' in heartbeat ? [heartbeat.variable] : [];
}

export const READ_TOKEN = 'QUOTA_CANARY_READ_TOKEN';
export const KEY_PREFIX = 'GEMINI_API_KEY';

export function variableFor(prefix: string, project: string): string {
  return `${prefix}_${project.toUpperCase().replace(/[^A-Z0-9]/g, '_')}`;
}

export function tokenName(project: string): string {
  return variableFor('QUOTA_CANARY_TOKEN', project);
}

export function servedAt(config: Config, url: string | undefined): Config {
  return { ...config, publicUrl: config.publicUrl ?? url ?? null };
}

/** The config, indexed as each index is first needed. */
export class Fleet {
  readonly config: Config;
  readonly #indexes = new Map<ScopeKind, Map<Scope, Target[]>>();

  constructor(config: Config) {
    this.config = config;
  }

  get targets(): Target[] {
    return this.config.targets;
  }

  target(id: string): Target | undefined {
    return this.within(`target:${id}`)[0];
  }

  /** The targets among `ids` that are still configured. */
  known(ids: string[]): Target[] {
    return ids.flatMap((id) => this.target(id) ?? []);
  }

  within(scope: Scope): Target[] {
    const kind = kindOf(scope);
    const index = this.#indexes.get(kind) ?? groupBy(this.targets, (target) => scopeOf(target, kind));
    this.#indexes.set(kind, index);
    return index.get(scope) ?? [];
  }
}

/** Every scope that an incident of this target could have. */
export function scopesOf(target: Target): Scope[] {
  const kinds: ScopeKind[] = ['target', 'project', 'account', 'model', 'endpoint'];
  return unique(kinds.map((kind) => scopeOf(target, kind)));
}

/** What is still known of a target that has left the config. */
export function formerTarget(fleet: Fleet, id: string): Target {
  const project = projectOf(id);
  const [sibling] = fleet.within(`project:${project}`);
  const limits = {
    rpd: 'unknown',
    rpm: null,
    tpm: null,
    inputTokens: null,
    fallback: null,
    probe: false,
    cloudProject: null,
  } as const;
  const channel = sibling?.channel ?? fleet.config.channel;
  return {
    ...(sibling ?? (fleet.targets[0] as Target)),
    ...limits,
    id,
    project,
    model: id.slice(project.length + 1),
    channel,
  };
}
