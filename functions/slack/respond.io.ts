import { SECOND } from '../common/time.ts';
import { type Message, simplerForms } from './blocks.ts';

const SLACK_HOSTS = ['https://hooks.slack.com', 'https://hooks.slack-gov.com'];
const TIMEOUT_MS = 5 * SECOND;

/** Only Slack's own hosts get a reply, and a stand-in that `SLACK_API_URL` names. */
export function isResponseUrl(url: string, slackApiUrl: string | undefined): boolean {
  const allowed = slackApiUrl ? [...SLACK_HOSTS, new URL(slackApiUrl).origin] : SLACK_HOSTS;
  return URL.canParse(url) && allowed.includes(new URL(url).origin);
}

/** Answers a command or a click, to its sender alone. Throws if Slack did not take it, without naming the secret URL. */
export async function respond(fetcher: typeof fetch, url: string, message: Message): Promise<void> {
  let status: number | string = 'no reply';
  for (const form of simplerForms(message)) {
    const response = await fetcher(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      // Without `replace_original: false`, the answer to a click would overwrite the alert.
      body: JSON.stringify({ ...form, response_type: 'ephemeral', replace_original: false }),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => undefined);
    const body = (await response?.text().catch(() => '')) ?? '';
    const refusesBlocks = /invalid_blocks|msg_blocks_too_long|invalid_attachments/.test(body);
    if (response?.ok && !refusesBlocks) return;
    status = response?.status ?? 'no reply';
    // How Slack refuses a block here is not documented, so any refusal may be that.
    if (!response) break;
  }
  throw new Error(`Slack did not take the answer (${status}).`);
}
