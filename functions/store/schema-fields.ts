import * as z from 'zod/mini';
import { CAUSES } from '../detection/causes.ts';

// The fields that several rows have.

export type Schema<T> = z.ZodMiniType<T>;

export const [number, text, flag] = [z.number(), z.string(), z.boolean()];
export const [maybeNumber, maybeText, maybeFlag] = [z.nullable(number), z.nullable(text), z.optional(flag)];
export const cause = z.enum(CAUSES);
export const posted = z.object({ channel: text, ts: text, digest: text });
export const acknowledged = z.optional(z.object({ by: text, at: number }));
export const muteFields = { until: number, by: text, reason: text };

export const counts = z.record(text, number);
