import { developerApi } from '../developer-api/index.ts';
import type { Provider } from '../provider.ts';
import { classify, onVertex } from '../replies/classify.ts';
import { advice } from './advice.ts';
import { metadataRequest, probeRequest, reachabilityRequest } from './requests.ts';

/** Gemini on Vertex AI. It has no daily quota, but its probes are budgeted and its usage is counted by the same days. */
export const vertex: Provider = {
  ...developerApi,
  name: 'Vertex AI',
  probeRequest,
  metadataRequest,
  reachabilityRequest,
  readReply: (reply, now) => onVertex(classify(reply, now)),
  advice,
};
