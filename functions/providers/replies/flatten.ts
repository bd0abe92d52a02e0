const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': '"', '#x27': '"' };

/**
 * Reduces JSON, Python and Go printouts, nested escapes and chat quoting to one line with one kind of quote,
 * so that the same patterns read them all, whole or cut off. Every pattern used on it is bounded in length.
 */
export function flatten(text: string): string {
  return (
    text
      .replace(/&(amp|lt|gt|quot|#39|#x27);/g, (_, name: string) => ENTITIES[name] ?? '')
      .replace(/^>+/gm, ' ')
      .replace(/(?:\p{Cc}|\\u001b|\\x1b)\[[\d;]{0,20}m/gu, '')
      .replace(/\\+(u[0-9a-fA-F]{4}|[nrt]|)/g, (_, escaped: string) => {
        if (escaped.length > 1) return String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
        return escaped ? ' ' : '';
      })
      .replace(/['‘’“”`]/g, '"')
      .replace(/[\s│\u200b]+/g, ' ')
      .replace(/" \+ "/g, '')
      // A terminal wraps a long line at any dot.
      .replace(/ ?\. ?googleapis ?\. ?com\b/g, '.googleapis.com')
  );
}

export function isWebPage(text: string): boolean {
  return /<(?:!doctype html|html|title)[ >]/i.test(text);
}
