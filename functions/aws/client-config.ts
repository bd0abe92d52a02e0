import { SECOND } from '../common/time.ts';

/** The SDK's default is to wait for ever. */
export const BOUNDED = {
  maxAttempts: 4,
  requestHandler: { connectionTimeout: 2 * SECOND, requestTimeout: 5 * SECOND, throwOnRequestTimeout: true },
};
