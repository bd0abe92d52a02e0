import { createHmac } from 'node:crypto';
import { MINUTE, SECOND } from '../common/time.ts';

const LARGEST_SKEW_MS = 5 * MINUTE;

export function sign(secret: string, timestamp: string, body: Uint8Array | string): string {
  return `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:`).update(body).digest('hex')}`;
}

export function isTimely(timestamp: string, now: number): boolean {
  return /^\d{1,12}$/.test(timestamp) && Math.abs(now - Number(timestamp) * SECOND) <= LARGEST_SKEW_MS;
}
