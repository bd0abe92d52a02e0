import { chunks, groupBy } from '../../functions/common/lists.ts';
import { MINUTE, SECOND } from '../../functions/common/time.ts';
import { createApp } from '../../functions/http/app.ts';
import type { Queued } from '../../functions/jobs/job.ts';
import { runJob } from '../../functions/jobs/run-job.ts';
import type { LogEvent, Page, Runtime } from '../../functions/jobs/runtime.ts';
import { logDamage } from '../../functions/jobs/runtime.ts';
import { tick } from '../../functions/jobs/tick.ts';
import { signsIn } from '../../functions/providers/request.ts';
import { SlackChat } from '../../functions/slack/web.io.ts';
import { openStore } from '../../functions/store/store.ts';
import type { Table } from '../../functions/store/table.ts';
import {
  type Config,
  Fleet,
  headerVariables,
  heartbeatSecret,
  NO_CHANNEL,
  tokenName,
} from '../../functions/targets/fleet.ts';
import { ASSETS } from '../local/assets.ts';
import { VirtualClock } from './clock.ts';
import { type Fault, FaultInjector, type Noise } from './fault-injector.ts';
import { geminiStandIn, type Spent, sandboxKey } from './gemini.ts';
import { GOOGLE_TOKEN } from './google-cloud.ts';
import { MemoryTable } from './memory-table.ts';
import { seededRandom } from './random.ts';
import { SLACK_TOKEN, SlackStandIn } from './slack.ts';
import { asFetch, type StandIn } from './stand-in.ts';
import type { TrafficSetting } from './traffic.ts';
import { Traffic } from './traffic.ts';

export interface Setting extends TrafficSetting {
  config: Config;
  start: number;
  faults: Fault[];
  noise: Noise;
  seed: number;
}

export type WorldEvent = (LogEvent & { at: number }) | (Spent & { event: 'probe' });

export const SIGNING_SECRET = 'sandbox-signing-secret';
const SANDBOX_CHANNEL = 'C0SANDBOX';
const GOOGLE_CLOUD = 'https://google-cloud.invalid';
const HEARTBEAT = 'https://heartbeat.invalid/';
const REPORT_EVERY_MS = 30 * SECOND;

export function sandboxToken(project: string): string {
  return `sandbox-token-${encodeURIComponent(project)}`;
}

/** The config as the sandbox runs it: with a channel, and with each project's key under a name of its own. */
function sandboxed(config: Config): Config {
  const channelOf = (channel: string): string => (channel === NO_CHANNEL ? SANDBOX_CHANNEL : channel);
  const targets = config.targets.map((target) => ({
    ...target,
    channel: channelOf(target.channel),
    keyNames: [`KEY_${target.project}`],
  }));
  const hasMain = config.channel !== NO_CHANNEL || config.targets.some(({ channel }) => channel === NO_CHANNEL);
  return { ...config, targets, channel: hasMain ? channelOf(config.channel) : NO_CHANNEL };
}

/** The real jobs, on a virtual clock, between stand-ins for Gemini, Google Cloud and Slack. Nothing leaves the process. */
export class World {
  readonly clock: VirtualClock;
  readonly injector: FaultInjector;
  readonly traffic: Traffic;
  readonly slack: SlackStandIn;
  readonly secrets = new Map([['SLACK_SIGNING_SECRET', SIGNING_SECRET]]);
  readonly pages: Page[] = [];
  readonly runtime: Runtime;
  /** The monitor's routes. */
  readonly app: ReturnType<typeof createApp>;
  gemini: StandIn;
  onEvent: (event: WorldEvent) => void = () => undefined;

