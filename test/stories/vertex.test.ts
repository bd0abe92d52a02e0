import { setImmediate as settle } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { sandboxKey } from '../../infra/sandbox/gemini.ts';
import { GOOGLE_TOKEN } from '../../infra/sandbox/google-cloud.ts';
import { at, FLASH, PAID, Story, shop, words } from '../support/story.ts';
import { clientOf } from '../support/workers.ts';

const onVertex = (locations, cloudProject = 'shop-123456') => ({
  cloudProject,
  vertex: { locations },
  models: { [FLASH]: {} },
});
const spell = (more) => ({ cause: 'shared_capacity', from: '10:30', until: '11:30', ...more });

function answering(story, status, body, [from, until] = ['10:30', '11:30']) {
  const { gemini } = story;
  const isOn = () => story.clock.now() >= at(from) && story.clock.now() < at(until);
  story.gemini = (url, request) => (isOn() && request.method === 'POST' ? { status, body } : gemini(url, request));
  return story;
}

describe('Vertex AI', () => {
  it('is probed about every 3 minutes at each location’s own host, off Provisioned Throughput', async () => {
    const story = new Story({ projects: { shop: onVertex(['global', 'eu', 'us-central1']) } });
    const [{ gemini }, sent] = [story, []];
    story.gemini = (url, request) => sent.push({ url, ...request }) && gemini(url, request);
    await story.until('16:00');
    const probes = sent.filter(({ url }) => url.endsWith(':generateContent'));
    expect([...new Set(probes.map(({ url }) => url.replace(/\/publishers.*/, '')))].sort()).toEqual([
      'https://aiplatform.eu.rep.googleapis.com/v1/projects/shop-123456/locations/eu',
      'https://aiplatform.googleapis.com/v1/projects/shop-123456/locations/global',
      'https://us-central1-aiplatform.googleapis.com/v1/projects/shop-123456/locations/us-central1',
    ]);
    expect(probes.every(({ headers }) => headers['x-vertex-ai-llm-request-type'] === 'shared')).toBe(true);
    expect(Math.abs(probes.length / 3 - 120)).toBeLessThan(20);
    expect(story.slack.messages).toEqual([]);
  });

  it.each([
    ['embed', `publishers/google/models/${FLASH}:predict`, { instances: [{ content: 'a' }] }],
    ['openai', 'endpoints/openapi/chat/completions', { model: `google/${FLASH}`, max_tokens: 1 }],
  ])('is probed in its own form of the %s API, and a pass there is understood', async (api, path, body) => {
    const story = new Story({ projects: { shop: { ...onVertex(['global']), models: { [FLASH]: { api } } } } });
    const [{ gemini }, sent] = [story, []];
    story.gemini = (url, request) => sent.push({ url, ...request }) && gemini(url, request);
    await story.until('10:30');
    const url = `https://aiplatform.googleapis.com/v1/projects/shop-123456/locations/global/${path}`;
    expect(JSON.parse(sent.find((request) => request.url === url).body)).toMatchObject(body);
    expect([new Set(story.probes().map(({ cause }) => cause)), story.slack.messages]).toEqual([new Set(['ok']), []]);
  });

  it('a busy location is one alert for its projects, which names the location that works and no quota', async () => {
    const projects = { shop: onVertex(['us-central1', 'global']), ads: onVertex(['us-central1'], 'ads-1234567') };
    const story = await new Story({ projects, faults: [spell({ location: 'us-central1' })] }).until('11:20');
    const [alert, ...others] = story.alerts.map(words);
    expect(others).toEqual([]);
    expect(alert).toMatch(/not your quota/);
    expect(alert).toMatch(/The location global works/);
    expect(alert).toContain('ads');
    expect(alert).not.toMatch(/daily|AI Studio/i);
    expect((await story.until('12:00')).all('resolved')).toHaveLength(1);
  });

  it('hours of bare 429s are never daily, and slow the gate without pausing it', async () => {
    const story = new Story({
      projects: { shop: onVertex(['global']) },
      faults: [spell({ bare: true, until: '16:00' })],
    });
    const states = new Set();
    for (const time of ['10:45', '12:00', '15:30']) states.add((await (await story.until(time)).gate()).state);
    expect([...states]).toEqual(['ramping']);
    expect(story.all('alert').map(({ cause }) => cause)).toEqual(['shared_capacity']);
    expect(await story.say('report this week')).not.toMatch(/AI Studio|daily quota ran out/);
    expect(await story.say('evidence shop')).toMatch(
      /aiplatform.googleapis.com[\s\S]*print-access-token|print-access-token[\s\S]*aiplatform/,
    );
    expect(JSON.stringify([story.slack.messages, story.slack.answers])).not.toContain(GOOGLE_TOKEN);
  });

  it('a policy that forbids one location leaves the other passing', async () => {
    const story = new Story({ projects: { shop: onVertex(['us-central1', 'global']) } });
    const { gemini } = story;
    const error = {
      code: 403,
      status: 'PERMISSION_DENIED',
      message: 'Location violates constraints/gcp.resourceLocations.',
    };
    story.gemini = (url, request) =>
      url.includes('us-central1') ? { status: 403, body: { error } } : gemini(url, request);
    expect(await (await story.until('11:00')).say('status')).toMatch(/🟢 shop\/\S+@global/);
    expect(story.alerts.map(words)).toEqual([expect.stringContaining('The location global works')]);
  });

  it('usage gives requests and the share of 429s, and no share of a quota', async () => {
    const story = new Story({
      projects: { shop: onVertex(['global']) },
      traffic: [{ from: '10:00', until: '12:00', perMinute: 50 }],
      faults: [spell({ share: 0.4 })],
    });
    expect(await (await story.until('11:10')).say('usage')).toMatch(/3,\d{3} requests today|2,\d{3} requests today/);
    expect(await story.say('usage')).toMatch(/no daily quota[\s\S]*got a 429, which is 2\d(\.\d)?% of all/);
    expect(story.all('alert').map(({ cause }) => cause)).toEqual(['shared_capacity']);
  });
});

