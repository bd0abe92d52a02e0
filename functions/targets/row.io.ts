import { iso } from '../common/time.ts';
import type { Observation } from '../detection/observation.ts';
import { type Refusal, scopeFor } from '../detection/observation.ts';
import { requestReview } from '../incidents/request-review.io.ts';
import { type Context, followUp, type Reader } from '../jobs/runtime.ts';
import { nextRequest } from '../probing/schedule.ts';
import type { Item } from '../store/collection.ts';
import type { Target } from './fleet.ts';
import type { KnownLimits } from './limits.ts';
import { type ResolvedTarget, resolveTarget } from './limits.ts';
import { inContext, withObservation } from './record.ts';
import { emptyTargetState, type TargetState, type WatchedTarget } from './state.ts';

function watched(configured: Target, state: TargetState, now: number): WatchedTarget {
  return { target: resolveTarget(configured, state, now), state };
}

export async function readTarget({ store, now }: Reader, target: Target): Promise<WatchedTarget> {
  return watched(target, await store.targets.read(target.id), now());
}

export async function readTargets(reader: Reader, targets: Target[]): Promise<WatchedTarget[]> {
  const states = await reader.store.targets.readMany(
    targets.map(({ id }) => id),
    reader.fleet.targets.length,
  );
  const now = reader.now();
  return targets.map((target) => watched(target, states.get(target.id) ?? emptyTargetState(now), now));
}

/** One target's row, for the jobs that change it. */
export class TargetRow implements WatchedTarget {
  readonly item: Item<TargetState>;
  readonly #context: Context;
  readonly #configured: Target;
  #resolved: (KnownLimits & { target: ResolvedTarget }) | undefined;

  constructor(context: Context, configured: Target, item: Item<TargetState>) {
    this.item = item;
    this.#context = context;
    this.#configured = configured;
  }

  static async open(context: Context, configured: Target): Promise<TargetRow> {
    return new TargetRow(context, configured, await context.store.targets.open(configured.id));
  }

  get state(): TargetState {
    return this.item.value;
  }

  get target(): ResolvedTarget {
    return this.#watching(this.state).target;
  }

  #watching(state: TargetState): WatchedTarget {
    const { stated, google } = state;
    if (this.#resolved?.stated !== stated || this.#resolved.google !== google)
      this.#resolved = { stated, google, target: resolveTarget(this.#configured, state, this.#context.now()) };
    return { target: this.#resolved.target, state };
  }

  #dueAt(state: TargetState): number {
    const now = this.#context.now();
    // A row with something to pass on stays due, so that a crash before that loses nothing.
    if (state.toReview.length > 0 || state.finished) return now;
    return Math.max(state.sendingUntil, nextRequest(this.#watching(state), now).at);
  }

  /** Stores a new state, and in the same write when the next request is due. */
  async change(decide: (current: WatchedTarget) => TargetState | undefined): Promise<void> {
    await this.item.change(() => {
      const value = decide(this);
      return value && { value, dueAt: this.#dueAt(value) };
    });
  }

  async isIncidentOpen(refusal: Refusal | null): Promise<boolean> {
    return (
      refusal !== null && (await this.#context.store.reviews.read(scopeFor(this.#configured, refusal))).incidentIsOpen
    );
  }

  /** Takes in what a source other than the monitor's own requests has seen. */
  async observe(observations: Observation[]): Promise<void> {
    if (observations.length === 0) return;
    const { fleet, now } = this.#context;
    const incidentIsOpen = await this.isIncidentOpen(observations.findLast(({ refusal }) => refusal)?.refusal ?? null);
    const circumstances = { fleetSize: fleet.targets.length, noFollowUpBudget: false, incidentIsOpen, now: now() };
    const queuedFor = this.item.due?.at;
    await this.change(({ target, state: before }) => {
      const after = observations.reduce(
        (state, { refusal, ...counts }) =>
          withObservation(
            { target, state },
            { ...counts, refusal: refusal && inContext(state, refusal) },
            circumstances,
          ),
        before,
      );
      return after === before ? undefined : after;
    });
    await this.passOn();
    if (this.item.due?.at !== queuedFor) await this.queueNextRequest();
  }

  /** Passes on what the row holds for others: news for its scopes, and a finished week. */
  async passOn(): Promise<void> {
    const context = this.#context;
    for (let { state } = this; state.toReview.length > 0 || state.finished; { state } = this) {
      const { id } = this.#configured;
      for (const scope of state.toReview) await requestReview(context, scope);
      if (state.finished)
        await context.store.tallies.create(`${iso(state.finished.week.from)} ${id}`, {
          value: { target: id, tally: state.finished },
        });
      const value = { ...state, toReview: [], finished: null };
      await this.item.tryWrite({ value, dueAt: this.#dueAt(value) });
    }
  }

  /** Plans afresh, as after a change of config. */
  async replan(): Promise<void> {
    await this.change(({ state }) => {
      const [planned, due] = [this.#dueAt(state), this.item.due?.at ?? Number.POSITIVE_INFINITY];
      const isPlanned = planned === due || Math.max(planned, due) <= this.#context.now();
      return isPlanned && !this.item.isRewound ? undefined : state;
    });
  }

  queueNextRequest(): Promise<void> {
    return followUp(this.#context, { kind: 'probe', target: this.#configured.id }, this.item.due?.at);
  }
}