  constructor(setting: Setting, table: Table = new MemoryTable()) {
    this.clock = new VirtualClock(setting.start);
    const { now } = this.clock;
    this.injector = new FaultInjector(setting.faults, setting.noise, setting.seed);
    this.traffic = new Traffic(setting.config.targets, setting, this.injector, now);
    this.slack = new SlackStandIn(now);
    const network = asFetch((url, request) => {
      const { heartbeat } = this.runtime.fleet.config;
      if (heartbeat && url === ('url' in heartbeat ? heartbeat.url : HEARTBEAT)) return { status: 200, body: {} };
      if (url.startsWith(GOOGLE_CLOUD)) return this.traffic.google.handle(url, request);
      return /^https:\/\/(hooks\.)?slack\.com\//.test(url)
        ? this.slack.handle(url, request)
        : this.gemini(url, request);
    });
    this.runtime = {
      fleet: this.#fleetFor(setting.config),
      store: openStore(
        table,
        now,
        logDamage((event) => this.runtime.log(event)),
      ),
      queue: { send: async (jobs) => jobs.forEach((queued) => void this.enqueue(queued)) },
      chat: new SlackChat({
        token: async () => SLACK_TOKEN,
        apiUrl: undefined,
        fetch: (url, init) => this.runtime.fetch(url, init),
      }),
      page: async (page) => void this.pages.push(page),
      fetch: network,
      google: { origin: GOOGLE_CLOUD, headers: async () => ({ authorization: `Bearer ${GOOGLE_TOKEN}` }) },
      secret: async (name) => this.secrets.get(name),
      now,
      log: (event) => this.onEvent({ ...event, at: now() }),
    };
    this.gemini = this.#geminiFor(this.runtime.fleet);
    const { runtime } = this;
    this.app = createApp({
      ...runtime,
      fleet: () => runtime.fleet,
      store: async () => runtime.store,
      slackApiUrl: undefined,
      assets: ASSETS,
    });
    this.#every(MINUTE, setting.start, () => this.tick());
    if (setting.traffic?.some(({ reported }) => reported))
      this.#every(REPORT_EVERY_MS, setting.start, () => this.#report());
  }

  /** Deploys another config. */
  configure(config: Config): void {
    this.runtime.fleet = this.#fleetFor(config);
    this.gemini = this.#geminiFor(this.runtime.fleet);
  }

  /** Has Gemini take about half a second over each reply, where otherwise it takes no time. */
  slowReplies(): this {
    const [{ gemini, clock }, random] = [this, seededRandom(1)];
    this.gemini = async (url, request) => {
      const reply = await gemini(url, request);
      clock.skip(Math.round(350 - 180 * Math.log(1 - random())));
      return reply;
    };
    return this;
  }

  /** Like SQS, it delays by whole seconds. */
  enqueue(queued: Queued): void {
    const now = this.clock.now();
    this.clock.at(now + Math.ceil((queued.at - now) / SECOND) * SECOND, () => this.run(queued));
  }

  run(queued: Queued): Promise<void> {
    return runJob(this.runtime, queued);
  }

  tick(): Promise<void> {
    return tick(this.runtime);
  }

  #fleetFor(config: Config): Fleet {
    for (const target of config.targets) {
      const { project } = target;
      this.secrets.set(tokenName(project), sandboxToken(project));
      if (!signsIn(target)) this.secrets.set(`KEY_${project}`, sandboxKey(project));
      for (const name of headerVariables(target)) this.secrets.set(name, `sandbox-${name}`);
    }
    for (const name of heartbeatSecret(config)) this.secrets.set(name, HEARTBEAT);
    return new Fleet(sandboxed(config));
  }

  #geminiFor(fleet: Fleet): StandIn {
    return geminiStandIn(
      fleet,
      this.injector,
      this.clock.now,
      (spent) => this.onEvent({ event: 'probe', ...spent }),
      this.traffic.meters,
    );
  }

  async #report(): Promise<void> {
    for (const [project, reports] of groupBy(this.traffic.takeReports(this.clock.now()), (report) => report.project)) {
      const headers = { authorization: `Bearer ${sandboxToken(project)}` };
      for (const some of chunks(reports, 100))
        await this.app.request('/v1/observations', { method: 'POST', headers, body: JSON.stringify(some) });
    }
  }

  #every(intervalMs: number, at: number, run: () => Promise<void>): void {
    this.clock.at(at, () => {
      this.#every(intervalMs, at + intervalMs, run);
      return run();
    });
  }
}
