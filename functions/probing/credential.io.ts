import { asProblem } from '../google/problem.ts';
import { keyOf, type Runtime } from '../jobs/runtime.ts';
import { missingKeyVerdict, plainVerdict, type Verdict } from '../providers/replies/classify.ts';
import { type Credential, signsIn } from '../providers/request.ts';
import { filledHeaders, headerVariables, type Target } from '../targets/fleet.ts';

export interface Unsent {
  unsent: Verdict;
  /** Setting any one of these variables would help. */
  missing?: string[];
}

/** What a target's requests are sent with, or else why none can be sent. An API key comes before Google Cloud's credentials. */
export async function credentialOf(
  host: Pick<Runtime, 'secret' | 'google'>,
  target: Target,
): Promise<Credential | Unsent> {
  const unsent = (verdict: Verdict): Unsent => ({ unsent: { ...verdict, provider: target.provider } });
  const lacking = (missing: string[]): Unsent => ({ ...unsent(missingKeyVerdict(missing)), missing });
  const values = new Map<string, string>();
  for (const name of headerVariables(target)) {
    const value = await keyOf(host, { keyNames: [name] });
    if (!value) return lacking([name]);
    values.set(name, value);
  }
  const extra = { headers: filledHeaders(target, values), secrets: [...values.values()] };
  const key = await keyOf(host, target);
  if (key) return { ...extra, key };
  if (!signsIn(target)) return lacking(target.keyNames);
  const signedIn = async (expired?: string): Promise<Credential> => {
    const { authorization = '', ...billing } = await host.google.headers(expired);
    const headers = { ...billing, ...extra.headers };
    return { ...extra, headers, key: authorization.replace('Bearer ', ''), renew: () => signedIn(authorization) };
  };
  return signedIn().catch((error) => {
    const { kind, detail } = asProblem(error);
    return unsent(
      kind === 'outage' ? plainVerdict('unreachable', detail) : { ...plainVerdict('auth', detail), reason: 'sign_in' },
    );
  });
}
