import type { Basis, Cause } from '../detection/causes.ts';
import type { Verdict } from './replies/classify.ts';
import type { Reason } from './replies/reasons.ts';

// The advice that is the same for every provider.

export interface AdvisedFault {
  cause: Cause;
  basis: Basis;
  reply: Verdict;
}

export const PACE =
  'Send requests through one queue that limits how many start each minute. Retry in one place only, after a random wait.';
export const TRIM = 'Trim history and attachments, or cache the context.';
export const CORRECT =
  'Retrying will not help. The reply says what is wrong with the request or its address: correct that.';
export const NOT_GOOGLE = 'It was the gateway that refused, so Google and its quotas may be fine.';
export const SIGN_IN =
  'On your own machine, run `gcloud auth application-default login` or set GOOGLE_APPLICATION_CREDENTIALS. On AWS, run the lines that `quota-canary gcloud --deployed` prints.';

function byReason(reason: Reason, api: string): string[] {
  const advice: Record<Reason, string[]> = {
    api_disabled: [
      `Turn the API on with \`gcloud services enable ${api} --project=PROJECT\`, for the project that the reply names. It takes a few minutes to apply.`,
    ],
    missing_role: [
      'Grant the caller the permission that the reply names. For `aiplatform.endpoints.predict`, that is the role `roles/aiplatform.user`. Check the project’s ID too.',
    ],
    org_policy: [
      'Your organisation’s policy forbids this model, location or network. Ask its Google Cloud administrator to allow it.',
    ],
    app_check: ['Set up Firebase App Check for the app, and enforce it for Firebase AI Logic.'],
    service_agents: ['Google is still setting up the project. Try again in a few minutes; nothing needs changing.'],
    billing_disabled: [
      'Link a billing account to the project that the reply names: `gcloud billing projects link PROJECT --billing-account=ACCOUNT`.',
    ],
    token_expired: [
      'Refresh the access token, which lasts an hour, and let a Google client library do that from now on. For your own account, run `gcloud auth application-default login`.',
    ],
    key_unsupported: [
      'This address takes an OAuth access token, so another API key will not help. Call it with a service account’s token, or send the key to the API that issued it.',
    ],
    sign_in: [SIGN_IN],
    provisioned_throughput: [
      'Your Provisioned Throughput is used up. Let requests spill over to pay-as-you-go, by leaving out the request type `dedicated`, or buy more.',
    ],
    live_sessions: [
      'Too many Live sessions are open at once. Close each session when it is done, also after an error, since a leaked one counts until it times out.',
    ],
    grounding: ['Try the call without Search grounding, which has a quota apart from the model’s.'],
    gateway_budget: ['Raise the budget of the gateway’s key or team, or add credit there.', NOT_GOOGLE],
    gateway_rate: [
      'Slow down, or raise the gateway’s own rate limit. If it shares one Google key among its users, give it yours.',
      NOT_GOOGLE,
    ],
    gateway_cooldown: [
      'The gateway has paused this model after errors from its provider. Wait for that to end, and read the gateway’s log for the error that began it.',
    ],
    gateway_channel: [
      'The gateway has no working route to this model. Check the model’s name, and the gateway’s channels for it.',
      NOT_GOOGLE,
    ],
  };
  return advice[reason];
}

/** The advice that a reply's reason or its gateway calls for, if any. `api` is the provider's service. */
export function specificAdvice({ cause, reply: { reason, gateway } }: AdvisedFault, api: string): string[] | undefined {
  if (reason) return byReason(reason, api);
  const isAboutAccess = ['auth', 'permission', 'model_not_found', 'billing'].includes(cause);
  return gateway?.spoke && isAboutAccess
    ? ['Check the key, and the models that it may use, in the gateway’s own settings.', NOT_GOOGLE]
    : undefined;
}
