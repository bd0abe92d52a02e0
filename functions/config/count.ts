/** A whole number above zero: 10000, 10,000, 10 000, 1e4, or as AI Studio shows them, 10K and 1.5M. */
export function readCount(text: string): number | undefined {
  const plain = /^\d{1,3}(?:[,_'’\s]\d{3})+$/.test(text) ? text.replace(/\D/g, '') : text;
  const [, digits, suffix = ''] = /^(\d+(?:\.\d+)?(?:e\+?\d+)?) ?([kmb])?$/i.exec(plain) ?? [];
  // Ten in some countries and ten thousand in others.
  if (!digits || /^\d{1,3}\.\d{3}$/.test(plain)) return undefined;
  const count = Number(
    (Number(digits) * 1000 ** (suffix ? 'kmb'.indexOf(suffix.toLowerCase()) + 1 : 0)).toPrecision(15),
  );
  return Number.isSafeInteger(count) && count > 0 ? count : undefined;
}

export function readDailyLimit(text: string): number | 'unlimited' | 'unknown' | undefined {
  const word = text.toLowerCase();
  return word === 'unlimited' || word === 'unknown' ? word : readCount(text);
}
