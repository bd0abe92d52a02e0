import { unwatchFile, watchFile } from 'node:fs';

const POLL_MS = 500;
/** A file that is still being written may read as a valid config with projects missing. */
const SETTLED_MS = 3 * POLL_MS;

/** Calls back once edits have stopped, and on SIGHUP. It polls, which also sees through a mount or a swapped link. */
export function onEdit(files: string[], callback: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const settle = (): void => {
    clearTimeout(timer);
    timer = setTimeout(callback, SETTLED_MS);
  };
  for (const file of files)
    watchFile(file, { interval: POLL_MS }, (now, before) => now.mtimeMs + before.mtimeMs > 0 && settle());
  process.on('SIGHUP', callback);
  return () => {
    clearTimeout(timer);
    process.off('SIGHUP', callback);
    for (const file of files) unwatchFile(file);
  };
}
