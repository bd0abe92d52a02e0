import { explanation } from '../../functions/commands/messages/explanation.ts';
import { iso } from '../../functions/common/time.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { providerOf } from '../../functions/providers/provider.ts';
import { redactVerdict } from '../../functions/providers/replies/classify.ts';
import { classifyPasted } from '../../functions/providers/replies/log.ts';
import { decode, readText, tooLarge } from '../local/files.ts';
import { localZone, print, printJson, remark, render } from '../local/terminal.ts';

const MOST_BYTES = 8 * 1024 * 1024;

async function readInput(): Promise<string> {
  if (process.stdin.isTTY) remark('Paste the error, then press Ctrl-D.');
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_BYTES) throw tooLarge('The input', MOST_BYTES);
  }
  return decode(Buffer.concat(chunks));
}

function retryAfterIn(headers: string[]): string | undefined {
  if (headers.some((header) => !header.includes(':')))
    throw new UsageError('A header needs a name and a colon, as in --header "Retry-After: 30".');
  return headers.map((header) => /^\s*retry-after\s*:(.*)$/is.exec(header)?.[1]?.trim()).findLast(Boolean);
}

export async function explain(
  file: string | undefined,
  options: { status?: number; header?: string[]; json?: boolean },
): Promise<void> {
  const given = { status: options.status, retryAfter: retryAfterIn(options.header ?? []) };
  const text = file && file !== '-' ? readText(file, MOST_BYTES) : await readInput();
  if (!text.trim() && given.status === undefined)
    throw new UsageError('There is nothing to explain. Name a file, or pipe the error in.');
  const now = Date.now();
  const read = classifyPasted(text, given, now);
  const verdict = read && redactVerdict(read);
  if (!options.json) return print(render(explanation(verdict, localZone(), now), localZone()));
  printJson({
    cause: verdict?.cause ?? null,
    basis: verdict?.basis ?? 'unknown',
    retryAfterSeconds: verdict?.retryAfterSeconds ?? null,
    limit: verdict?.limit ?? null,
    quotaId: verdict?.quotaId ?? null,
    layer: verdict ? (verdict.gateway?.spoke ? 'gateway' : verdict.provider) : null,
    gateway: verdict?.gateway?.name ?? null,
    reason: verdict?.reason ?? null,
    message: verdict?.message || null,
    others: verdict?.others ?? {},
    recoveryAt: iso(verdict ? providerOf(verdict).expectedRecovery({ ...verdict, at: now }) : null),
  });
}
