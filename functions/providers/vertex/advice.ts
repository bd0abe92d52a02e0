import type { Cause } from '../../detection/causes.ts';
import { link } from '../../slack/text.ts';
import { type AdvisedFault, CORRECT, NOT_GOOGLE, PACE, specificAdvice, TRIM } from '../advice.ts';

const CONSOLE = 'https://console.cloud.google.com';
const QUOTAS = link(`${CONSOLE}/iam-admin/quotas?service=aiplatform.googleapis.com`, 'the project’s quotas');
const BILLING = link(`${CONSOLE}/billing`, 'Cloud Billing');
const IAM = link(`${CONSOLE}/iam-admin/iam`, 'IAM');
const STATUS = link('https://status.cloud.google.com', 'Google Cloud’s status page');
const LOCATIONS = link(
  'https://docs.cloud.google.com/gemini-enterprise-agent-platform/resources/locations',
  'the locations that serve it',
);

const FIXED = `This is a fixed quota of the project. Ask for more in ${QUOTAS}.`;
const NOT_YOURS = [`This is not your quota; see ${STATUS}. Retry slowly, after random waits, or try another location.`];

const ADVICE: Record<Cause, string[]> = {
  rpm: [PACE, FIXED],
  tpm: [TRIM, FIXED],
  ipm: [PACE, FIXED],
  short_term: [PACE, FIXED],
  unknown_429: [PACE],
  rpd: ['Stop retrying.', FIXED],
  tpd: ['Stop retrying.', FIXED],
  spend_window: ['Spread costly requests over more time.'],
  spend_cap: [`Ask a billing administrator to raise or lift the project’s spend cap in ${BILLING}.`],
  billing: [`Ask a billing administrator to check the project’s account in ${BILLING}.`],
  auth: ['Renew the caller’s credentials, and check that its service account or API key is still enabled.'],
  permission: [
    `Ask a project owner to check in ${IAM} that the caller has \`roles/aiplatform.user\`, and that the project is not suspended.`,
  ],
  region: [`Use another of ${LOCATIONS}.`],
  no_quota: [`The project has no quota for this model here. Try \`global\`, or ask for some in ${QUOTAS}.`],
  model_not_found: [`Check the model’s ID and ${LOCATIONS}. New models are often served only at \`global\`.`],
  bad_request: [CORRECT],
  tool_quota: [FIXED],
  overloaded: NOT_YOURS,
  server_error: NOT_YOURS,
  shared_capacity: [
    'This is not your quota: the pool that Google shares among its customers is busy. Retry at most twice, after random waits, and smooth out bursts.',
    'If you call one region, try `global`, which has the most room. For traffic that must pass, buy Priority or Provisioned Throughput.',
  ],
  gateway_limit: [NOT_GOOGLE],
  unreachable: [
    `This does not show that Vertex AI is down. Check the caller’s network, DNS and proxy, then ${STATUS}.`,
  ],
};

export function advice(fault: AdvisedFault): string[] {
  return specificAdvice(fault, 'aiplatform.googleapis.com') ?? ADVICE[fault.cause];
}
