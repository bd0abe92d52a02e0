import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Duration, RemovalPolicy, Stage, Validations } from 'aws-cdk-lib';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Architecture, Code, Function as Lambda, LoggingFormat, Runtime, SystemLogLevel } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { CONFIG_FILE, type Environment } from '../../functions/aws/environment.ts';
import { MEMORY_MB } from '../../functions/planning/cost.ts';
import type { Config } from '../../functions/targets/fleet.ts';

export type Part = keyof typeof MEMORY_MB;

export const TIMEOUT_SECONDS: Record<Part, number> = { tick: 50, probe: 45, work: 120, http: 30 };
const BUNDLES: Record<Part, string> = { tick: 'tick', probe: 'worker', work: 'worker', http: 'http' };

/** One Lambda, with its ready-built bundle, its log, and a role that may only write that log. */
export class MonitorFunction extends Construct {
  readonly lambda: Lambda;
  readonly role: Role;

  constructor(scope: Construct, part: Part, { config, environment }: { config: Config; environment: Environment }) {
    super(scope, part);
    const logGroup = new LogGroup(this, 'Log', {
      retention: RetentionDays.ONE_MONTH,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    this.role = new Role(this, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    logGroup.grantWrite(this.role);
    this.lambda = new Lambda(this, 'Function', {
      description: `${config.stackName}: ${part}`,
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      code: Code.fromAsset(this.#withConfig(BUNDLES[part], config)),
      handler: 'index.handler',
      memorySize: MEMORY_MB[part],
      timeout: Duration.seconds(TIMEOUT_SECONDS[part]),
      environment: { ...environment },
      role: this.role,
      logGroup,
      loggingFormat: LoggingFormat.JSON,
      // Lambda's own three lines for each run would be most of the log, and of its cost.
      systemLogLevelV2: SystemLogLevel.WARN,
    });
    Validations.of(this).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'Node 24 is the newest runtime that is known to be in every region.',
    });
  }

  #withConfig(bundle: string, config: Config): string {
    const folder = join(Stage.of(this)?.assetOutdir ?? 'cdk.out', 'quota-canary-bundles', this.node.addr);
    rmSync(folder, { recursive: true, force: true });
    cpSync(fileURLToPath(new URL(`../lambda/${bundle}`, import.meta.url)), folder, { recursive: true });
    writeFileSync(join(folder, CONFIG_FILE), JSON.stringify(config));
    return folder;
  }
}
