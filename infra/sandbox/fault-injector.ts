import { MINUTE, secondOfMinute, startOfMinute } from '../../functions/common/time.ts';
import type { Cause } from '../../functions/detection/causes.ts';
import type { Target } from '../../functions/targets/fleet.ts';
import { seededRandom } from './random.ts';

/** What requests meet for a while. With no `project`, `model` or `location`, it hits them all. */
export interface Fault {
  cause: Cause;
  from: number;
  until: number;
  project?: string | undefined;
  model?: string | undefined;
  location?: string | undefined;
  share?: number | undefined;
  /** Requests before this second of each minute still pass. */
  fullAt?: number | undefined;
  /** The fault is on only for the first `forMinutes` of every `everyMinutes`, counted from `from`. */
  everyMinutes?: number | undefined;
  forMinutes?: number | undefined;
  /** The 429 has no details and no hint. */
  bare?: boolean | undefined;
  hintAt?: number | undefined;
}

export interface Noise {
  /** The chance that any one request gets a lone 503. */
  overloaded: number;
  /** The chance that a target's minute is full from second 30 on. */
  rpm: number;
}

export type Met = Pick<Fault, 'cause' | 'bare' | 'hintAt'>;
type Named = Pick<Target, 'project' | 'model'> & Partial<Pick<Target, 'location'>>;

const NOISE_FULL_AT = 30;

export function hits(
  fault: Pick<Fault, 'project' | 'model' | 'location'>,
  { project, model, location }: Named,
): boolean {
  return (
    (fault.location ?? location) === location &&
    (fault.project ?? project) === project &&
    (fault.model ?? model) === model
  );
}

function isOn({ from, until, everyMinutes, forMinutes }: Fault, at: number): boolean {
  if (at < from || at >= until) return false;
  return !everyMinutes || (at - from) % (everyMinutes * MINUTE) < (forMinutes ?? 0) * MINUTE;
}

/** Decides what each request meets. The monitor never sees this, only the replies. */
export class FaultInjector {
  readonly faults: Fault[];
  readonly #noise: Noise;
  readonly #random: () => number;
  readonly #minutes = new Map<string, { start: number; full: boolean }>();

  constructor(faults: Fault[], noise: Noise, seed: number) {
    this.faults = faults;
    this.#noise = noise;
    this.#random = seededRandom(seed);
  }

  faultAt(target: Named, at: number, among: (fault: Fault) => boolean = () => true): Fault | undefined {
    const meets = (fault: Fault): boolean => isOn(fault, at) && hits(fault, target) && among(fault);
    return this.faults.find(
      (fault) => meets(fault) && secondOfMinute(at) >= (fault.fullAt ?? 0) && this.#random() < (fault.share ?? 1),
    );
  }

  meet(target: Named, at: number): Met | undefined {
    if (this.#random() < this.#noise.overloaded) return { cause: 'overloaded' };
    return this.faultAt(target, at) ?? (this.#isMinuteFull(target, at) ? { cause: 'rpm' } : undefined);
  }

  #isMinuteFull({ project, model, location }: Named, at: number): boolean {
    const id = `${project}/${model}@${location}`;
    let minute = this.#minutes.get(id);
    if (minute?.start !== startOfMinute(at)) {
      minute = { start: startOfMinute(at), full: this.#random() < this.#noise.rpm };
      this.#minutes.set(id, minute);
    }
    return minute.full && secondOfMinute(at) >= NOISE_FULL_AT;
  }
}
