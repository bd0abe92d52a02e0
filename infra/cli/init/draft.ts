import { KEY_PREFIX, variableFor } from '../../../functions/targets/fleet.ts';

/** Limits as they were typed. */
export interface Limits {
  rpd?: string | undefined;
  rpm?: string | undefined;
  tpm?: string | undefined;
}

/** A config that has yet to be checked. */
export interface Draft {
  slack: { channel: string } | undefined;
  timezone: string;
  projects: Record<
    string,
    {
      baseUrl: string | undefined;
      cloudProject: string | undefined;
      vertex: { location: string } | undefined;
      models: Record<string, Limits>;
    }
  >;
}

export interface InitOptions extends Limits {
  config?: string;
  project?: string[];
  cloudProject?: string[];
  vertex?: string[];
  model?: string[];
  channel?: string;
  timezone?: string;
  baseUrl?: string;
  force?: boolean;
}

export function keyNamesOf(project: string, projects: string[]): string[] {
  return [variableFor(KEY_PREFIX, project), ...(projects.length === 1 ? [KEY_PREFIX] : [])];
}
