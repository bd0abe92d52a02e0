import { googleError } from '../../infra/sandbox/gemini-replies.ts';
import { FLASH } from './story.ts';

export const ON_VERTEX = {
  cloudProject: 'shop-123456',
  vertex: { locations: ['us-central1', 'global'] },
  models: { [FLASH]: {} },
};
export const BUSY_REGION = { cause: 'shared_capacity', location: 'us-central1' };

/** Has Vertex AI refuse the first probe's token as expired. Gives a count of the sign-ins. */
export function expireOnce(world) {
  const { gemini } = world;
  world.gemini = () => {
    world.gemini = gemini;
    return googleError(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.');
  };
  return () => world.googleRequests.filter(({ url }) => url.endsWith('/token')).length;
}
