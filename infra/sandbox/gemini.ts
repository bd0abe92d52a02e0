import { dig, parseJson } from '../../functions/common/json.ts';
import { isSeenByMetadataCheck, type Outcome } from '../../functions/detection/causes.ts';
import type { Fleet, Target } from '../../functions/targets/fleet.ts';
import type { Fault, FaultInjector } from './fault-injector.ts';
import { refusalFor, successFor } from './gemini-replies.ts';
import { GOOGLE_TOKEN } from './google-cloud.ts';
import type { QuotaMeter } from './quota-meter.ts';
import type { StandIn } from './stand-in.ts';

/** A request that could spend quota, and the cause that its reply shows. */
export interface Spent {
  at: number;
  target: string;
  cause: Outcome;
}

const KEY_PREFIX = 'sandbox-key-';

/** Quota belongs to a project, which the stand-in knows by its key. */
export function sandboxKey(project: string): string {
  return KEY_PREFIX + encodeURIComponent(project);
}

/** `models.get` answers 200 through every fault but these. */
function stopsMetadataChecks({ cause }: Fault): boolean {
  return isSeenByMetadataCheck(cause) || cause === 'unreachable';
}

function noReply(): Error {
  return new TypeError('fetch failed', { cause: { code: 'ECONNRESET' } });
}

/** The targets that a request may be for: those of its key's project, or with a token, of the Cloud project in its path. */
function opened(fleet: Fleet, key: string, path: string): Target[] {
  const [, cloudProject, location] = /\/projects\/([^/]+)\/locations\/([^/]+)\//.exec(path) ?? [];
  const own = key.startsWith(KEY_PREFIX)
    ? fleet.within(`project:${decodeURIComponent(key.slice(KEY_PREFIX.length))}`)
    : [];
  const all = key.startsWith(GOOGLE_TOKEN) ? fleet.targets.filter(({ provider }) => provider === 'vertex') : own;
  return location ? all.filter((target) => target.cloudProject === cloudProject && target.location === location) : all;
}

/** The Developer API and Vertex AI. */
export function geminiStandIn(
  fleet: Fleet,
  injector: FaultInjector,
  now: () => number,
  onSpent: (spent: Spent) => void,
  meters = new Map<string, QuotaMeter>(),
): StandIn {
  let served = 0;
  return (url, { method, headers, body }) => {
    const at = now();
    const key = headers['x-goog-api-key'] ?? headers.authorization?.replace('Bearer ', '') ?? '';
    const [path = ''] = url.split('?');
    const model =
      /\/models\/(.+?)(?::(?:[a-z]+Content|countTokens|predict))?$/i.exec(path)?.[1] ??
      String(dig(parseJson(body), 'model'));
    const own = opened(fleet, key, path);
    const target = own.find((one) => model === one.model || (one.location && model === `google/${one.model}`));
    const provider = path.includes('/publishers/') ? 'vertex' : 'developerApi';
    const subject = target ?? ({ model, provider, rpd: 'unknown', rpm: null, tpm: null } as const);
    if (own.length === 0)
      return refusalFor({ cause: key.startsWith(GOOGLE_TOKEN) ? 'permission' : 'auth' }, subject, key, at);
    if (path.endsWith('/models') || (method === 'GET' && provider === 'vertex')) {
      if (own.every((one) => injector.faultAt(one, at, ({ cause, model: only }) => cause === 'unreachable' && !only)))
        throw noReply();
      const models = own.map(({ model: name, api }) => ({
        name: `models/${name}`,
        supportedGenerationMethods: [api === 'embed' ? 'embedContent' : 'generateContent'],
      }));
      return { status: 200, body: { models } };
    }
    if (!target) return refusalFor({ cause: 'model_not_found' }, subject, key, at);
    const isMetadataCheck = method === 'GET' || path.endsWith(':countTokens');
    const meter = meters.get(target.id);
    const injected = isMetadataCheck ? injector.faultAt(target, at, stopsMetadataChecks) : injector.meet(target, at);
    const met = meter && !isMetadataCheck ? meter.probe(at, injected) : injected;
    const refusal = met && refusalFor(met, { ...target, ...meter?.limits }, key, at);
    const isUnnamed = met?.bare && refusal?.status === 429 && target.provider !== 'vertex';
    if (!isMetadataCheck) onSpent({ at, target: target.id, cause: isUnnamed ? 'unknown_429' : (met?.cause ?? 'ok') });
    if (met?.cause === 'unreachable') throw noReply();
    const details = method === 'GET' ? { name: `models/${model}` } : { totalTokens: 1 };
    return refusal ?? { status: 200, body: isMetadataCheck ? details : successFor(path, model, ++served) };
  };
}
