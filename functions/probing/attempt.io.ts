import { iso, SECOND } from '../common/time.ts';
import { type Evidence, isFailure, isStatedDaily } from '../detection/observation.ts';
import { type Context, keyOf } from '../jobs/runtime.ts';
import { retirementMessage } from '../notifications/messages/notices.ts';
import { announce } from '../notifications/post.io.ts';
import { metadataRequest, probeRequest } from '../providers/developer-api/requests.ts';
import { plainVerdict } from '../providers/replies/classify.ts';
import type { Item } from '../store/collection.ts';
import type { Target } from '../targets/fleet.ts';
import { withStatedLimits } from '../targets/limits.ts';
import { inContext, type TargetState, withFreeCheck, withMissingKey, withProbe } from '../targets/state.ts';
import { charge, refund } from './budget.ts';
import type { Step } from './schedule.ts';
import { type Exchange, modelFacts, send, TIMEOUT_MS } from './send.io.ts';
import { plannedWrite } from './settle.io.ts';

const SENDING_LEASE_MS = TIMEOUT_MS + 5 * SECOND;

export function recordId({ at, source }: Pick<Evidence, 'at' | 'source'>): string {
  return `${iso(at)} ${source}`;
}

async function keepRecord(
  context: Context,
  evidence: Evidence,
  answer: Exchange,
  modelVersion: string | null,
): Promise<void> {
  const { target, cause, status, source } = evidence;
  // A free check that passes shows nothing about health.
  if (source === 'free' && cause === 'ok') return;
  if (isFailure(evidence)) context.log({ event: 'refusal', target, cause: evidence.cause, status });
  const { latencyMs, requestId, error } = answer;
  await context.store
    .probes(target)
    .create(recordId(evidence), { value: { ...evidence, latencyMs, requestId, error, modelVersion } });
}

async function announceRetirement(context: Context, target: Target, retiresAt: number): Promise<void> {
  if (target.notify === 'report') return;
  const message = retirementMessage(target.model, retiresAt, context.fleet.config.timezone);
  const told = { event: 'notice' as const, targets: [target.id], text: message.text };
  await announce(context, `retirement ${target.model} ${retiresAt}`, target.channel, message, told);
}

/**
 * Charges for one request, sends it, and records the outcome. `lost` means that a rival changed the target first and
 * nothing was sent; `refused`, that the ledger allows no request now.
 */
export async function attempt(
  context: Context,
  target: Target,
  item: Item<TargetState>,
  step: Step,
): Promise<'sent' | 'lost' | 'refused' | 'no_key'> {
  const key = await keyOf(context, target);
  const at = context.now();
  const write = (state: TargetState): ReturnType<typeof plannedWrite> => plannedWrite(target, state, context.now());
  if (key === undefined) {
    const verdict = plainVerdict(
      'auth',
      `The monitor has no key for this project: ${target.keyNames.join(' or ')} is not set.`,
    );
    await item.change((state) =>
      write(withMissingKey(state, { ...verdict, target: target.id, at, source: 'free', status: null })),
    );
    return 'no_key';
  }
  const before = item.value;
  const limited = withStatedLimits(target, before.stated, at);
  const charged = step.kind === 'probe' ? charge(limited, before.ledger, step.allowance, at) : before.ledger;
  if (!charged) return 'refused';
  const sending = { ...before, ledger: charged, sendingUntil: at + SENDING_LEASE_MS };
  // The row stays due, so that a tick comes back to it if this job dies.
  if (!(await item.tryWrite({ value: sending, dueAt: item.due?.at ?? at }))) return 'lost';

  const answer = await send(context, step.kind === 'probe' ? probeRequest(target) : metadataRequest(target), key);
  const { version, retiresAt } = modelFacts(answer, key);
  const asked = step.kind === 'probe' && step.asked;
  const evidence = inContext(before, {
    ...answer.verdict,
    target: target.id,
    at,
    source: step.kind,
    status: answer.status,
    ...(asked && { asked }),
  });
  const withAnswer = (state: TargetState): TargetState => {
    if (step.kind === 'free') return withFreeCheck(state, evidence, answer.inGooglesWords);
    // That quota is gone already, so the refusal cost nothing.
    const ledger = isStatedDaily(evidence) ? refund(state.ledger, before.ledger, charged) : state.ledger;
    return withProbe(
      { ...state, ledger },
      { target, limited, zone: context.fleet.config.timezone },
      evidence,
      answer.latencyMs,
    );
  };
  await Promise.all([item.change((state) => write(withAnswer(state))), keepRecord(context, evidence, answer, version)]);
  if (retiresAt !== null && retiresAt !== before.retiresAt) {
    await announceRetirement(context, target, retiresAt);
    await item.change((state) => ({ value: { ...state, retiresAt } }));
  }
  return 'sent';
}
