import pLimit from 'p-limit';
import { isAboutCaller, needsPerson } from '../../../functions/detection/causes.ts';
import { titleOf } from '../../../functions/notifications/messages/diagnosis.ts';
import { send } from '../../../functions/probing/send.io.ts';
import { SIGN_IN } from '../../../functions/providers/advice.ts';
import { providerOf } from '../../../functions/providers/provider.ts';
import { signsIn } from '../../../functions/providers/request.ts';
import { inert } from '../../../functions/slack/text.ts';
import { type Fleet, scopeOf, type Target } from '../../../functions/targets/fleet.ts';
import { plain } from '../../local/terminal.ts';
import { credentialFor, network, projectsOf } from '../setup.ts';
import { type Checkup, failed, passed, skipped } from './checkup.ts';

const PARALLEL_PROJECTS = 20;

async function examineProject(fleet: Fleet, first: Target): Promise<Checkup[]> {
  const key = await credentialFor(first);
  const keyCheck = `${signsIn(first) ? 'Credentials' : 'Key'} of ${first.project}`;
  if ('unsent' in key) {
    return [
      key.missing
        ? failed(keyCheck, 'not set.', `Set ${key.missing.join(' or ')}, in the environment or in .env.`)
        : failed(keyCheck, key.unsent.message, plain(SIGN_IN, 'UTC')),
    ];
  }
  const checkups: Checkup[] = [];
  for (const target of fleet.within(scopeOf(first, 'project'))) {
    const { verdict, status, inGooglesWords } = await send(
      network,
      target,
      providerOf(target).metadataRequest(target),
      key,
    );
    const { cause } = verdict;
    if (cause === 'ok') {
      checkups.push(passed(target.id, `the ${key.renew ? 'credentials' : 'key'} and the model’s name are accepted.`));
      continue;
    }
    const detail = plain(
      `${titleOf({ cause, basis: 'stated', reply: { ...verdict, at: 0 } })}: ${inert(verdict.message)}`,
      'UTC',
    );
    const fix = plain(providerOf(target).advice({ ...verdict, cause, reply: verdict })[0] ?? '', 'UTC');
    // The project's other models would only say the same.
    if (isAboutCaller(cause)) return [failed(keyCheck, detail, fix)];
    if (cause === 'unreachable') return [failed(target.baseUrl, detail, fix)];
    const isAnswered = inGooglesWords && needsPerson(cause);
    checkups.push(
      isAnswered
        ? failed(target.id, detail, fix)
        : skipped(
            target.id,
            `asking for the model’s details got ${status ? `HTTP ${status}` : 'no reply'}, so it is not known whether the key and the model work. "quota-canary check ${target.id}" finds out with one real request.`,
          ),
    );
  }
  return checkups;
}

/** Uses only metadata checks, which spend no quota. */
export async function examineGemini(fleet: Fleet): Promise<Checkup[]> {
  return (
    await pLimit(PARALLEL_PROJECTS).map(projectsOf(fleet.targets), (first) => examineProject(fleet, first))
  ).flat();
}
