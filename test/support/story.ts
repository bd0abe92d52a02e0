import { parseConfig } from '../../functions/config/parse.ts';
import { sign } from '../../functions/http/signature.ts';
import { paragraphsOf } from '../../functions/slack/blocks.ts';
import { plain } from '../../infra/local/terminal.ts';
import { SIGNING_SECRET, sandboxToken, World } from '../../infra/sandbox/world.ts';

export const FLASH = 'gemini-3.8-flash';
export const LITE = 'gemini-3.5-flash-lite';
export const MONITOR = 'https://monitor.example';
export const PAID = { rpd: 10_000, rpm: 1000 };
export const FREE = { rpd: 20, rpm: 5 };

/** A time on Tuesday 12 January 2027, UTC, whose quota day ends at "32:00". A whole ISO time is taken as it is. */
export function at(time) {
  if (typeof time === 'number' || time.includes('T')) return new Date(time).getTime();
  const [hours, minutes, seconds = 0] = time.split(':').map(Number);
  return Date.UTC(2027, 0, 12, hours, minutes, seconds);
}

export function configOf(projects, rest = {}) {
  return parseConfig(
    JSON.stringify({ slack: { channel: 'C0MAIN', mention: 'S0ONCALL' }, publicUrl: MONITOR, projects, ...rest }),
    'test.yaml',
  );
}

export const shop = (limits = PAID, more = {}) => ({ shop: { models: { [FLASH]: limits }, ...more } });

export function manyProjects(count, models = { [FLASH]: PAID }) {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`team-${index}`, { models }]));
}

export function flowOf({ from, until, perMinute, ...rest }) {
  const flow = { project: 'shop', model: FLASH, stepMinutes: 1, inputTokens: 1000, key: 'web', reported: false };
  return { ...flow, ...rest, from: at(from), until: at(until), perMinute: [perMinute].flat() };
}

/** A message as a reader in UTC sees it. */
export function words(message) {
  return plain(paragraphsOf(message).join('\n'), 'UTC').replace(/\p{Cc}\[\d+m/gu, '');
}

export function slackHeaders(body, now, secret = SIGNING_SECRET) {
  const timestamp = String(Math.floor(now / 1000));
  return {
    'content-type': 'application/x-www-form-urlencoded',
    'x-slack-request-timestamp': timestamp,
    'x-slack-signature': sign(secret, timestamp, body),
  };
}

/** The monitor in the sandbox, with the ways in that people and applications have. */
export class Story extends World {
  events = [];
  #requests = 0;

  constructor({
    projects = shop(),
    config = {},
    faults = [],
    start = '10:00',
    noise = { overloaded: 0, rpm: 0 },
    seed = 1,
    table,
    traffic = [],
    limits,
    quirks,
  } = {}) {
    const timed = faults.map((fault) => ({
      ...fault,
      from: at(fault.from),
      until: at(fault.until),
      hintAt: fault.hintAt && at(fault.hintAt),
    }));
    super(
      {
        config: configOf(projects, config),
        start: at(start),
        faults: timed,
        noise,
        seed,
        traffic: traffic.map(flowOf),
        limits,
        quirks,
      },
      table,
    );
    this.onEvent = (event) => this.events.push(event);
  }

  async until(time) {
    await this.clock.runUntil(at(time));
    return this;
  }

  wait(seconds) {
    return this.until(this.clock.now() + seconds * 1000);
  }

  all(event) {
    return this.events.filter((one) => one.event === event);
  }

  probes(from = 0, until = '9999-01-01T00:00Z') {
    return this.all('probe').filter((probe) => probe.at >= at(from) && probe.at < at(until));
  }

  get alerts() {
    return this.slack.messages.filter(({ threadTs }) => !threadTs);
  }

  get replies() {
    return this.slack.messages.filter(({ threadTs }) => threadTs);
  }

  responseUrl() {
    return `https://hooks.slack.com/commands/T1/${++this.#requests}/secret`;
  }

  post(form) {
    const body = new URLSearchParams(form).toString();
    return this.app.request('/slack', { method: 'POST', body, headers: slackHeaders(body, this.clock.now()) });
  }

  async #answerTo(response, url) {
    const inline = await response.text();
    await this.wait(0);
    return inline ? JSON.parse(inline) : this.slack.answers.findLast((answer) => answer.url === url);
  }

  /** Types `/quota text`, and gives the answer. */
  async ask(text, user = 'U0ASKER') {
    const url = this.responseUrl();
    return this.#answerTo(await this.post({ command: '/quota', text, user_id: user, response_url: url }), url);
  }

  async say(text) {
    return words(await this.ask(text));
  }

  async click(message, label, user = 'U0CLICKER') {
    const button = message.blocks
      .flatMap((block) => (block.type === 'actions' ? block.elements : []))
      .find(({ text }) => text.text.startsWith(label));
    const url = this.responseUrl();
    const payload = {
      type: 'block_actions',
      user: { id: user },
      response_url: url,
      actions: [{ action_id: button.action_id, value: button.value }],
    };
    return this.#answerTo(await this.post({ payload: JSON.stringify(payload) }), url);
  }

  async observe(reports, token = sandboxToken('shop')) {
    const body = JSON.stringify([reports].flat().map((report) => ({ project: 'shop', model: FLASH, ...report })));
    const response = await this.app.request('/v1/observations', {
      method: 'POST',
      body,
      headers: { authorization: `Bearer ${token}` },
    });
    await this.wait(0);
    return response;
  }

  async gate(client = 'one', project = 'shop') {
    const headers = { authorization: `Bearer ${sandboxToken(project)}` };
    return (await this.app.request(`/v1/gate/${project}/${FLASH}?client=${client}`, { headers })).json();
  }
}
