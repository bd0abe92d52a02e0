import { counted } from '../../functions/messages/text.ts';
import { print, printJson, wrapped } from '../local/terminal.ts';
import { type Finding, passed, skipped } from './doctor/finding.ts';
import { examineGemini } from './doctor/gemini.ts';
import { examineSlack } from './doctor/slack.ts';
import { EXIT } from './exit.ts';
import { loadFleet, type Options } from './setup.ts';

const MARKS = { passed: '✓', failed: '✗', skipped: '–' };

function toText({ result, check, detail, fix }: Finding): string {
  return wrapped(`${MARKS[result]} ${check}: ${detail}`) + (fix ? `\n${wrapped(`Fix: ${fix}`, '    ')}` : '');
}

export async function doctor(options: Options & { deployed?: boolean; testAlert?: boolean }): Promise<void> {
  const fleet = loadFleet(options);
  const parts = await Promise.all([
    passed('Config', `${counted(fleet.targets.length, 'target')}.`),
    examineGemini(fleet),
    examineSlack(fleet, options.testAlert ?? false),
    options.deployed
      ? (await import('./doctor/stack.ts')).examineStack(fleet)
      : skipped('Stack', 'not checked; add --deployed.'),
  ]);
  const findings = parts.flat();
  if (findings.some(({ result }) => result === 'failed')) process.exitCode = EXIT.failing;
  if (options.json) printJson(findings);
  else print(findings.map(toText).join('\n'));
}
