import { refusalFor } from '../../infra/sandbox/gemini-replies.ts';

/** The status and body with which Gemini refuses for `cause`. */
export function refusal(cause, { now = 0, key = 'unused-key', rpd = 10_000, rpm = 1000, ...met } = {}) {
  const { status, body } = refusalFor(
    { cause, ...met },
    { model: 'gemini-3.8-flash', rpd, rpm, tpm: 2_000_000 },
    key,
    now,
  );
  return { status, body: JSON.stringify(body) };
}
