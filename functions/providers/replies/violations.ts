/** One exceeded quota, from whichever part of an error names it. */
export interface Violation {
  /** Every name it goes by: the window and the unit are read from these. */
  names: string;
  quotaId: string | null;
  limit: number | null;
  /** Google leaves `quotaValue` out when it is zero. */
  omittedValue: boolean;
}

interface Listed {
  metric?: string;
  id?: string;
  value?: string;
  start: number;
}

const MOST_VIOLATIONS = 50;
const LISTED_FIELD = /\bquota_?(metric|id|value)"? ?[:=] ?"?([\w./-]{1,200})/gi;
const METRIC_LINE =
  /exceeded for metric: ?<?(?:https?:\/\/)?([\w./-]{1,200})[^ ,]{0,200}, limit: ?(\d{1,18})([^*"{[]{0,250})/gi;
const DESCRIPTION = /^.*(?:\bper[ _-]?(?:min|day|second)|\bdaily\b)[^.(]*/i;
const PROSE_LIMIT = /limit: ?(\d[\d,]{0,22}) ((?:[a-z]{1,12} ){1,3}per [a-z]{1,12})/gi;
const NAMED_QUOTA =
  /quota metric "([^"]{1,200})"(?: and limit "([^"]{1,200})")?|exceeded for ([\w.]{1,60}\/\w{1,200})/i;
const ERROR_INFO_NAME = /\bquota_limit"?(?: value)? ?[:=] ?"?([\w-]{1,200})/;
const ERROR_INFO_VALUE = /\bquota_limit_value"?(?: value)? ?[:=] ?"?(\d{1,18})/;
const STORAGE_LIMIT = /(\w{1,80}) limit exceeded[^:]{0,100}: limit ?= ?(\d{1,18})/i;

function firstMatches(flat: string, pattern: RegExp): RegExpExecArray[] {
  return [...flat.matchAll(pattern)].slice(0, 3 * MOST_VIOLATIONS);
}

/** The entries of a QuotaFailure. Printers order the fields differently, so a repeated field starts the next one. */
function listedEntries(flat: string): Listed[] {
  const entries: Listed[] = [];
  for (const match of firstMatches(flat, LISTED_FIELD)) {
    const field = match[1]?.toLowerCase() as 'metric' | 'id' | 'value';
    // A paste that ends inside a value holds only the start of it.
    if (
      field === 'value' &&
      /^(?:$|…)/.test(flat.slice(match.index + match[0].length, match.index + match[0].length + 1))
    )
      continue;
    const open = entries.at(-1);
    if (open && open[field] === undefined) open[field] = match[2];
    else entries.push({ [field]: match[2], start: match.index });
  }
  return entries.filter((entry) => entry.id !== undefined || entry.value !== undefined);
}

function metricLines(flat: string): (Violation & { metric: string })[] {
  return firstMatches(flat, METRIC_LINE).map(([, metric = '', limit, rest = '']) => ({
    metric,
    // A description of the window may follow; the model's name, advice and a stack trace say nothing about the limit.
    names: `${metric} ${DESCRIPTION.exec(rest.replace(/model: ?\S+|please .*/gi, ''))?.[0] ?? ''}`,
    quotaId: null,
    limit: /^(?:…|\.\.\.)/.test(rest) ? null : Number(limit),
    omittedValue: false,
  }));
}

function fromQuotaFailure(flat: string, lines: ReturnType<typeof metricLines>): Violation[] {
  const entries = listedEntries(flat);
  const claimed = new Set(entries.map((entry) => Number(entry.value)));
  return entries.map((entry, index) => {
    const ownLines = lines.filter((line) => entry.metric === undefined || line.metric === entry.metric);
    const line = ownLines.find(({ limit }) => !claimed.has(limit ?? Number.NaN)) ?? ownLines[0];
    const limit = /^\d+$/.test(entry.value ?? '') ? Number(entry.value) : (line?.limit ?? null);
    const text = flat.slice(entry.start, Math.min(entries[index + 1]?.start ?? flat.length, entry.start + 1000));
    // A missing value means zero only in an entry that is whole, not in one that was trimmed or cut off.
    const isWhole = /quota_?dimensions/i.test(text) && /\} ?\}/.test(text);
    return {
      names: `${entry.id ?? ''} ${entry.metric ?? ''}`,
      quotaId: entry.id ?? null,
      limit,
      omittedValue: limit === null && isWhole,
    };
  });
}

function named(names: string, limit: string | undefined, quotaId: string | null = null): Violation {
  return { names, quotaId, limit: limit === undefined ? null : Number(limit.replaceAll(',', '')), omittedValue: false };
}

function fromProse(flat: string): Violation[] {
  const limits = firstMatches(flat, PROSE_LIMIT).map(([, limit, names = '']) => named(names, limit));
  if (limits.length > 0) return limits;
  const storage = STORAGE_LIMIT.exec(flat);
  if (storage) return [named(storage[1] ?? '', storage[2], storage[1])];
  const id = ERROR_INFO_NAME.exec(flat)?.[1];
  const names = [id, ...(NAMED_QUOTA.exec(flat)?.slice(1) ?? [])].filter(Boolean).join(' ');
  return names ? [named(names, ERROR_INFO_VALUE.exec(flat)?.[1], id)] : [];
}

export function readViolations(flat: string): Violation[] {
  const lines = metricLines(flat);
  const listed = fromQuotaFailure(flat, lines);
  // The message comes first, so when the details are cut off it may name violations that they no longer do.
  const unlisted = lines.filter((line) => !listed.some(({ limit }) => limit === line.limit));
  const violations = [...listed, ...unlisted];
  return violations.length > 0 ? violations : fromProse(flat);
}
