import { MINUTE } from '../../functions/common/time.ts';
import { familyOf } from '../../functions/detection/causes.ts';
import { type Fault, hits } from './fault-injector.ts';
import type { Scenario } from './scenario.ts';
import type { Moment } from './simulate.ts';

/** How one of a scenario's faults was handled. */
export interface FaultScore {
  fault: Fault;
  /** From its start to the first word of it; `null` if it was missed. */
  noticeMs: number | null;
  /** From its end to the last recovery message. */
  recoveryMs: number | null;
  /** For each recovery that was announced before it ended, by how much. */
  earlyMs: number[];
  messages: number;
  causeRight: boolean;
  /** Of a daily limit: how far the last expected recovery was from its end. */
  estimateErrorMs: number | null;
}

type Word = Moment & { type: 'alert' | 'update' };

/** An alert this soon after a fault's end is late, and not false. */
const GRACE_MS = 5 * MINUTE;

export function score(scenario: Scenario, moments: Moment[]): { faults: FaultScore[]; falseAlerts: number } {
  const told = moments.filter((moment): moment is Word | (Moment & { type: 'resolved' }) =>
    ['alert', 'update', 'resolved'].includes(moment.type),
  );
  const explained = new Set<Moment>();
  const faults = scenario.faults.map((fault): FaultScore => {
    const ids = new Set(scenario.config.targets.filter((target) => hits(fault, target)).map(({ id }) => id));
    const about = told.filter(({ at, targets }) => at >= fault.from && targets.some((id) => ids.has(id)));
    const words = about.filter((moment): moment is Word => moment.type !== 'resolved');
    // An edit of the message about another fault is no word of this one.
    const isAboutIt = ({ type, cause }: Word): boolean =>
      type === 'alert' || fault.bare === true || cause === fault.cause;
    const first = words.find((word) => word.at < fault.until && isAboutIt(word));
    const recoveries = about.filter(({ type, at }) => type === 'resolved' && first && at >= first.at);
    const last = recoveries.find(({ at }) => at >= fault.until - MINUTE);
    const during = words.filter(({ at }) => at < fault.until + GRACE_MS);
    for (const word of during) explained.add(word);
    const closesAt =
      recoveries.findLast(
        ({ at }) => at < fault.until && !words.some((word) => word.at > at && word.at < fault.until + GRACE_MS),
      )?.at ?? last?.at;
    const lastWord = first && words.findLast(({ at }) => at <= (closesAt ?? fault.until));
    // A 429 that names nothing can be known as short-term, but never as which short-term limit.
    const isAsRightAsCanBe = fault.bare && familyOf(fault.cause) === 'minute' && lastWord?.cause === 'short_term';
    return {
      fault,
      noticeMs: first ? first.at - fault.from : null,
      recoveryMs: closesAt === undefined ? null : Math.max(0, closesAt - fault.until),
      earlyMs: recoveries.flatMap(({ at }) => (at < fault.until ? fault.until - at : [])),
      messages: during.filter(({ type }) => type === 'alert').length,
      causeRight: lastWord?.cause === fault.cause || isAsRightAsCanBe === true,
      estimateErrorMs:
        lastWord && familyOf(fault.cause) === 'daily' ? Math.abs((lastWord.recoveryAt ?? 0) - fault.until) : null,
    };
  });
  return { faults, falseAlerts: told.filter((moment) => moment.type === 'alert' && !explained.has(moment)).length };
}
