import { statSync } from 'node:fs';

const POLL_MS = 500;
/** A file that is still being written may read as a valid config with projects missing. */
const SETTLED_POLLS = 3;

/** Calls back once edits have stopped, and on SIGHUP. Gives a way to stop. */
export type OnEdit = (callback: () => void) => () => void;

function versionOf(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return 'unreadable';
  }
}

/**
 * Call this before the files are first read: an edit counts from here, however late the callback is given.
 * It polls, which also sees through a mount or a swapped link.
 */
export function watchFiles(files: string[]): OnEdit {
  const version = (): string => files.map(versionOf).join(' ');
  let taken = version();
  return (callback) => {
    let [latest, quietPolls] = [taken, 0];
    const take = (): void => {
      taken = version();
      callback();
    };
    const timer = setInterval(() => {
      const current = version();
      quietPolls = current === latest ? quietPolls + 1 : 0;
      latest = current;
      if (current !== taken && quietPolls >= SETTLED_POLLS) take();
    }, POLL_MS);
    process.on('SIGHUP', take);
    return () => {
      clearInterval(timer);
      process.off('SIGHUP', take);
    };
  };
}
