import { IANAZone } from 'luxon';
import * as z from 'zod';
import { isPlainHttpToGoogle, readUrl } from '../common/address.ts';
import { redact } from '../common/redact.ts';
import type { Config } from '../targets/fleet.ts';
import { readCount, readDailyLimit } from './count.ts';

// Every scalar arrives as the text that was typed, so `10.000` is never silently read as ten.

export const RATE_LIMIT_PAGE = 'https://aistudio.google.com/rate-limit';

/** A value that `read` understands; `accepts` finishes the sentence "expected …". */
export function typed<T>(accepts: string, read: (text: string) => T | undefined): z.ZodType<T> {
  return z.unknown().transform((input, context) => {
    const value = typeof input === 'string' ? read(input.trim()) : undefined;
    if (value !== undefined) return value;
    const found = typeof input === 'string' && input ? `"${input.slice(0, 200)}"` : 'a list or mapping';
    const problem = input === undefined ? 'is missing' : input ? `cannot be ${found}` : 'is empty';
    context.addIssue({ code: 'custom', message: `${problem}; expected ${accepts}` });
    return z.NEVER;
  });
}

const COUNT = 'a whole number above 0, such as 1000, 10,000 or 2M (a dot does not separate thousands)';

export const count = typed(COUNT, readCount);
export const rateLimit = typed(`${COUNT}, or unlimited`, (text) =>
  /^(unlimited|unknown)$/i.test(text) ? null : readCount(text),
);
const DAILY_LIMIT = `requests a day: ${COUNT}, unlimited or unknown. Google shows your limits at ${RATE_LIMIT_PAGE}`;
export const dailyLimit = typed(DAILY_LIMIT, readDailyLimit);
export const MISSING_RPD = `is missing; expected ${DAILY_LIMIT}, and the monitor reads them itself if the project has a cloudProject`;

/** A percentage, or a bare fraction that matches `bare`. */
function shareLike(example: string, bare: RegExp): z.ZodType<number> {
  return typed(`a percentage above 0 and up to 100 with its sign, such as ${example}`, (text) => {
    const percent = /^(\d+(?:[.,]\d+)?)\s*%$/.exec(text)?.[1];
    const value = percent ? Number(percent.replace(',', '.')) / 100 : Number(bare.exec(text)?.[0]);
    return value > 0 && value <= 1 ? value : undefined;
  });
}

// As a budget, a bare 0.05 can only be a share; a bare 5 or 0.5 could be a share, a percentage or a count.
export const share = shareLike('5%', /^0?\.[01]\d*$/);
export const warningShare = shareLike('80%', /^0?\.\d+$/);

export const cloudProject = typed(
  'the ID or number of a Google Cloud project, such as shop-prod-123456, and not its display name',
  (text) => /^(?:projects\/)?((?:[a-z][a-z0-9.-]{1,60}:)?[a-z][a-z0-9-]{2,28}[a-z0-9]|\d{6,19})$/.exec(text)?.[1],
);

export const identityProvider = typed(
  'projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER, as "quota-canary gcloud --deployed" gives it',
  (text) =>
    /^(?:(?:https:)?\/\/iam\.googleapis\.com\/)?(projects\/\d+\/locations\/global\/workloadIdentityPools\/[a-z0-9-]+\/providers\/[a-z0-9-]+)$/.exec(
      text,
    )?.[1],
);

export function oneOf<const T extends string>(...choices: T[]): z.ZodType<T> {
  return typed(`one of ${choices.join(', ')}`, (text) => choices.find((choice) => choice === text.toLowerCase()));
}

export const flag = typed('true or false', (text) => {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : undefined;
});

export const label = typed('a name of up to 64 letters, digits, spaces, dots, dashes or underscores', readLabel);

export function readLabel(text: string): string | undefined {
  return /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,63}$/u.test(text) ? text : undefined;
}

export const MODEL_ID = 'a model ID, such as gemini-3.8-flash';

