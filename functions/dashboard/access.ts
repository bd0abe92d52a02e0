import { createHmac } from 'node:crypto';
import { isSameSecret } from '../common/secret.ts';
import { DAY, HOUR, SECOND } from '../common/time.ts';

/** A `link` is a key in an address, which is swapped for a `session` in a cookie. Neither passes for the other. */
export const KEY_LASTS_MS = { link: HOUR, session: 30 * DAY };
export type KeyKind = keyof typeof KEY_LASTS_MS;

/** It is kept in the table, since whoever can read that can read all that the dashboard shows. */
export interface DashboardAccess {
  /** Empty until the first link is made. */
  secret: string;
}

function signed(secret: string, kind: KeyKind, expirySeconds: number): string {
  return `${expirySeconds}.${createHmac('sha256', secret).update(`${kind} ${expirySeconds}`).digest('hex').slice(0, 32)}`;
}

export function makeKey(secret: string, kind: KeyKind, now: number): string {
  return signed(secret, kind, Math.floor((now + KEY_LASTS_MS[kind]) / SECOND));
}

export function hasExpired(key: string, now: number): boolean {
  return Number.parseInt(key, 10) * SECOND <= now;
}

export function opens(secret: string, kind: KeyKind, key: string, now: number): boolean {
  return secret !== '' && !hasExpired(key, now) && isSameSecret(key, signed(secret, kind, Number.parseInt(key, 10)));
}
