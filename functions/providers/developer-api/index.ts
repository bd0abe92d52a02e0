import { nextUtcMidnight } from '../../common/calendar.ts';
import type { Provider } from '../provider.ts';
import { classify } from '../replies/classify.ts';
import { advice } from './advice.ts';
import { quotaDay } from './calendar.ts';
import { metadataRequest, probeRequest, reachabilityRequest } from './requests.ts';
import { expectedRecovery, firstResets, resetsAfter } from './resets.ts';

/** The Gemini Developer API, whose keys come from AI Studio. */
export const developerApi: Provider = {
  name: 'The Gemini API',
  probeRequest,
  metadataRequest,
  reachabilityRequest,
  readReply: classify,
  quotaDay,
  resetName: 'midnight Pacific time',
  firstResets,
  resetsAfter,
  unannouncedReset: nextUtcMidnight,
  expectedRecovery,
  advice,
};
