import { dig } from '../common/json.ts';
import { MINUTE, SECOND } from '../common/time.ts';
import { CAUSES, type Cause, familyOf } from '../detection/causes.ts';
import type { Verdict } from '../providers/replies/classify.ts';
import { sleep } from './clock.ts';
import type { Monitor } from './monitor.ts';

/** The gate kept a call from being sent, so it is safe to make again. */
export class GateError extends Error {
  override readonly name = 'GateError';
  /** `ramping` means that the call's turn would have come after `maxWaitMs`. */
  readonly state: 'paused' | 'ramping';
  override readonly cause: Cause;
  /** `null` where waiting promises nothing, as with an empty balance. */
  readonly retryAt: Date | null;

  constructor(model: string, state: GateError['state'], cause: Cause, retryAt: number | null) {
    super(
      `Calls to ${model} are ${state} (${cause})${retryAt === null ? '' : `; try again at ${new Date(retryAt).toISOString()}`}.`,
    );
    this.state = state;
    this.cause = cause;
    this.retryAt = retryAt === null ? null : new Date(retryAt);
  }
}

interface Restriction {
  state: GateError['state'];
  cause: Cause;
  retryAt: number | null;
  /** Infinite where nothing may pass. */
  gapMs: number;
  learntAt: number;
}

/** The client's own pause at a daily limit, which the monitor needs up to a poll to follow. */
interface OwnPause {
  cause: Cause;
  since: number;
  /** When one request may go, to learn whether the limit has cleared. */
  tryAt: number;
}

export const POLL_MS = 30 * SECOND;
/** A process that was frozen between calls, as on Lambda, must not act on what it knew before. */
const TRUSTED_MS = 3 * POLL_MS;

function readRestriction(answer: unknown, now: number): Restriction | undefined {
  const [state, rate] = [dig(answer, 'state'), dig(answer, 'clientRpm')];
  const cause = CAUSES.find((known) => known === dig(answer, 'cause'));
  if ((state !== 'paused' && state !== 'ramping') || !cause) return undefined;
  const unpaced = state === 'paused' ? Number.POSITIVE_INFINITY : 0;
  const gapMs = typeof rate === 'number' && rate > 0 ? MINUTE / rate : unpaced;
  return { state, cause, retryAt: Date.parse(String(dig(answer, 'retryAt'))) || null, gapMs, learntAt: now };
}

/** An open gate, or a ramp for something else, may only mean that the monitor has not heard of the limit yet. */
function coversDailyLimit(restriction: Restriction | undefined): boolean {
  return restriction !== undefined && familyOf(restriction.cause) === 'daily';
}

/** One model's gate as last seen. Without an answer from the monitor, only a daily limit that a call met closes it. */
export class Gate {
  readonly #monitor: Monitor;
  readonly #model: string;
  #restriction: Restriction | undefined;
  #ownPause: OwnPause | undefined;
  #polledAt = Number.NEGATIVE_INFINITY;
  /** The part of a request that this client has earned, as of `#earnedAt`. */
  #earned = 0;
  #earnedAt = 0;
  #waiting: object[] = [];
  /** Until when this client is taken to have calls to make. An idle one stops asking, and so gives up its share. */
  #busyUntil = 0;

  constructor(monitor: Monitor, model: string) {
    this.#monitor = monitor;
    this.#model = model;
  }

