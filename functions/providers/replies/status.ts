import type { Cause } from '../../detection/causes.ts';

/** Per HTTP status: Google's status names, then the Interactions codes and the SDKs' exception names. */
const NAMES: [number, string, string][] = [
  [
    429,
    'RESOURCE_EXHAUSTED',
    'too_many_requests|rate_limit_exceeded|quota_exceeded|ResourceExhausted|RateLimitError|Too ?Many ?Requests|Resource (?:has been )?exhausted|exceeded your current quota|Rate limit exceeded',
  ],
  [401, 'UNAUTHENTICATED', '"authentication"|Unauthenticated|AuthenticationError'],
  [403, 'PERMISSION_DENIED', 'permission_denied|PermissionDenied(?:Error)?'],
  [404, 'NOT_FOUND', '"not_found"|NotFoundError'],
  [
    400,
    'INVALID_ARGUMENT|FAILED_PRECONDITION|OUT_OF_RANGE',
    'invalid_request|failed_precondition|parameter_unknown|InvalidArgument|BadRequestError',
  ],
  [503, 'UNAVAILABLE', 'service_unavailable|Service ?Unavailable|code = Unavailable'],
  [504, 'DEADLINE_EXCEEDED', 'deadline_exceeded|DeadlineExceeded'],
  [500, 'INTERNAL|DATA_LOSS', '"api_error"|InternalServerError|internal error'],
  [499, 'CANCELLED', '"cancelled"'],
];
const GOOGLE_NAMES = NAMES.map(([status, names]) => ({
  status,
  asField: new RegExp(`[Ss]tatus"? ?[:=] ?"?(?:StatusCode\\.)?(?:${names})\\b`),
  anywhere: new RegExp(`\\b(?:${names})\\b`),
}));
const OTHER_NAMES = NAMES.map(([status, , names]) => ({ status, pattern: new RegExp(names) }));
const CODE_FIELD = /\bcode"? ?[:=] ?"?([45]\d\d)\b/gi;
const STATUS_WITH_PHRASE =
  /(?<![\w.:/-])([45]\d\d)[ :(.]{1,3}(?:Too Many Req|Quota exceeded|Resource(?: has been)?[ _]exhausted|Rate limit|You exceeded|Unauthori[sz]ed|Forbidden|Payment Required|Service Unavailable|Bad Gateway|Gateway Time|Bad Request|Not Found)/gi;
// Only where printers put a status: a line number, a count or a duration in a log is not one.
const PRINTED_STATUS =
  /(?:^ ?|[[(](?!\d{3} [a-z])|(?:[Ee]rror|[Ee]xception|[Ss]tatus(?:[_ ]?[Cc]ode)?|ERROR|HTTP(?:\/[\d.]{1,3})?)"?[:=]? ?)([45]\d\d)(?![\w:/-]|[.,]\d| ?ms)/g;

export const NAMES_GEMINI =
  /gemini|gemma|generativelanguage|generative_?ai|genai|vertex|aiplatform|google\.api_core|Google AI/i;
/** Words for an error or a status, in the languages that logs are most often written in. */
const ERROR_WORD =
  /err(?:or|eur|ore|o)\b|exception|fail|status|\bcode\b|http|c[oó]digo|codice|fehl|fout|[eé]chec|fall[oó]|falh|bł[aą]d|hata|lỗi|gagal|ошибк|помилк|код|сбой|错误|錯誤|失败|失敗|状态|異常|异常|エラー|ステータス|오류|실패|에러|خطأ|त्रुटि/i;
/** A usual status that stands alone, and is neither a place nor a count of something. */
const LOOSE_STATUS =
  /(?<![\w.#$/-]|\d[:,]|\b(?:line|port|id|batch|page|row|item|step|chunk|limit|size|count|tokens?|took|after|in)[ :=]{1,2})(40[0-48]|429|499|50[0234])(?![\w%/-]|[.,:]\d| ?(?:ms|[kmg]b|s|sec)\b| (?!(?:is|was|as|has|après|depois|dans|lors|errors|responses)\b)[a-z]{2,20}s\b|[个条次件行])/gi;

function looseStatus(flat: string): number | undefined {
  const status = ERROR_WORD.test(flat) || NAMES_GEMINI.test(flat) ? lastNumber(flat, LOOSE_STATUS) : undefined;
  // A round number is too often a count to be taken on Gemini's name alone.
  return status && (status % 100 !== 0 || ERROR_WORD.test(flat)) ? status : undefined;
}

/** A 500 is often only the caller's own answer to the error before it. */
function lastNumber(flat: string, pattern: RegExp): number | undefined {
  const found = [...flat.matchAll(pattern)].map(([, status]) => Number(status));
  return found.findLast((status) => status !== 500) ?? found.at(-1);
}

/** From the printed status on: what comes before it is the caller's own talk, such as a job's name. */
export function fromStatusOn(flat: string): string {
  return flat.slice(Math.max(0, flat.search(STATUS_WITH_PHRASE)));
}

/** Whether the text holds Google's own error envelope, and not just a proxy's page. */
export function isGoogleError(flat: string): boolean {
  return GOOGLE_NAMES.some(({ asField }) => asField.test(flat));
}

/** Google's status. Gateways and frameworks put their own in front of it, so the innermost one counts. */
export function readStatus(flat: string, httpStatus: number | undefined): number | undefined {
  if (httpStatus === 402) return httpStatus;
  return (
    GOOGLE_NAMES.find(({ asField }) => asField.test(flat))?.status ??
    lastNumber(flat, CODE_FIELD) ??
    httpStatus ??
    lastNumber(flat, STATUS_WITH_PHRASE) ??
    lastNumber(flat, PRINTED_STATUS) ??
    GOOGLE_NAMES.find(({ anywhere }) => anywhere.test(flat))?.status ??
    OTHER_NAMES.find(({ pattern }) => pattern.test(flat))?.status ??
    looseStatus(flat)
  );
}

const CAUSE_BY_STATUS: Record<number, Cause> = {
  401: 'auth',
  402: 'billing',
  403: 'permission',
  404: 'model_not_found',
  408: 'server_error',
  409: 'server_error',
  429: 'unknown_429',
  451: 'region',
  499: 'server_error',
  503: 'overloaded',
  529: 'overloaded',
};

export function causeByStatus(status: number): Cause {
  return CAUSE_BY_STATUS[status] ?? (status >= 500 ? 'server_error' : 'bad_request');
}
