import { dig } from '../../../functions/common/json.ts';
import { readModel } from '../../../functions/config/values.ts';
import { WORDING } from '../../../functions/notifications/messages/causes.ts';
import { send } from '../../../functions/probing/send.io.ts';
import { apiRoot } from '../../../functions/providers/developer-api/requests.ts';
import { remark } from '../../local/terminal.ts';
import { network } from '../setup.ts';

const MOST_PAGES = 20;
const MOST_PAGE_BYTES = 4 * 1024 * 1024;

function watchable(entry: unknown): string | never[] {
  const methods = String(dig(entry, 'supportedGenerationMethods') ?? 'generateContent');
  return (/generateContent|embedContent|predict/i.test(methods) && readModel(String(dig(entry, 'name')))) || [];
}

/** The models that a key can see, which costs no quota. If they cannot be listed it says why, and gives none. */
export async function listModels(baseUrl: string, key: string): Promise<string[]> {
  const models: string[] = [];
  const query = new URLSearchParams({ pageSize: '1000' });
  for (let page = 0; page < MOST_PAGES; page++) {
    const { verdict, json } = await send(
      network,
      { provider: 'developerApi' },
      { url: `${apiRoot(baseUrl)}/models?${query}`, keyHeader: 'x-goog-api-key' },
      { key },
      { mostBytes: MOST_PAGE_BYTES },
    );
    if (verdict.cause !== 'ok') {
      remark(`Could not list the key’s models: ${WORDING[verdict.cause].name}.`);
      return [];
    }
    models.push(...[dig(json, 'models') ?? []].flat().flatMap(watchable));
    const next = dig(json, 'nextPageToken');
    if (typeof next !== 'string' || !next) break;
    query.set('pageToken', next);
  }
  return models;
}