export function readModel(text: string): string | undefined {
  const id = text.trim().replace(/^models\//i, '');
  if (!/^\w[\w.:@/-]{0,99}$/.test(id) || id.includes('..')) return undefined;
  return /^(gemini|gemma|imagen|veo)-/i.test(id) ? id.toLowerCase() : id;
}

export const model = typed(MODEL_ID, readModel);

export const variable = typed('the name of an environment variable, never the key itself', (text) => {
  const name = text.replace(/^\$\{?|\}$/g, '');
  return /^[A-Za-z_]\w{0,127}$/.test(name) && redact(name) === name ? name : undefined;
});

export const channel = typed(
  'a channel ID such as C0123456789, or a name in quotes such as "#alerts" (a bare # starts a comment)',
  (text) =>
    /^(?:https:\/\/\S+\/archives\/|<#)?([CGD][A-Z0-9]{1,20})(?:\|[^>]*>|>|\/)?$/.exec(text)?.[1] ??
    text.match(/^#?([a-z0-9][\w.-]{0,79})$/)?.[1]?.replace(/^/, '#'),
);

export const mention = typed(
  'the ID of a user (U0123456789) or a group (S0123456789), or here or channel',
  (text) => /^(?:<!subteam\^|<[@!]|@)?([UWS][A-Z0-9]{1,20}|here|channel)(?:\|[^>]*)?>?$/.exec(text)?.[1],
);

export const timezone = typed('a time zone such as Europe/Berlin, America/New_York or UTC', (text) => {
  if (text.toUpperCase() === 'UTC') return 'UTC';
  return IANAZone.isValidZone(text)
    ? new Intl.DateTimeFormat('en', { timeZone: text }).resolvedOptions().timeZone
    : undefined;
});

const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

export const weekday = typed('a day of the week, such as Monday', (text) => {
  const index = WEEKDAYS.findIndex((day) => text.length >= 3 && day.startsWith(text.toLowerCase()));
  return index < 0 ? undefined : index + 1;
});

export const hour = typed('a whole hour from 0 to 23, such as 9 or 09:00', (text) => {
  const [, digits, half] = /^(\d{1,2})(?::00)? ?(am|pm)?$/i.exec(text) ?? [];
  if (!digits || Number(digits) > (half ? 12 : 23)) return undefined;
  return half ? (Number(digits) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(digits);
});

const LONGEST_LINK = 600;

export const webAddress = typed(
  `an http or https address of up to ${LONGEST_LINK} characters, with no password in it`,
  (text) => {
    const href = readUrl(text)?.href;
    return href && href.length <= LONGEST_LINK ? href : undefined;
  },
);

export const origin = typed('an address with no path, such as https://quota.example.com', (text) => {
  const url = readUrl(text);
  return url && url.href === `${url.origin}/` ? url.origin : undefined;
});

export const heartbeat = typed(
  'an http or https address with no password in it, or a variable that holds one, as in $HEARTBEAT_URL',
  (text): Config['heartbeat'] | undefined => {
    const [name, url] = [/^\$\{?([A-Za-z_]\w{0,127})\}?$/.exec(text)?.[1], readUrl(text)?.href];
    return name ? { variable: name } : url ? { url } : undefined;
  },
);

export const baseUrl = typed(
  'an address such as https://generativelanguage.googleapis.com, with no key or query in it',
  (text) => {
    const url = readUrl(text);
    if (!url || url.search || url.hash || url.href.length > 300) return undefined;
    return isPlainHttpToGoogle(url) ? undefined : url.href.replace(/\/+$/, '');
  },
);

export const email = typed('an e-mail address', (text) => (z.email().safeParse(text).success ? text : undefined));

// SSM keeps names that start with "aws" or "ssm" for itself.
export const stackName = typed(
  'up to 40 letters, digits or dashes, starting with a letter but not with aws or ssm',
  (text) => (/^(?!aws|ssm)[a-z][a-z0-9-]{0,39}$/i.test(text) ? text : undefined),
);

const location = typed('a location of Vertex AI, such as global, eu or us-central1', (text) =>
  /^(?:global|[a-z]{2}|[a-z]{2,15}-[a-z]{3,15}\d{1,2})$/i.test(text) ? text.toLowerCase() : undefined,
);

/** One, a list, or several with commas between them. */
export const locations = z.preprocess(
  (input) => (typeof input === 'string' ? input.split(',') : input),
  z
    .array(location, { error: 'must be a location or a list of them' })
    .min(1, { error: 'must name a location' })
    .max(10, { error: 'may name at most 10' }),
);

export const probeEvery = typed('a whole number of minutes from 1 to 120, such as 3 min', (text) => {
  const minutes = Number(/^(\d{1,3}) ?(?:m|mins?|minutes?)?$/i.exec(text)?.[1]);
  return minutes >= 1 && minutes <= 120 ? minutes : undefined;
});

const FIXED_HEADERS = /^(?:host|content-(?:length|type)|connection|transfer-encoding)$/i;

/** Its own message, which never repeats the value: that may be a secret in the wrong place. */
const headerValue = z.string({ error: 'must be text' }).transform((typedValue, context) => {
  const text = typedValue.trim().replace(/\$([A-Za-z_]\w*)/g, (_, name: string) => `\${${name}}`);
  const fixed = text.replace(/\$\{[A-Za-z_]\w{0,127}\}/g, '');
  const looksSecret = redact(fixed) !== fixed || /[\w+/=-]{24,}/.test(fixed) || /^[A-Z][A-Z\d]*_[A-Z\d_]+$/.test(text);
  if (text && !looksSecret && /^[\w .,:;=/+@-]{0,200}$/.test(fixed)) return text;
  context.addIssue({
    code: 'custom',
    message: 'must be plain words, and name a variable for anything secret, as in "Bearer $GATEWAY_TOKEN"',
  });
  return z.NEVER;
});

export const headers = z
  .record(z.string(), headerValue, { error: 'must give a value for each header’s name' })
  .transform((all, context) => {
    for (const name of Object.keys(all).filter((one) => !/^[A-Za-z][\w-]{0,63}$/.test(one) || FIXED_HEADERS.test(one)))
      context.addIssue({ code: 'custom', path: [name], message: 'is not the name of a header that may be set' });
    return Object.fromEntries(Object.entries(all).map(([name, value]) => [name.toLowerCase(), value]));
  });
