import { clamp } from '../common/numbers.ts';
import { HOUR, MINUTE, SECOND, secondOfMinute, startOfMinute } from '../common/time.ts';
import { changeCause, end, lastFailedAt, openIncident } from '../incidents/incident.ts';
import type { Incident, Trail, Watch } from '../incidents/model.ts';
import { RAMP_MS, STEP_MS } from '../incidents/ramp.ts';
import { type Cause, type Family, familyOf, isAboutCaller } from './causes.ts';
import type { Evidence, Failure } from './observation.ts';
import { inferFromPass, isBare } from './unnamed-429.ts';

const FEWEST_PASSES: Record<Family, number> = { minute: 3, daily: 1, spend: 3, person: 1, burst: 5 };
/** A run must be this unlikely at the pass rate that the incident has shown. */
const CHANCE_RUN = 0.0003;
export const LATE_FROM_SECOND = 45;
/** While applications are being refused, a small probe's pass does not speak for them. */
const APP_REFUSAL_HOLDS_MS = 5 * MINUTE;
/** The monitor's key never tests an application's, so only a long silence ends that. */
const APP_KEY_HOLDS_MS = 2 * HOUR;
const STALE_SUSPICION_MS = 10 * MINUTE;
/** With no budget for a run of passes, a single one counts after this long without a failure. */
const LONE_PASS_AFTER_MS = 30 * MINUTE;
const SHORTEST_BURST_RUN_MS = 30 * SECOND;
export const WAIT_FOR_OTHERS_MS = 2 * MINUTE;
const MOST_WITNESSES = 4;

function testsCause(trail: Trail, cause: Cause, pass: Evidence): boolean {
  if (pass.source === 'free') return true;
  if (pass.source === 'app') return !isAboutCaller(cause) || trail.source === 'app';
  const holdsMs = isAboutCaller(cause) && trail.source === 'app' ? APP_KEY_HOLDS_MS : APP_REFUSAL_HOLDS_MS;
  if (familyOf(cause) !== 'daily' && pass.at - (trail.appFailedAt ?? 0) < holdsMs) return false;
  // Early in a minute the window is empty, whatever the traffic.
  return familyOf(cause) !== 'minute' || secondOfMinute(pass.at) >= LATE_FROM_SECOND;
}

function passesNeeded(watch: Watch, incident: Incident): number {
  const fewest = FEWEST_PASSES[familyOf(incident.cause)];
  const { passes, failures } = watch.mix;
  if (fewest === 1 || passes === 0) return fewest;
  // Two more of each allow for how little a short incident has shown.
  const passRate = (passes + 2) / (passes + failures + 4);
  return clamp(Math.ceil(Math.log(CHANCE_RUN) / Math.log(passRate)), fewest, 2 * fewest);
}

/** The targets that have yet to pass: all that failed, or of an overload the latest few, unless they now meet another fault. */
export function awaitedTargets(watch: Watch, incident: Incident): string[] {
  const trails = Object.entries(watch.trails).toSorted(([, a], [, b]) => b.failedAt - a.failedAt);
  const witnesses = familyOf(incident.cause) === 'burst' ? trails.slice(0, MOST_WITNESSES) : trails;
  return witnesses.filter(([, trail]) => trail.seenAt === trail.failedAt).map(([id]) => id);
}

export function isRunLongEnough(watch: Watch, incident: Incident): boolean {
  const { run } = watch;
  if (!run || run.passes < passesNeeded(watch, incident)) return false;
  return familyOf(incident.cause) !== 'burst' || run.lastAt - run.since >= SHORTEST_BURST_RUN_MS;
}

function isOver(watch: Watch, incident: Incident, pass: Evidence): boolean {
  if (!isRunLongEnough(watch, incident) && !(pass.lone && pass.at - lastFailedAt(watch) >= LONE_PASS_AFTER_MS))
    return false;
  const hasWaited = pass.at - (watch.run?.since ?? pass.at) >= WAIT_FOR_OTHERS_MS;
  // A target that cannot be asked must not keep the incident open, or the next outage would get no alert.
  const holdsItOpen = ({ lone, outlasts }: Trail): boolean =>
    (outlasts && familyOf(incident.cause) !== 'burst') || !(lone || hasWaited);
  return !awaitedTargets(watch, incident).some((id) => holdsItOpen(watch.trails[id] as Trail));
}

/** The fault that a free check found is gone, which leaves the one that probes had met. */
function uncover(watch: Watch, incident: Incident, beneath: Failure, at: number): void {
  changeCause(incident, beneath, at);
  for (const trail of Object.values(watch.trails))
    Object.assign(trail, { cause: beneath.cause, source: beneath.source });
}

function extendRun(watch: Watch, incident: Incident, pass: Evidence): void {
  const { run } = watch;
  const countsMinutes = familyOf(incident.cause) === 'minute' || familyOf(incident.cause) === 'spend';
  if (!run) watch.run = { passes: 1, since: pass.at, lastAt: pass.at, leader: pass.target };
  else if (!countsMinutes || startOfMinute(pass.at) > startOfMinute(run.lastAt)) {
    watch.run = { ...run, passes: run.passes + 1, lastAt: Math.max(run.lastAt, pass.at) };
  }
}

export function notePass(watch: Watch, pass: Evidence, now: number): void {
  const trail = watch.trails[pass.target];
  const ended = watch.incident?.endedAt;
  if (watch.incident && ended && !trail && pass.source !== 'free' && pass.at >= ended + RAMP_MS - STEP_MS) {
    watch.incident.passedAtCeiling = true;
  }
  const incident = openIncident(watch);
  if (!trail || (pass.source === 'free' && !(incident ? incident.freeSaw : trail.source === 'free'))) return;
  if (pass.source === 'free' && incident?.beneath) {
    uncover(watch, incident, incident.beneath, pass.at);
    return;
  }
  if (incident && isBare(incident)) inferFromPass(incident, trail, pass.at);
  Object.assign(trail, { seenAt: pass.at, passedAt: pass.at, maskedBy: undefined, rival: undefined });
  trail.streak.refusals = 0;
  if (!testsCause(trail, incident?.cause ?? trail.cause, pass)) return;
  if (trail.passes === 0) trail.clearAt = pass.at;
  trail.passes += 1;
  trail.score -= 0.5;
  if (!incident) {
    if (trail.score <= 0 || pass.at - trail.failedAt > STALE_SUSPICION_MS) delete watch.trails[pass.target];
    return;
  }
  extendRun(watch, incident, pass);
  if (isOver(watch, incident, pass))
    end(watch, incident, { clearAt: watch.run?.since ?? pass.at, provedAt: pass.at, now });
}
