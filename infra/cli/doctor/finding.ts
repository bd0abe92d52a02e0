export interface Finding {
  check: string;
  result: 'passed' | 'failed' | 'skipped';
  detail: string;
  fix: string | null;
}

export function passed(check: string, detail: string): Finding {
  return { check, result: 'passed', detail, fix: null };
}

export function skipped(check: string, detail: string): Finding {
  return { check, result: 'skipped', detail, fix: null };
}

export function failed(check: string, detail: string, fix: string): Finding {
  return { check, result: 'failed', detail, fix };
}
