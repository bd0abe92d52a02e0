const SECRET_SHAPES = [
  /AIza[\w-]{16,}/g,
  /\bya29\.[\w.-]{16,}/g,
  /(?<=(?:api[-_]?key|[-_]token|secret)["']? ?[:=] ?["']?)[\w.~+/%=-]{16,}/gi,
  /\bAQ\.[\w.-]{16,}/g,
  /\b(?:xox[a-z]|xapp|sk)-[\w-]{12,}/g,
  /(?<=api_key:|[?&]key=|Bearer )[\w.~+/%=-]{8,}/g,
];
const MARK = '[redacted]';

/** Removes the given secrets, however a server may have escaped them, and anything shaped like a key. */
export function redact(text: string, secrets: (string | undefined)[] = []): string {
  if (!text) return text;
  const spellings = secrets.flatMap((secret) => {
    if (!secret) return [];
    if (/^[\w.-]+$/.test(secret)) return secret;
    const inJson = JSON.stringify(secret).slice(1, -1);
    return [secret, inJson, inJson.replaceAll('/', '\\/'), new URLSearchParams({ '': secret }).toString().slice(1)];
  });
  // Google's JSON writes some plain characters, such as `=`, as \u escapes.
  const plain = text.replace(/\\u00(2[b-f]|3[0-9d]|[46][1-9a-f]|[57][0-9a]|5f)/gi, (_, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return [...spellings, ...SECRET_SHAPES].reduce<string>((rest, secret) => rest.replaceAll(secret, MARK), plain);
}

/** Cuts to `length` characters, never inside a surrogate pair. Redact first, or half a key may survive. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
