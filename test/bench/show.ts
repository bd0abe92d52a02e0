import { sum } from '../../functions/common/numbers.ts';
import { columns } from '../../infra/cli/table.ts';

export const mean = (values) => sum(values) / values.length;

export function show(title, rows) {
  console.log(`\n${title}\n${columns(rows.map((row) => row.map(String)))}`);
}

/** A row of a table of targets. */
export function goal(name, value, most, digits = 2) {
  return [name, value.toFixed(digits), `at most ${most}`, value <= most ? 'met' : 'MISSED'];
}

export async function timed(work) {
  const startedAt = performance.now();
  const result = await work();
  return { ms: performance.now() - startedAt, result };
}
