import type { Period } from '../common/time.ts';
import type { Outcome } from '../detection/causes.ts';
import type { ProviderName } from '../targets/fleet.ts';
import type { AdvisedFault } from './advice.ts';
import { developerApi } from './developer-api/index.ts';
import type { Reply, Verdict } from './replies/classify.ts';
import type { Endpoint, HttpRequest } from './request.ts';
import type { Hinted, Resets } from './resets.ts';
import { vertex } from './vertex/index.ts';

/** All that differs between the ways of reaching Gemini. */
export interface Provider {
  /** Can start a sentence. */
  name: string;
  /** The smallest valid request that counts against the model's quota. */
  probeRequest(endpoint: Endpoint): HttpRequest;
  /** A request that tests the key and the model's name, and spends no quota. */
  metadataRequest(endpoint: Endpoint): HttpRequest;
  /** A request to the same address that involves no model, and spends no quota. */
  reachabilityRequest(endpoint: Endpoint): HttpRequest;
  readReply(reply: Reply, now: number): Verdict;
  quotaDay(at: number): Period;
  /** What people call the start of a quota day. */
  resetName: string;
  /** When the daily quota that gave this refusal may come back. */
  firstResets(refusal: Hinted): Resets;
  resetsAfter(resets: Resets, refusal: Hinted): Resets;
  /** The next time at which quotas are known to have come back although nothing announced it. */
  unannouncedReset(after: number): number;
  /** When a refusal should clear, judged by that reply alone; `null` where waiting promises nothing. */
  expectedRecovery(refusal: Hinted & { cause: Outcome }): number | null;
  /** What to do, most useful first, with links. */
  advice(fault: AdvisedFault): string[];
}

const PROVIDERS: Record<ProviderName, Provider> = { developerApi, vertex };

/** Of a target, or of a reply. */
export function providerOf({ provider }: { provider: ProviderName }): Provider {
  return PROVIDERS[provider];
}