  /** Never waits for the monitor: a poll that is due runs in the background. */
  isOpen(): boolean {
    const now = this.#monitor.clock.now();
    this.#busyUntil = Math.max(this.#busyUntil, now + POLL_MS);
    this.#pollIfDue();
    if (this.#restriction && now - this.#restriction.learntAt > TRUSTED_MS) this.#restriction = undefined;
    return this.#restriction === undefined && this.#ownPause === undefined;
  }

  noteRefusal({ cause, basis }: Verdict): void {
    if (cause === 'ok' || familyOf(cause) !== 'daily' || basis !== 'stated') return;
    const now = this.#monitor.clock.now();
    this.#ownPause ??= { cause, since: now, tryAt: now + MINUTE };
  }

  /** A request that was already under way when the limit was met says nothing about it. */
  noteSuccess(sentAt: number): void {
    if (this.#ownPause && sentAt > this.#ownPause.since) this.#ownPause = undefined;
  }

  #pollIfDue(): void {
    const now = this.#monitor.clock.now();
    if (now - this.#polledAt >= POLL_MS && now <= this.#busyUntil) void this.#poll(now);
  }

  async #poll(startedAt: number): Promise<void> {
    const { project, clientId, clock, call } = this.#monitor;
    this.#polledAt = startedAt;
    const [inProject, model, client] = [project, this.#model, clientId].map(encodeURIComponent);
    const next = readRestriction(await call(`/v1/gate/${inProject}/${model}?client=${client}`), clock.now());
    this.#earn();
    // Clients that all start from nothing would all send at once.
    if (!this.#restriction) this.#earned = clock.random();
    this.#restriction = next;
    if (this.#ownPause && startedAt > this.#ownPause.since && coversDailyLimit(next)) this.#ownPause = undefined;
    // Polling on while held back means that the first call after a pause already follows the ramp.
    if (next) clock.timer(startedAt + POLL_MS + 1 - clock.now(), () => this.#pollIfDue(), true);
  }

  #earn(): void {
    const now = this.#monitor.clock.now();
    const gapMs = this.#restriction?.gapMs ?? 0;
    // A timer that fires a little late must not lose what was earned meanwhile.
    const most = 1 + Math.min(1, 100 / gapMs);
    this.#earned =
      gapMs === 0 ? 1 : Math.min(Math.max(most, 100 / gapMs), this.#earned + (now - this.#earnedAt) / gapMs);
    this.#earnedAt = now;
  }

  /** Throws rather than wait through a long pause or past `deadline`. */
  async admit(deadline: number, signal: AbortSignal | undefined): Promise<void> {
    // The monitor's pause knows the time of the reset, so it speaks first.
    if (this.#restriction?.state !== 'paused') this.#refuseUntilTry();
    await this.#takeTurn(deadline, signal);
    // The limit may have been met while this call waited.
    this.#refuseUntilTry();
    if (this.#ownPause) this.#ownPause.tryAt = this.#monitor.clock.now() + MINUTE;
  }

  #refuseUntilTry(): void {
    const pause = this.#ownPause;
    if (!pause || this.#monitor.clock.now() >= pause.tryAt) return;
    throw new GateError(this.#model, 'paused', pause.cause, pause.tryAt);
  }

  /** Waits for this client's share of the monitor's rate, first come first served. */
  async #takeTurn(deadline: number, signal: AbortSignal | undefined): Promise<void> {
    const { clock } = this.#monitor;
    const ticket = {};
    this.#waiting.push(ticket);
    try {
      while (!this.isOpen() && this.#restriction && this.#restriction.gapMs > 0) {
        const { state, cause, retryAt, gapMs } = this.#restriction;
        this.#earn();
        const now = clock.now();
        const owed = this.#waiting.indexOf(ticket) + 1 - this.#earned;
        if (owed <= 1e-9 && gapMs !== Number.POSITIVE_INFINITY) {
          this.#earned -= 1;
          return;
        }
        const turnAt = gapMs === Number.POSITIVE_INFINITY ? gapMs : now + owed * gapMs;
        // A per-minute limit's pause is over within a poll or two.
        const isBrief = state === 'ramping' || familyOf(cause) === 'minute';
        if (!isBrief || now >= deadline) {
          const comeBackAt = state === 'paused' ? retryAt : Math.ceil(turnAt);
          this.#busyUntil = (comeBackAt ?? now) + TRUSTED_MS;
          throw new GateError(this.#model, state, cause, comeBackAt);
        }
        const nextAnswerAt = Math.max(now + SECOND, this.#polledAt + POLL_MS + SECOND);
        // A turn that is only a rounding error away would otherwise be waited for in no time, again and again.
        await sleep(clock, Math.max(1, Math.min(turnAt, deadline, nextAnswerAt) - now), signal);
      }
    } finally {
      this.#waiting.splice(this.#waiting.indexOf(ticket), 1);
    }
  }
}
