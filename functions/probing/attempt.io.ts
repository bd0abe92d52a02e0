import { iso, SECOND } from '../common/time.ts';
import { isSuspected } from '../detection/history.ts';
import { isRefusal, type Sample } from '../detection/observation.ts';
import type { Context } from '../jobs/runtime.ts';
import { retirementMessage } from '../notifications/messages/notices.ts';
import { announce } from '../notifications/post.io.ts';
import { inContext } from '../targets/record.ts';
import type { TargetRow } from '../targets/row.io.ts';
import { affords, charge, refund } from './budget.ts';
import { credentialOf } from './credential.io.ts';
import type { ProbeRequest } from './follow-up.ts';
import { isRefunded, withMetadataCheck, withMissingKey, withProbe } from './outcome.ts';
import { type Exchange, LONGEST_SEND_MS, modelFacts, sendTo } from './send.io.ts';

const SENDING_LEASE_MS = LONGEST_SEND_MS + 5 * SECOND;

export function recordId({ at, source }: Pick<Sample, 'at' | 'source'>): string {
  return `${iso(at)} ${source}`;
}

async function keepRecord(
  context: Context,
  sample: Sample,
  exchange: Exchange,
  modelVersion: string | null,
): Promise<void> {
  const { target, cause, status, source } = sample;
  // A metadata check that passes shows nothing about health.
  if (source === 'metadataCheck' && cause === 'ok') return;
  if (cause !== 'ok') context.log({ event: 'refusal', target, cause, status });
  const { latencyMs, requestId, error } = exchange;
  await context.store
    .probes(target)
    .create(recordId(sample), { value: { ...sample, latencyMs, requestId, error, modelVersion } });
}

async function announceRetirement(context: Context, row: TargetRow, retiresAt: number): Promise<void> {
  const { id, model, channel, notify } = row.target;
  const message = retirementMessage(model, retiresAt, context.fleet.config.timezone);
  if (notify !== 'report')
    await announce(context, `retirement ${model} ${retiresAt}`, channel, message, {
      event: 'notice',
      targets: [id],
      text: message.text,
    });
  await row.change(({ state }) => ({ ...state, retiresAt }));
}

/** Charges for one request, sends it, and records the outcome. `busy` means that a rival or the ledger kept it back. */
export async function attempt(
  context: Context,
  row: TargetRow,
  { source, allowance }: Pick<ProbeRequest, 'source' | 'allowance'>,
): Promise<'sent' | 'busy' | 'no_key'> {
  const { target, state: before, item } = row;
  const credential = await credentialOf(context, target);
  const at = context.now();
  const { targets, timezone: zone } = context.fleet.config;
  const origin = { target: target.id, at };
  if ('unsent' in credential) {
    const sample: Sample = { ...credential.unsent, ...origin, source: 'metadataCheck', status: null };
    await row.change((current) =>
      withMissingKey(current, sample, { fleetSize: targets.length, incidentIsOpen: false, now: at }),
    );
    return 'no_key';
  }
  const charged = source === 'probe' ? charge(target, before.ledger, allowance, at) : before.ledger;
  const sending = charged && { ...before, ledger: charged, sendingUntil: at + SENDING_LEASE_MS };
  // The row stays due, so that a tick comes back to it if this job dies.
  if (!sending || !(await item.tryWrite({ value: sending, dueAt: item.due?.at ?? at }))) return 'busy';

  const exchange = await sendTo(context, target, source, credential);
  const { version, retiresAt } = modelFacts(exchange, credential);
  const read: Sample = Object.assign({}, exchange.verdict, origin, { source, status: exchange.status });
  const refusal = isRefusal(read) ? inContext(before, read) : null;
  const sample = refusal ?? read;
  const known = {
    ...exchange,
    zone,
    fleetSize: targets.length,
    incidentIsOpen: await row.isIncidentOpen(refusal),
    now: context.now(),
  };
  await Promise.all([
    row.change(({ state }) => {
      if (source === 'metadataCheck') return withMetadataCheck({ target, state }, sample, known);
      const ledger = isRefunded(sample) ? refund(target, state.ledger, before.ledger, sending.ledger) : state.ledger;
      const servedAs = version === target.model ? undefined : (version ?? state.servedAs);
      return withProbe({ target, state: { ...state, ledger, servedAs } }, sample, known);
    }),
    keepRecord(context, sample, exchange, version),
  ]);
  const isStranded = source === 'probe' && !affords(target, row.state.ledger, 'finish', at);
  if (
    refusal &&
    isStranded &&
    row.state.detector.histories.some((history) => isSuspected(history) && history.failures.until === at)
  )
    context.log({ event: 'unconfirmed', target: target.id, cause: refusal.cause });
  if (retiresAt !== null && retiresAt !== before.retiresAt) await announceRetirement(context, row, retiresAt);
  return 'sent';
}
