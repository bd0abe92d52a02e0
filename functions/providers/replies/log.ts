import { groupBy } from '../../common/lists.ts';
import type { Cause, Outcome } from '../../detection/causes.ts';
import { classify, onVertex, type Reply, readError, type Verdict } from './classify.ts';
import { flatten } from './flatten.ts';
import { looksLikeSuccess, readFrames } from './frames.ts';
import { gatewayIn, holdsGooglesError, showsVertex } from './layers.ts';
import { NAMES_GEMINI, readStatus } from './status.ts';

// A pasted log is read error by error, so that one error's words are never joined to another's.

/** The error that decides when calls can pass again, and what else the log holds. */
export interface LogVerdict extends Verdict {
  /** Gemini's other errors, by cause. */
  others: Partial<Record<Outcome, number>>;
  /** The errors of other services, which were left out. */
  foreign: number;
}

/** What needs a person comes first, then what lasts longest, and last what says least. */
const PRECEDENCE: Cause[] = [
  'billing',
  'spend_cap',
  'auth',
  'permission',
  'region',
  'no_quota',
  'model_not_found',
  'rpd',
  'tpd',
  'spend_window',
  'rpm',
  'tpm',
  'ipm',
  'tool_quota',
  'short_term',
  'gateway_limit',
  'shared_capacity',
  'unknown_429',
  'overloaded',
  'bad_request',
  'server_error',
  'unreachable',
];

const OTHER_PROVIDERS =
  'mistral|anthropic|claude|groq|deepseek|cohere|gpt-?\\d|api\\.openai\\.com|ollama|azure|bedrock|perplexity|cerebras|together\\.|qwen|llama|grok|stripe|twilio|sendgrid';
const NAMES_OTHER = new RegExp(`\\b(?:${OTHER_PROVIDERS})`, 'i');
/** Another of Google's services, or another provider behind a gateway, whose errors look like Gemini's. */
const LOOKALIKE =
  /\b(?!(?:generativelanguage|aiplatform|firebasevertexai|cloudcode-pa|type|www|oauth2|sts|iam\w{0,11}|rep)\.)(?<![\w-])[\w-]{2,40}\.googleapis\.com|(?:Anthropic|OpenAI|Azure|Bedrock|Groq|Mistral|Cohere|Deepseek)\w{0,8}Exception|platform\.openai\.com/;
/** An HTTP library's line for a request, which the line with the reply's body follows. */
const REQUEST_LINE = /"HTTP\/[\d.]{1,3} ([45]\d\d)[\w ]{0,30}"\s*$/;
/** Between the errors of a fallback chain that is printed on one line. */
const NEXT_PROVIDER = new RegExp(
  `(?<=[;|] ?|[.,] )(?=["'\\[]?(?:${OTHER_PROVIDERS}|openai|gemini|google)[\\w./-]{0,40}["'\\]]?(?::| (?:failed|error|gave|returned)))`,
  'i',
);
/** What a log puts before each line, also within one error: a container's name, a time and a level. */
const PREFIX =
  /^(?:[\w.-]{1,40} {1,30}\| ?)?(\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d\S{0,20} ?)?(\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|CRITICAL)\b)?/;
const CONTINUES = /^(?:\s|$|[*}\],"']|Please |(?:status|code|message|details?|reason)\b)/i;

function startsRecord(line: string, record: string): boolean {
  const [prefix = '', time, level] = PREFIX.exec(line) ?? [];
  const rest = level ? line : line.slice(prefix.length);
  const status = REQUEST_LINE.exec(record.slice(-100))?.[1];
  if (status && rest.includes(status) && !REQUEST_LINE.test(rest.slice(-100))) return false;
  if (!level && CONTINUES.test(rest) && !/^"[A-Z]{3,6} \//.test(rest)) return false;
  // A reply's body follows the line that gives its status.
  if (/^[{[]\s*(?:$|[{"'])/.test(rest) && !/[{}]/.test(record.slice(-2000))) return false;
  if (time || level || NAMES_OTHER.test(rest.slice(0, 80))) return true;
  return /[45]\d\d/.test(rest) && readStatus(flatten(rest), undefined) !== undefined;
}

function recordsOf(text: string): string[] {
  const records: string[][] = [];
  for (const line of text.split(/\r\n?|\n/)) {
    const [first = '', ...rest] = NAMES_OTHER.test(line) ? line.split(NEXT_PROVIDER) : [line];
    const current = records.at(-1);
    if (current && !startsRecord(first, current.at(-1) ?? '')) current.push(first.replace(PREFIX, ''));
    else records.push([first]);
    for (const part of rest) records.push([part]);
  }
  return records.map((lines) => lines.join('\n'));
}

function originOf(record: string): 'gemini' | 'other' | 'unnamed' {
  const flat = flatten(record);
  if (LOOKALIKE.test(flat) && !/gemini|gemma|generativelanguage|aiplatform|vertex/i.test(flat)) return 'other';
  if ((holdsGooglesError(flat) && !flat.includes('platform.openai.com')) || gatewayIn(flat)) return 'gemini';
  const [geminiAt, otherAt] = [flat.search(NAMES_GEMINI), flat.search(NAMES_OTHER)];
  if (otherAt >= 0 && (geminiAt < 0 || otherAt < geminiAt)) return 'other';
  return geminiAt >= 0 ? 'gemini' : 'unnamed';
}

function rank({ cause, limit, retryAfterSeconds }: Verdict): number {
  return 4 * PRECEDENCE.indexOf(cause as Cause) + 2 * Number(limit === null) + Number(retryAfterSeconds === null);
}

/** Reads a reply or a log excerpt, with or without its status; `undefined` when it shows no outcome of a call to Gemini. */
export function classifyPasted(text: string, given: Partial<Reply>, now: number): LogVerdict | undefined {
  const status = given.status ?? (looksLikeSuccess(text) && readFrames(text).length > 0 ? 200 : undefined);
  if (status !== undefined) return { ...classify({ ...given, status, body: text }, now), others: {}, foreign: 0 };
  // One line that shows Vertex AI speaks for the rest, unless another shows the Developer API.
  const isVertex = showsVertex(text);
  // A log repeats itself, with other times.
  const errors = [...groupBy(recordsOf(text), (record) => record.replace(PREFIX, '')).values()].flatMap((same) => {
    const [record = ''] = same;
    const verdict = readError(record, given, now);
    return verdict
      ? { verdict: isVertex ? onVertex(verdict) : verdict, origin: originOf(record), count: same.length }
      : [];
  });
  const byOrigin = groupBy(errors, ({ origin }) => origin);
  const own = byOrigin.get('gemini') ?? byOrigin.get('unnamed') ?? [];
  // Of equals, the latest has the freshest hint.
  const governing = own.toReversed().toSorted((a, b) => rank(a.verdict) - rank(b.verdict))[0]?.verdict;
  if (!governing) return undefined;
  const others: LogVerdict['others'] = { [governing.cause]: -1 };
  for (const { verdict, count } of own) others[verdict.cause] = (others[verdict.cause] ?? 0) + count;
  const foreign = errors.reduce((total, { origin, count }) => total + (origin === own[0]?.origin ? 0 : count), 0);
  return { ...governing, others: Object.fromEntries(Object.entries(others).filter(([, count]) => count > 0)), foreign };
}
