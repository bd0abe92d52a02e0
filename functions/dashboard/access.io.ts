import { randomBytes } from 'node:crypto';
import type { Reader } from '../jobs/runtime.ts';
import { ONLY, type Store } from '../store/store.ts';
import { makeKey } from './access.ts';

function newSecret(): string {
  return randomBytes(32).toString('base64url');
}

/** `page`, with a key that signs its holder in. */
export async function signedLink({ store, now }: Pick<Reader, 'store' | 'now'>, page: string): Promise<string> {
  const item = await store.dashboard.open(ONLY);
  await item.change((value) => (value.secret ? undefined : { value: { secret: newSecret() } }));
  const url = new URL(page);
  url.searchParams.set('key', makeKey(item.value.secret, 'link', now()));
  return url.href;
}

/** Ends every link and every session. */
export async function rotateSecret(store: Store): Promise<void> {
  await (await store.dashboard.open(ONLY)).change(() => ({ value: { secret: newSecret() } }));
}
