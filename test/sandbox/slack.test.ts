import { describe, expect, it } from 'vitest';
import { section } from '../../functions/slack/blocks.ts';
import { SlackChat, slackClient } from '../../functions/slack/web.io.ts';
import { SLACK_TOKEN, SlackStandIn } from '../../infra/sandbox/slack.ts';
import { asFetch } from '../../infra/sandbox/stand-in.ts';

function connect(token = SLACK_TOKEN) {
  const slack = new SlackStandIn(() => 1_800_000_000_000);
  const access = { apiUrl: undefined, fetch: asFetch(slack.handle) };
  return { slack, client: slackClient(token, access), chat: new SlackChat({ ...access, token: async () => token }) };
}

const plain = (length) => ({ type: 'plain_text', text: 'x'.repeat(length) });
const button = { type: 'button', action_id: 'same', text: plain(3) };
const chart = (name) => ({
  type: 'data_visualization',
  title: 'Chart',
  chart: { type: 'bar', series: [{ name, data: [{ label: 'Mon', value: 1 }] }], axis_config: { categories: ['Mon'] } },
});

describe('the Slack stand-in', () => {
  it.each([
    ['51 blocks', Array(51).fill({ type: 'divider' })],
    ['a long section', [{ type: 'section', text: plain(3001) }]],
    ['an empty section', [{ type: 'section', text: plain(0) }]],
    ['a long header', [{ type: 'header', text: plain(151) }]],
    ['11 context elements', [{ type: 'context', elements: Array(11).fill(plain(1)) }]],
    ['a repeated action', [{ type: 'actions', elements: [button, button] }]],
    ['a long series name', [chart('x'.repeat(21))]],
    ['three charts', Array(3).fill(chart('ok'))],
    ['an empty cell', [{ type: 'table', rows: [[{ type: 'raw_text', text: '' }]] }]],
  ])('refuses %s', async (_, blocks) => {
    await expect(connect().client.chat.postMessage({ channel: 'C1', text: 'hi', blocks })).rejects.toThrow(
      'invalid_blocks',
    );
  });

  it('refuses a bad token, channel, thread or edit', async () => {
    const { chat } = connect();
    const message = { text: 'hi', blocks: [] };
    const { ts } = await chat.post('C1', message);
    expect(await connect('xoxb-other').chat.post('C1', message)).toMatchObject({ error: 'invalid_auth' });
    expect(await chat.post('nowhere', message)).toMatchObject({ error: 'channel_not_found', gone: false });
    const reply = await chat.post('C1', message, { ts });
    expect(await chat.post('C1', message, { ts: reply.ts })).toMatchObject({
      error: 'cannot_reply_to_message',
      gone: true,
    });
    expect(await chat.edit('C1', '1.0', message)).toMatchObject({ error: 'message_not_found', gone: true });
    expect(await chat.edit('C1', ts, { text: 'x'.repeat(4001), blocks: [] })).toMatchObject({ error: 'msg_too_long' });
  });

  it('limits the rate of posts, and the client neither sleeps nor resends', async () => {
    const { chat, slack } = connect();
    const sent = await Promise.all(Array.from({ length: 6 }, () => chat.post('C1', { text: 'hi', blocks: [] })));
    expect([sent.at(-1), slack.refusals]).toEqual([
      { ok: false, error: 'ratelimited', retryAfterMs: 1000 },
      ['ratelimited'],
    ]);
  });
});

it('a message whose blocks are refused is sent plainer', async () => {
  const { chat, slack } = connect();
  await chat.post('C1', { text: 'hi', blocks: [chart('x'.repeat(21))], plainBlocks: section('In words') });
  await chat.post('C1', { text: 'hi', blocks: Array(51).fill(section('Line')[0]) });
  expect(slack.messages).toMatchObject([
    { blocks: section('In words') },
    { blocks: [], text: expect.stringContaining('Line\nLine') },
  ]);
});

it('a reply to a deleted message is posted at the top level', async () => {
  const { chat, slack } = connect();
  expect(await chat.post('C1', { text: 'hi', blocks: [] }, { ts: '1.0' })).toMatchObject({ ok: true });
  expect(slack.messages).toMatchObject([{ threadTs: undefined }]);
});
