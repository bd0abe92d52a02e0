import { setImmediate as settle } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../functions/common/time.ts';
import { runJob } from '../../functions/jobs/run-job.ts';
import { tick } from '../../functions/jobs/tick.ts';
import { SlackChat } from '../../functions/slack/web.io.ts';
import { openStore } from '../../functions/store/store.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';
import { SLACK_TOKEN } from '../../infra/sandbox/slack.ts';
import { withReceivers } from '../support/receivers.ts';
import { Story } from '../support/story.ts';

export const LONGEST_STALL_MS = 2 * SECOND;

class Injected extends Error {}

/** A story in which jobs really overlap, and everything under them fails at random until `calmAt`. */
export class Chaos extends Story {
  /** The latest stored state of every incident. */
  incidents = new Map();
  /** Posts that Slack accepted without the monitor learning or recording it. */
  unrecorded = 0;
  deleted = [];
  /** The causes of the faults that were confirmed and stored. A probe whose job dies first is spent, and tells nothing. */
  learnt = new Set();
  injected = new Set();
  errors = [];

  constructor(options) {
    super(options);
    withReceivers(this);
    this.calmAt = options.calmAt;
    this.random = seededRandom(options.seed + 1e6);
    this.rate = 0.01 + 0.09 * this.random();
  }

  happens(what, scale = 1) {
    const happens = this.clock.now() < this.calmAt && this.random() < this.rate * scale;
    if (happens) this.injected.add(what);
    return happens;
  }

  sleep(ms) {
    return new Promise((wake) => this.clock.at(this.clock.now() + Math.ceil(ms), () => settle(wake())));
  }

  enqueue(queued) {
    if (this.happens('lost job', 0.5)) return;
    super.enqueue(this.happens('late job', 2) ? { ...queued, at: queued.at + this.random() * 2 * MINUTE } : queued);
    if (this.happens('repeated job', 2)) super.enqueue(queued);
  }

  run(queued) {
    // A failed job comes again once its visibility timeout is over.
    return this.#start(
      (runtime) => runJob(runtime, queued),
      () => this.enqueue({ ...queued, at: this.clock.now() + 5 * MINUTE }),
    );
  }

  tick() {
    if (this.happens('overlapping ticks', 2)) void this.#start(tick);
    return this.happens('lost tick') ? undefined : this.#start(tick);
  }

  #start(work, onFailure) {
    const job = { dead: false, posted: false };
    work(this.#runtimeFor(job)).catch((error) => {
      if (!(error instanceof Injected)) this.errors.push(error);
      if (job.posted) this.unrecorded++;
      onFailure?.();
    });
    return settle();
  }

  /** Once a job has crashed, nothing that it tries has any effect. */
  async #step(job, what, act) {
    const mayCrash = (when) => {
      job.dead ||= this.happens(`crash ${when} ${what}`, 0.5);
      if (job.dead) throw new Injected();
    };
    if (this.happens('stall', 2)) await this.sleep(this.random() * LONGEST_STALL_MS);
    mayCrash('before');
    const result = await act();
    mayCrash('after');
    return result;
  }

  #tableFor(job) {
    const { table } = this.runtime.store;
    const call = (what, act) => {
      if (this.happens('throttling', 0.3)) throw new Injected();
      return this.#step(job, what, act);
    };
    const put = async (row, replaces) => {
      if (!(await table.put(row, replaces))) return false;
      const { incident, detector } = JSON.parse(row.data);
      for (const { confirmed, diagnosis } of detector?.histories ?? []) if (confirmed) this.learnt.add(diagnosis.cause);
      if (incident?.id) this.incidents.set(incident.id, incident);
      job.posted = false;
      return true;
    };
    return {
      get: async (key) => call('read', () => table.get(key)),
      put: async (row, replaces) => call('write', () => put(row, replaces)),
      query: (pk, range) => table.query(pk, range),
      due: async (until) => call('read', () => table.due(until)),
    };
  }

  async #toSlack(job, url, init) {
    if (this.happens('Slack 429')) return new Response('', { status: 429, headers: { 'retry-after': '7' } });
    if (this.happens('Slack 5xx')) return new Response('', { status: 503 });
    if (this.alerts.length > 0 && this.happens('deleted message', 0.3))
      this.deleted.push(...this.slack.messages.splice(this.slack.messages.indexOf(this.alerts.at(-1)), 1));
    const before = this.slack.messages.length;
    const response = await this.runtime.fetch(url, init);
    job.posted = this.slack.messages.length > before;
    if (!job.posted || !this.happens('answer lost')) return response;
    this.unrecorded++;
    job.posted = false;
    return new Response('', { status: 500 });
  }

  async #toReceiver(url, init) {
    if (this.happens('receiver 429')) return new Response('', { status: 429, headers: { 'retry-after': '9' } });
    if (this.happens('receiver 5xx', 3)) return new Response('', { status: 500 });
    const response = await this.runtime.fetch(url, init);
    if (!this.happens('receiver hangs after taking it')) return response;
    await this.sleep(15 * SECOND);
    throw new Error('No reply.');
  }

  async #toGemini(url, init) {
    const response = await this.runtime.fetch(url, init);
    if (!this.happens('Gemini hangs')) return response;
    await this.sleep(20 * SECOND);
    throw new Error('No reply.');
  }

  #runtimeFor(job) {
    const toSlack = (url, init) => this.#step(job, 'send', () => this.#toSlack(job, url, init));
    return {
      ...this.runtime,
      store: openStore(this.#tableFor(job), this.clock.now, (error) => this.errors.push(error)),
      queue: { send: (jobs) => this.#step(job, 'queueing', () => this.runtime.queue.send(jobs)) },
      chat: new SlackChat({ token: async () => SLACK_TOKEN, apiUrl: undefined, fetch: toSlack }),
      fetch: (url, init) =>
        url.includes('googleapis')
          ? this.#step(job, 'probe', () => this.#toGemini(url, init))
          : this.#step(job, 'event', () => this.#toReceiver(url, init)),
      page: (page) => this.#step(job, 'event', () => this.runtime.page(page)),
    };
  }
}
