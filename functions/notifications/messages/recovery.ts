import { capitalised, counted, duration, sentences } from '../../common/words.ts';
import { familyOf } from '../../detection/causes.ts';
import { isBlindness } from '../../detection/diagnosis.ts';
import { holdUntil } from '../../incidents/damping.ts';
import { lastSpan, totalMs } from '../../incidents/incident.ts';
import { STEP_SHARES, stepAt, stepEndsAt } from '../../incidents/ramp.ts';
import { type Block, bullets, header, type Message, section } from '../../slack/blocks.ts';
import { inert, when } from '../../slack/text.ts';
import { adviceFor, causeName, titleOf } from './diagnosis.ts';
import { basisLine, beganAt, footer, lasted, rampFootnote, rampOf } from './incident.ts';
import { pacingNote, stepRate, stepsOf } from './ramp.ts';
import { type IncidentView, patternLine, reachLine, subjectOf } from './subject.ts';

// What the alert becomes once requests pass again.

function rampProgress(view: IncidentView, clearedAt: number): Block[] {
  if (isBlindness(view.incident.diagnosis)) return [];
  const { incident, now, fleet } = view;
  const ramp = rampOf(view);
  const step = stepAt(clearedAt, now);
  const last = STEP_SHARES.length - 1;
  if (ramp.isFlat)
    return section(
      `*Send at most ${stepRate(ramp)}.*`,
      'The daily quota sustains less than one request a minute.',
      pacingNote(view.clients),
    );
  if (step === undefined) {
    const held = incident.rampHeld;
    const verdict = held
      ? '*Ramp finished.* The fault did not come back, and requests still passed at the last step.'
      : '*Ramp finished.* There has been no new failure, but nothing has been checked at the full rate yet.';
    return section(
      sentences(
        verdict,
        ['minute', 'daily'].includes(familyOf(incident.diagnosis.cause)) &&
          ramp.bound?.by !== 'usual' &&
          `Stay under ${stepRate(ramp)}.`,
      ),
      rampFootnote(view, ramp),
    );
  }
  const until = when(stepEndsAt(clearedAt, now) ?? now, fleet.config.timezone);
  return section(
    `*Ramp, step ${step + 1} of ${last + 1}: ${stepRate(ramp, step)}* until ${until}`,
    stepsOf(ramp, step),
    rampFootnote(view, ramp),
    pacingNote(view.clients),
  );
}

export function ended(view: IncidentView, clearedAt: number): Message {
  const { incident, fleet } = view;
  const { scope } = incident;
  const zone = fleet.config.timezone;
  const subject = subjectOf(scope);
  const span = `${capitalised(causeName(incident.diagnosis))}, from ${when(beganAt(incident), zone)} to ${when(lastSpan(incident).until ?? clearedAt, zone)}.`;
  if (incident.ending === 'removed') {
    const text = `No longer watched: ${inert(subject)}. It was removed from the config while still failing.`;
    return {
      text,
      blocks: [
        ...header(`⚪ No longer watched: ${subject}`),
        ...section(span, 'It was removed from the config, so whether it recovered is not known.'),
        ...footer(view),
      ],
    };
  }
  const title = `Recovered after ${lasted(incident)}: ${subject}`;
  return {
    text: `${inert(title)} (${causeName(incident.diagnosis)}).`,
    blocks: [
      ...header(`🟢 ${title}`),
      ...section(
        sentences(span, reachLine(view)?.replace('It covers', 'It covered')),
        incident.relapses > 0 &&
          `With ${counted(incident.relapses, 'relapse')}, ${duration(totalMs(incident))} in all.`,
        patternLine(incident),
        basisLine(view),
      ),
      ...rampProgress(view, clearedAt),
      ...footer(view),
    ],
  };
}

/** Requests pass again, but it is too soon to call that a recovery. */
export function holding(view: IncidentView, clearedAt: number): Message {
  const { incident, fleet, now } = view;
  const zone = fleet.config.timezone;
  const title = `${titleOf(incident.diagnosis)}, passing for now: ${subjectOf(incident.scope)}`;
  const why = incident.relapses > 0 ? 'it has come back before' : 'a scheduled job may bring it back';
  return {
    text: `${inert(title)}.`,
    blocks: [
      ...header(`🟠 ${title}`),
      ...section(
        `Requests have passed since ${when(lastSpan(incident).until ?? clearedAt, zone)}. Because ${why}, this alert stays open until at least ${when(holdUntil(incident, clearedAt), zone)}.`,
        patternLine(incident),
        basisLine(view),
      ),
      ...section('*What to do*', ...bullets(adviceFor(incident.diagnosis))),
      ...(stepAt(clearedAt, now) === undefined ? [] : rampProgress(view, clearedAt)),
      ...footer(view),
    ],
  };
}
