#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { redact } from '../../functions/common/redact.ts';
import { messageOf, UsageError } from '../../functions/common/usage-error.ts';
import { DataFault } from '../local/data-fault.ts';
import { EXIT } from './exit.ts';

// Each command is imported only when it runs, so that `explain` never loads the AWS SDK.

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Ends the process, since a database that has failed cannot be closed. */
function fail(error: unknown): void {
  const isUsage = error instanceof UsageError || (error instanceof DataFault && error.kind === 'unusable');
  process.stderr.write(`${redact(messageOf(error))}\n`, () => process.exit(isUsage ? EXIT.usage : EXIT.broken));
}

const program = new Command('quota-canary')
  .description('How much Gemini API quota is left; and when calls fail, which limit it is and when it will clear.')
  .version(createRequire(import.meta.url)('../../package.json').version)
  .option('-c, --config <file>', 'the config file (default: quota-canary.yaml)')
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

function command(usage: string, description: string): Command {
  return program.command(usage).description(description);
}

function withJson(of: Command): Command {
  return of.option('--json', 'print JSON, and nothing else');
}

const DATA = ['--data <dir>', 'the data folder', '.quota-canary'] as const;

const PORT = ['--port <n>', 'the port to listen on; 0 takes any free one', wholeNumber(0, 65535)] as const;

function running(of: Command): Command {
  return of
    .option(...DATA)
    .option('--host <address>', 'the address to listen on; 0.0.0.0 lets other machines in', '127.0.0.1')
    .option(...PORT, 8787);
}

function reading(of: Command): Command {
  return of
    .option(...DATA)
    .addOption(new Option('--deployed', 'read the deployed stack’s table instead').conflicts(['data', 'table']))
    .addOption(new Option('--table <name>', 'read this DynamoDB table instead').conflicts('data'));
}

program.hook('preAction', (_, action) => {
  action.setOptionValue('config', program.opts().config);
});

command('demo', 'show the alerts of a simulated bad day; needs no accounts').action(async () =>
  (await import('./demo.ts')).demo(),
);

running(command('run', 'run the monitor in this process')).action(async (options) =>
  (await import('./run.ts')).run(options),
);

running(command('start', 'run if there is a config file, and otherwise play the demo')).action(async (options) =>
  (await import('./start.ts')).start(options),
);

command('proxy', 'report, pace and retry the calls of any program that uses this as its base URL')
  .requiredOption('--project <name>', 'the project’s name in the monitor’s config')
  .requiredOption('--url <url>', 'the monitor’s address')
  .option(...PORT, 8788)
  .option('--upstream <url>', 'where calls go (default: Google’s Developer API)')
  .option('--service <name>', 'names this application among the users of a quota')
  .action(async (options) => (await import('./proxy.ts')).proxy(options));

withJson(command('check [targets...]', 'send one real request to each project and model now, and say what it met'))
  .option('--base-url <url>', 'with no config: the address of a gateway')
  .action(async (names, options) => (await import('./check.ts')).check(names, options));

withJson(command('explain [file]', 'explain a Gemini error or a log excerpt, by default from standard input'))
  .option('--status <n>', 'the reply’s HTTP status', wholeNumber(100, 599))
  .option('-H, --header <header>', 'a header of the reply, as in "Retry-After: 30"; may be repeated', repeated)
  .action(async (file, options) => (await import('./explain.ts')).explain(file, options));

withJson(command('simulate <file>', 'play a scenario in virtual time')).action(async (file, options) =>
  (await import('./simulate.ts')).simulateFile(file, options),
);

command('init', 'write a config, or add a project to it, from questions or from flags')
  .option('--cloud-project <id>', 'a Google Cloud project, whose models in use are watched; may be repeated', repeated)
  .option('--vertex <location>', 'with --cloud-project: watch Vertex AI there, as in global; may be repeated', repeated)
  .option('--project <name>', 'a project; may be repeated', repeated)
  .option('--model <id[=rpd]>', 'a model of each project; may be repeated. With it, nothing is asked', repeated)
  .option('--rpd <n>', 'requests a day, for models that give none')
  .option('--rpm <n>', 'requests a minute')
  .option('--tpm <n>', 'input tokens a minute')
  .option('--channel <id>', 'the Slack channel')
  .option('--timezone <zone>', 'the weekly report’s time zone (default: this machine’s)')
  .option('--base-url <url>', 'the address of a gateway')
  .option('--force', 'replace an existing file')
  .action(async (options) => (await import('./init.ts')).init(options));

