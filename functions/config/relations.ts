import { dig } from '../common/json.ts';
import { KEY_PREFIX, variableFor } from '../targets/fleet.ts';
import type { Problem } from './document.ts';
import { isMapping } from './schema.ts';
import * as value from './values.ts';

// These read the file as typed, so that a bad value elsewhere does not hide what they find.

export type Fault = Omit<Problem, 'line'>;

/** These have no call that a small probe could use. */
const UNPROBEABLE_MODEL = /(?:^|[-/])(?:imagen|veo|lyria|live|native-audio)(?:-|$)/i;

export function entriesOf(mapping: unknown): [string, unknown][] {
  return isMapping(mapping) ? Object.entries(mapping) : [];
}

function* modelFaults(name: string, project: unknown): Iterable<Fault> {
  const seen = new Set<string>();
  for (const [written, entry] of entriesOf(dig(project, 'models'))) {
    const path = ['projects', name, 'models', written];
    const model = value.readModel(written);
    if (model === undefined) {
      yield { path, message: `is not ${value.MODEL_ID}` };
      continue;
    }
    if (seen.has(model)) yield { path, message: `is the same model as ${model}, which is listed already` };
    seen.add(model);
    const hasLimit = dig(entry, 'rpd') !== undefined || dig(project, 'cloudProject') !== undefined;
    if (!hasLimit && (!entry || isMapping(entry))) yield { path: [...path, 'rpd'], message: value.MISSING_RPD };
    if (value.model.optional().safeParse(dig(entry, 'fallback')).data === model)
      yield { path: [...path, 'fallback'], message: 'must be another model' };
    if (UNPROBEABLE_MODEL.test(model) && value.flag.safeParse(dig(entry, 'probe')).data)
      yield {
        path: [...path, 'probe'],
        message:
          'cannot be true: no request to this model is small enough for a probe. Remove the line; the key and the model’s name are still checked',
      };
  }
}

/** What is wrong with the names in a config, and with what depends on more than one key. */
export function* relationFaults(data: unknown): Iterable<Fault> {
  const byVariable = new Map<string, string>();
  for (const [name, project] of entriesOf(dig(data, 'projects'))) {
    const path = ['projects', name];
    const variable = variableFor(KEY_PREFIX, name);
    const twin = byVariable.get(variable);
    byVariable.set(variable, name);
    if (!value.readLabel(name))
      yield { path, message: 'is not a name of up to 64 letters, digits, spaces, dots, dashes or underscores' };
    else if (twin) yield { path, message: `would share the variable ${variable} with the project ${twin}; rename one` };
    yield* modelFaults(name, project);
  }
}
