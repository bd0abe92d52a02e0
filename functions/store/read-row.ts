import type * as z from 'zod/mini';
import { messageOf, UsageError } from '../common/usage-error.ts';
import { upgradeRow } from './format-1/upgrade.ts';
import { FORMAT } from './layout.ts';
import type { Reviver } from './rewind.ts';
import type { Row } from './table.ts';

export class DamagedRowError extends UsageError {}

/** A row's value in the current format, checked against its schema. */
export function readRow<T>({ pk, sk, format, data }: Row, schema: z.ZodMiniType<T>, reviver?: Reviver): T {
  if (format > FORMAT)
    throw new UsageError(
      `The stored data has format ${format}, and this release reads up to format ${FORMAT}. Upgrade quota-canary.`,
    );
  let problem: string;
  try {
    const stored: unknown = JSON.parse(data, reviver);
    const { data: value, error } = schema.safeParse(format === 1 ? upgradeRow(pk, stored) : stored);
    if (!error) return value;
    problem = `its field "${error.issues[0]?.path.join('.')}" is missing or wrong`;
  } catch (error) {
    problem = error instanceof SyntaxError ? 'it is not JSON' : messageOf(error);
  }
  throw new DamagedRowError(
    `The stored item with pk "${pk}" and sk "${sk}" is damaged: ${problem}. Restore it from a backup, or delete it.`,
  );
}
