import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Fleet } from '../../functions/targets/fleet.ts';
import { FaultInjector } from '../../infra/sandbox/fault-injector.ts';
import { geminiStandIn, sandboxKey } from '../../infra/sandbox/gemini.ts';
import { SLACK_TOKEN, SlackStandIn } from '../../infra/sandbox/slack.ts';
import { overHttp } from '../../infra/sandbox/stand-in.ts';
import { Traffic } from '../../infra/sandbox/traffic.ts';
import { SIGNING_SECRET } from '../../infra/sandbox/world.ts';
import { configOf, flowOf } from './story.ts';

export const CLI = resolve('dist/cli/main.js');
/** Nothing of the developer's own environment reaches a child: no key, no profile and no metadata look-up. */
export const CLEAN_ENV = { PATH: process.env.PATH, TZ: 'UTC', NO_COLOR: '1', AWS_EC2_METADATA_DISABLED: 'true' };

export function proxyArgs(monitor, upstream, project = 'shop') {
  return ['proxy', '--project', project, '--url', monitor, '--upstream', upstream];
}

/** A folder of its own in which to run the built command, and whatever must be closed afterwards. */
export class Desk {
  folder = mkdtempSync(join(tmpdir(), 'quota-canary-'));
  env = { ...CLEAN_ENV, HOME: this.folder, TMPDIR: this.folder };
  /** The largest file that a command may write, in blocks of 512 bytes. It stands in for a full disk. */
  fileLimit;
  #closers = [];

  write(name, content) {
    writeFileSync(
      join(this.folder, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }

  addToEnv(lines) {
    appendFileSync(join(this.folder, '.env'), `${lines}\n`);
  }

  start(args, input = '', script = CLI) {
    const limited = this.fileLimit === undefined ? [] : ['sh', '-c', `ulimit -f ${this.fileLimit}; exec "$@"`, 'sh'];
    const [command, ...rest] = [...limited, process.execPath, script, ...args];
    const child = spawn(command, rest, { cwd: this.folder, env: this.env });
    const run = { child, out: '', err: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => {
      run.out += text;
    });
    child.stderr.setEncoding('utf8').on('data', (text) => {
      run.err += text;
    });
    child.stdin.on('error', () => undefined).end(input);
    run.ended = once(child, 'close').then(([code]) => Object.assign(run, { code }));
    run.stop = (signal = 'SIGTERM') => child.kill(signal) && run.ended;
    this.#closers.push(() => run.stop('SIGKILL'));
    return run;
  }

  run(args, input) {
    return this.start(args, input).ended;
  }

  async json(args, input) {
    return JSON.parse((await this.run([...args, '--json'], input)).out);
  }

  keep(server) {
    this.#closers.push(server.close);
    return server;
  }

  /** Starts Gemini, Google Cloud and Slack on loopback, and writes a config and a .env that lead to them. */
  async connect(projects, faults = [], { traffic = [], limits } = {}) {
    const world = { requests: [], slack: new SlackStandIn(Date.now) };
    world.injector = new FaultInjector(
      faults.map((fault) => ({ from: 0, until: Number.POSITIVE_INFINITY, ...fault })),
      { overloaded: 0, rpm: 0 },
      1,
    );
    const fleet = new Fleet(configOf(projects));
    world.traffic = new Traffic(fleet.targets, { traffic: traffic.map(flowOf), limits }, world.injector, Date.now);
    world.gemini = geminiStandIn(fleet, world.injector, Date.now, () => undefined, world.traffic.meters);
    world.googleRequests = [];
    const google = await overHttp(
      (url, request) =>
        world.googleRequests.push({ url, ...request }) &&
        (world.answerGoogle?.(url, request) ?? world.traffic.google.handle(url, request)),
    );
    const gemini = await overHttp(
      (url, request) => world.requests.push({ url, ...request }) && world.gemini(url, request),
    );
    const slack = await overHttp((url, request) => world.slack.handle(url, request));
    const routed = Object.entries(projects).map(([name, project]) => [name, { ...project, baseUrl: gemini.url }]);
    this.write('quota-canary.yaml', { slack: { channel: 'C0MAIN' }, projects: Object.fromEntries(routed) });
    const keys = Object.keys(projects).map((name) => `GEMINI_API_KEY_${name.toUpperCase()}="${sandboxKey(name)}"`);
    const lines = [
      ...keys,
      `export SLACK_BOT_TOKEN='${SLACK_TOKEN}'`,
      `SLACK_SIGNING_SECRET=${SIGNING_SECRET}`,
      `SLACK_API_URL=${slack.url}/api/`,
      `GOOGLE_API_URL=${google.url}`,
    ];
    this.write('.env', `\ufeff${lines.join('\r\n')}\r\n`);
    return Object.assign(world, {
      googleUrl: this.keep(google).url,
      geminiUrl: this.keep(gemini).url,
      slackUrl: this.keep(slack).url,
    });
  }

  async close() {
    for (const close of this.#closers.toReversed()) await close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
