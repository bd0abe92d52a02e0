import type { Context } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { SECOND } from '../common/time.ts';
import { hasExpired, KEY_LASTS_MS, makeKey, opens } from '../dashboard/access.ts';
import type { NoEntry } from '../dashboard/pages/notices.ts';
import { ONLY } from '../store/store.ts';
import type { Host } from './host.ts';

/** Lets a visitor in, says why not, or gives the redirect that swaps the key in the address for a cookie. */
export async function signIn(host: Host, c: Context): Promise<'signed_in' | NoEntry | Response> {
  const url = new URL(c.req.url);
  // Browsers share cookies among the ports of a host.
  const cookie = `quota_canary${url.port}`;
  const [link, session, now] = [url.searchParams.get('key'), getCookie(c, cookie), host.now()];
  if (link === null && !session) return 'no_link';
  const { secret } = await (await host.store()).dashboard.read(ONLY);
  const hasSession = opens(secret, 'session', session ?? '', now);
  if (link === null) return hasSession ? 'signed_in' : 'session_ended';
  if (opens(secret, 'link', link, now))
    setCookie(c, cookie, makeKey(secret, 'session', now), {
      httpOnly: true,
      // Strict would leave it out when an alert's link is followed from Slack.
      sameSite: 'Lax',
      secure: url.protocol === 'https:' || c.req.header('x-forwarded-proto') === 'https',
      maxAge: KEY_LASTS_MS.session / SECOND,
    });
  else if (!hasSession) return hasExpired(link, now) ? 'link_expired' : 'link_wrong';
  url.searchParams.delete('key');
  return c.redirect(url.pathname.replace(/^\/+/, '/') + url.search, 303);
}
