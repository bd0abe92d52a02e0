export interface Checkup {
  check: string;
  result: 'passed' | 'failed' | 'skipped';
  detail: string;
  fix: string | null;
}

export function passed(check: string, detail: string): Checkup {
  return { check, result: 'passed', detail, fix: null };
}

export function skipped(check: string, detail: string): Checkup {
  return { check, result: 'skipped', detail, fix: null };
}

export function failed(check: string, detail: string, fix: string): Checkup {
  return { check, result: 'failed', detail, fix };
}
