import { counted } from '../../functions/common/words.ts';
import { print, printJson, wrapped } from '../local/terminal.ts';
import { type Checkup, passed, skipped } from './doctor/checkup.ts';
import { examineFallbacks } from './doctor/fallbacks.ts';
import { examineGemini } from './doctor/gemini.ts';
import { examineReceivers } from './doctor/receivers.ts';
import { examineSlack } from './doctor/slack.ts';
import { EXIT } from './exit.ts';
import { loadFleet, type Options } from './setup.ts';

const MARKS = { passed: '✓', failed: '✗', skipped: '–' };

function toText({ result, check, detail, fix }: Checkup): string {
  return wrapped(`${MARKS[result]} ${check}: ${detail}`) + (fix ? `\n${wrapped(`Fix: ${fix}`, '    ')}` : '');
}

export async function doctor(options: Options & { deployed?: boolean; testAlert?: boolean }): Promise<void> {
  const fleet = loadFleet(options);
  const parts = await Promise.all([
    passed('Config', `${counted(fleet.targets.length, 'target')}.`),
    examineFallbacks(fleet),
    examineGemini(fleet),
    fleet.targets.some(({ cloudProject }) => cloudProject)
      ? import('./doctor/google.ts').then(({ examineGoogle }) => examineGoogle(fleet))
      : [],
    examineSlack(fleet, options),
    examineReceivers(fleet, options.testAlert ?? false),
    options.deployed
      ? (await import('./doctor/stack.ts')).examineStack(fleet, options.testAlert ?? false)
      : skipped('Stack', 'not checked; add --deployed.'),
  ]);
  const checkups = parts.flat();
  if (checkups.some(({ result }) => result === 'failed')) process.exitCode = EXIT.failing;
  if (options.json) printJson(checkups);
  else print(checkups.map(toText).join('\n'));
}