it('the client reports a busy pool under its location, and retries it', async () => {
  const projects = { shop: { ...onVertex(['us-central1', 'global']), models: { [FLASH]: { probe: false } } } };
  const story = await new Story({ projects }).until('10:01');
  let sent = 0;
  const busy = {
    error: { code: 429, message: 'Resource exhausted. Please try again later.', status: 'RESOURCE_EXHAUSTED' },
  };
  const call = clientOf(story, async () =>
    ++sent % 3 === 0 ? Response.json({}) : Response.json(busy, { status: 429 }),
  );
  const path = `v1/projects/shop-123456/locations/us-central1/publishers/google/models/${FLASH}:generateContent`;
  for (let minute = 0; minute < 15; minute++) {
    const reply = call(`https://us-central1-aiplatform.googleapis.com/${path}`, { method: 'POST', body: '{}' });
    await settle();
    await story.wait(60);
    expect((await reply).status).toBe(200);
  }
  expect(story.all('alert')).toMatchObject([{ cause: 'shared_capacity', targets: [`shop/${FLASH}@us-central1`] }]);
});

describe('a gateway', () => {
  const gated = () =>
    new Story({ projects: shop({ ...PAID, api: 'openai' }, { baseUrl: 'https://llm.example.com/v1' }) });

  it('with a spent budget calls a person, and does not blame Google or slow the gate', async () => {
    const body = {
      error: { message: 'Budget has been exceeded! Current cost: 12.5, Max budget: 10', type: 'budget_exceeded' },
    };
    const story = await answering(gated(), 400, body).until('10:45');
    expect(story.alerts.map(words)).toEqual([expect.stringMatching(/Raise the budget[\s\S]*It was the gateway/)]);
    expect([story.alerts[0].notifies.length, (await story.gate()).state]).toEqual([1, 'open']);
    expect((await story.until('12:30')).all('resolved')).toHaveLength(1);
  });

  it('that refuses its own key is not sent to AI Studio', async () => {
    const story = await answering(gated(), 401, { error: { message: 'This key has expired.' } }).until('10:45');
    expect(words(story.alerts[0])).toMatch(/^(?![\s\S]*AI Studio)[\s\S]*the gateway’s own settings/);
  });

  it.each([
    { error: { message: 'No deployments available for selected model, Try again in 30 seconds.' } },
    { message: 'Slow down' },
    { error: { message: 'Your daily limit is reached' } },
  ])('whose own 429 is %j for hours is never taken for Google’s daily limit', async (body) => {
    const story = await answering(gated(), 429, body, ['10:30', '15:00']).until('14:50');
    expect(story.all('alert').map(({ cause }) => cause)).toEqual(['gateway_limit']);
  });
});

it('a key of express mode is sent with no project in the path, and a pasted bare 429 is then a busy pool', async () => {
  const story = new Story({ projects: { shop: { vertex: { location: 'global' }, models: { [FLASH]: {} } } } });
  const [{ gemini }, sent] = [story, []];
  story.gemini = (url, request) => sent.push([url, request.headers['x-goog-api-key']]) && gemini(url, request);
  await story.until('10:10');
  expect(sent.at(-1)).toEqual([
    `https://aiplatform.googleapis.com/v1/publishers/google/models/${FLASH}:generateContent`,
    sandboxKey('shop'),
  ]);
  expect(await story.say('explain 429 Resource has been exhausted (e.g. check quota).')).toContain('shared capacity');
});