withJson(command('plan', 'show the probes a day, how soon a fault is noticed, and the monthly cost')).action(
  async (options) => (await import('./plan.ts')).plan(options),
);

withJson(command('doctor', 'check the config, keys, models and Slack, spending no quota'))
  .option('--deployed', 'also check the deployed stack')
  .option(
    '--test-alert',
    'send a test to each channel and the webhook, and a real page to PagerDuty and a deployed topic',
  )
  .action(async (options) => (await import('./doctor.ts')).doctor(options));

command('secrets', 'copy keys and tokens from the environment to SSM')
  .option('--dry-run', 'only say what would be copied, without asking AWS')
  .addOption(new Option('--prune', 'also delete the optional secrets that are not set here').conflicts('dryRun'))
  .action(async (options) => (await import('./secrets.ts')).copySecrets(options));

command('gcloud', 'print the gcloud lines that let the monitor read usage and limits from Google')
  .option('--deployed', 'for the deployed stack, which signs in with no key')
  .addOption(new Option('--role-arn <arn>', 'for this AWS role, without asking AWS').conflicts('deployed'))
  .addOption(
    new Option('--member <member>', 'for an identity that exists, as in serviceAccount:EMAIL').conflicts([
      'deployed',
      'roleArn',
    ]),
  )
  .option('--host-project <id>', 'the project that holds the identity (default: the first cloudProject)')
  .action(async (options) => (await import('./gcloud.ts')).gcloud(options));

withJson(command('manifest', 'print the Slack app’s manifest, which is JSON'))
  .option('--url <url>', 'the monitor’s public https address; without it, the app uses Socket Mode')
  .action(async (options) => (await import('./manifest.ts')).manifest(options));

reading(
  withJson(
    command('usage [name...]', 'show today’s use of each quota; with a number, whether that many more requests fit'),
  ),
).action(async (words, options) => (await import('./usage.ts')).usage(words.join(' '), options));

reading(withJson(command('status [name...]', 'show which projects and models are failing, spending no quota'))).action(
  async (words, options) => (await import('./status.ts')).status(words.join(' '), options),
);

reading(
  withJson(command('report [week...]', 'show the quota health report of "last week" (the default) or "this week"')),
)
  .addOption(
    new Option('--html [file]', 'write a self-contained page, by default to standard output').conflicts('json'),
  )
  .action(async (words, options) => (await import('./report.ts')).report(words.join(' '), options));

command('dashboard [name...]', 'print a link that signs you in to the dashboard')
  .option(...DATA)
  .addOption(new Option('--deployed', 'for the deployed stack').conflicts('data'))
  .option('--rotate', 'first end every link, and sign every browser out')
  .action(async (words, options) => (await import('./dashboard.ts')).dashboard(words.join(' '), options));

reading(command('export', 'write the stored probes or incidents to standard output'))
  .addArgument(new Argument('<what>').choices(['probes', 'incidents']))
  .argument('[name...]', 'only the targets that match')
  .addOption(new Option('--format <format>').choices(['csv', 'jsonl']).default('csv'))
  .addOption(new Option('--json', 'the same as --format jsonl').implies({ format: 'jsonl' }))
  .option('--since <time>', 'only from this date or time on, as in 2027-03-01 (UTC)')
  .action(async (what, words, options) => (await import('./export.ts')).exportData(what, words.join(' '), options));

// The pinned SDK supports Node 20; its notice about later releases is nothing that a user can act on.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  else fail(new Error(`Cannot write the output: ${error.message}`));
});
// A log on a disk that has filled must not end the monitor before it has told Slack.
process.stderr.on('error', () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else fail(error);
}
