import type { GoogleAccess, SignIn } from './access.ts';

/** Loads the sign-in library only when a token is first needed, and signs in afresh when the credentials change. */
export function googleAccess(signIn: SignIn): GoogleAccess {
  let current: { credentials: string | undefined; headers: GoogleAccess['headers'] } | undefined;
  return {
    origin: signIn.origin,
    async headers(expired): Promise<Record<string, string>> {
      // With this set, the library prints every token that it gets.
      delete signIn.environment.GOOGLE_SDK_NODE_LOGGING;
      const [credentials, { authoriser }] = await Promise.all([signIn.credentials(), import('./sign-in.io.ts')]);
      if (!current || current.credentials !== credentials)
        current = { credentials, headers: authoriser(credentials, signIn) };
      return current.headers(expired);
    },
  };
}
