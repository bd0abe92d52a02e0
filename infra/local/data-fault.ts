import { resolve } from 'node:path';
import { dig } from '../../functions/common/json.ts';
import { messageOf } from '../../functions/common/usage-error.ts';

/** Something is wrong with the data folder. The message names it, and says what to do. */
export class DataFault extends Error {
  override readonly name = 'DataFault';
  readonly kind: 'full' | 'damaged' | 'unusable' | 'incomplete';

  constructor(kind: DataFault['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

export const START_AFRESH =
  'move the folder aside and start again. A new folder has no history, mutes or count of today’s probes, and open incidents are announced again.';

/** LevelDB passes on only the system's words, not its code. */
const NO_ROOM = /no space left|not enough space|quota exceeded|file too large|ENOSPC|EDQUOT|EFBIG/i;
const NO_ACCESS = /permission denied|not permitted|read-only|too many open files|not a directory|EEXIST/i;

export function damaged(folder: string, what: string, remedy: string): DataFault {
  return new DataFault(
    'damaged',
    `The data folder ${resolve(folder)} is damaged: ${what}. Nothing was deleted. ${remedy}`,
  );
}

/** Explains an error of LevelDB or of the file system. */
export function dataFault(folder: string, error: unknown): DataFault {
  if (error instanceof DataFault) return error;
  const said = messageOf(dig(error, 'cause') ?? error).split('\n')[0] ?? '';
  if (NO_ROOM.test(said))
    return new DataFault(
      'full',
      `The disk that holds the data folder ${resolve(folder)} is full (${said}). Nothing was deleted. Free some space, or move the folder to a larger disk and name it with --data. Then run the command again.`,
    );
  if (NO_ACCESS.test(said))
    return new DataFault(
      'unusable',
      `Cannot use ${resolve(folder)} as the data folder (${said}). It must be a folder that this user may read and write. Fix that, or choose another with --data.`,
    );
  // A parser's message would quote the damaged bytes.
  const isGarbled = error instanceof SyntaxError || dig(error, 'code') === 'LEVEL_DECODE_ERROR';
  const what = isGarbled ? 'a stored record cannot be read' : said;
  return damaged(folder, what, `Restore it from a backup, or ${START_AFRESH}`);
}

function isFromDatabase(error: unknown): boolean {
  return String(dig(error, 'code')).startsWith('LEVEL_') || /[\\/]dynalite[\\/]/.test(String(dig(error, 'stack')));
}

/** dynalite throws a failed read or write where nothing can catch it, and never answers the request. */
export function watchForFault(folder: string): { failed: Promise<never>; stop(): void } {
  let fail: (error: unknown) => void;
  const failed = new Promise<never>((_, reject) => {
    fail = reject;
  });
  failed.catch(() => undefined);
  // Anything else is a bug, whose stack is wanted.
  const onUncaught = (error: unknown): void =>
    fail(isFromDatabase(error) ? dataFault(folder, error) : new Error(String(dig(error, 'stack') ?? error)));
  process.on('uncaughtException', onUncaught);
  return { failed, stop: () => process.off('uncaughtException', onUncaught) };
}
