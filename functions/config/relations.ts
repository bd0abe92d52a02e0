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
  const isVertex = dig(project, 'vertex') !== undefined;
  for (const [written, entry] of entriesOf(dig(project, 'models'))) {
    const path = ['projects', name, 'models', written];
    const model = value.readModel(written);
    if (model === undefined) {
      yield { path, message: `is not ${value.MODEL_ID}` };
      continue;
    }
    if (seen.has(model)) yield { path, message: `is the same model as ${model}, which is listed already` };
    seen.add(model);
    const hasLimit = dig(entry, 'rpd') !== undefined || dig(project, 'cloudProject') !== undefined || isVertex;
    if (isVertex && dig(entry, 'rpd') !== undefined && dig(entry, 'rpd') !== 'unlimited')
      yield { path: [...path, 'rpd'], message: 'does not apply, since Vertex AI has no daily quota. Remove it' };
    if (isVertex && dig(entry, 'api') === 'interactions')
      yield { path: [...path, 'api'], message: 'cannot be interactions on Vertex AI' };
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
    const locations = value.locations.safeParse(
      dig(project, 'vertex', 'locations') ?? dig(project, 'vertex', 'location'),
    ).data;
    if (locations?.some((location) => location !== 'global') && dig(project, 'cloudProject') === undefined)
      yield { path: [...path, 'vertex'], message: 'needs a cloudProject for any location but global' };
    if (dig(project, 'vertex', 'locations') && dig(project, 'vertex', 'location'))
      yield { path: [...path, 'vertex'], message: 'may have location or locations, but not both' };
    yield* modelFaults(name, project);
  }
}
