import { HOUR } from '../../functions/common/time.ts';
import type { Cause, Outcome } from '../../functions/detection/causes.ts';
import type { Scenario } from './scenario.ts';
import { World, type WorldEvent } from './world.ts';

export type Moment = { at: number } & (
  | { type: 'probe'; targets: string[]; cause: Outcome }
  | { type: 'alert' | 'update'; targets: string[]; cause: Cause; recoveryAt: number | null }
  | { type: 'resolved'; targets: string[] }
  | { type: 'warning'; targets: string[]; runsOutAt: number | null }
  | { type: 'report'; report: object }
  | { type: 'unconfirmed'; targets: string[]; cause: Cause }
);

function momentOf(event: WorldEvent): Moment | undefined {
  const { at } = event;
  switch (event.event) {
    case 'probe':
      return { at, type: 'probe', targets: [event.target], cause: event.cause };
    case 'unconfirmed':
      return { at, type: 'unconfirmed', targets: [event.target], cause: event.cause };
    case 'alert':
    case 'update':
      return { at, type: event.event, targets: event.targets, cause: event.cause, recoveryAt: event.recoveryAt };
    case 'resolved':
      return { at, type: 'resolved', targets: event.targets };
    case 'warning':
      return { at, type: 'warning', targets: event.targets, runsOutAt: event.runsOutAt };
    case 'report':
      return { at, type: 'report', report: event.report };
    default:
      return undefined;
  }
}

/** Plays a scenario through the real jobs, and gives what happened in time order. */
export async function simulate(scenario: Scenario, world = new World(scenario)): Promise<Moment[]> {
  const moments: Moment[] = [];
  world.onEvent = (event) => {
    const moment = momentOf(event);
    if (moment) moments.push(moment);
  };
  await world.clock.runUntil(scenario.start + scenario.hours * HOUR - 1);
  return moments;
}
