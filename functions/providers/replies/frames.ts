import { dig, parseJson } from '../../common/json.ts';

/** The JSON objects of a reply: one, an array, or a stream of events, which may end in a bare JSON error. */
export function readFrames(body: string): object[] {
  const whole = parseJson(body.trim());
  const frames = whole === undefined ? streamFrames(body) : [whole].flat();
  return frames.filter((frame): frame is object => typeof frame === 'object' && frame !== null);
}

function streamFrames(body: string): unknown[] {
  const lines = body.split(/\r?\n/);
  // A parse that fails costs far more than one that works, and a log may hold many cut-off events.
  const events = lines
    .filter((line) => /^data: ?\{/.test(line) && line.trimEnd().endsWith('}'))
    .map((line) => parseJson(line.slice('data:'.length)));
  return [...events, parseJson(lines.filter((line) => !/^(?:data|event|id)?:/.test(line)).join('\n'))];
}

// The request passed every quota; only its output was blocked or faulty.
const OUTPUT_CODES =
  /^(?:image_\w+|safety|recitation|language|prohibited_content|spii|blocklist|content_blocked|no_image|\w+_(?:call|calls|signature))$/;

/** Some gateways answer 200 to everything, and say in a shape of their own that the call failed. */
function isGatewayRefusal(frame: object): boolean {
  const has = (...keys: string[]): boolean => keys.some((key) => dig(frame, key) !== undefined);
  if (has('candidates', 'choices', 'usageMetadata', 'embedding', 'id', 'name', 'event_type')) return false;
  const hasErrorCode = ['code', 'status', 'statusCode'].some((key) => Number(dig(frame, key)) >= 400);
  return (
    hasErrorCode ||
    dig(frame, 'success') === false ||
    dig(frame, 'ok') === false ||
    dig(frame, 'errors', 0) !== undefined
  );
}

/** The error inside a reply that began with HTTP 200, as text. Model output is never searched for one. */
export function errorInside(frames: object[]): string | undefined {
  for (const frame of frames) {
    const error = dig(frame, 'error') ?? dig(frame, 'choices', 0, 'error') ?? dig(frame, 'interaction', 'error');
    const code = dig(error, 'code');
    if (typeof code === 'string' && OUTPUT_CODES.test(code)) return undefined;
    if (error && JSON.stringify(error).length > '{}'.length) return JSON.stringify({ error });
    if (isGatewayRefusal(frame)) return JSON.stringify(frame);
    if (dig(frame, 'candidates', 0, 'finishReason') === 'PUP_LIMITED_DISABLED') {
      return 'finishReason is PUP_LIMITED_DISABLED: the account is limited or disabled for policy reasons.';
    }
    if (dig(frame, 'status') === 'failed') return 'The interaction has the status "failed".';
  }
  return undefined;
}

export function looksLikeSuccess(body: string): boolean {
  return /"(?:candidates|usageMetadata|promptFeedback|embeddings?|choices|usage)" ?:/.test(body);
}

/** What the API's other successes hold: a model, a list of them, an interaction, or one event of a stream. */
export function isApiReply(frame: object): boolean {
  return ['name', 'models', 'data', 'id', 'steps', 'event_type', 'modelVersion', 'totalTokens', 'predictions'].some(
    (key) => key in frame,
  );
}
