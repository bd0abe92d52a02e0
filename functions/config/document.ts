import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  Pair,
  parseDocument,
  visit,
  type YAMLMap,
} from 'yaml';
import { messageOf } from '../common/usage-error.ts';

export interface Problem {
  line: number;
  path: PropertyKey[];
  message: string;
}

export interface ParsedYaml {
  /** Every scalar is a string. */
  data: unknown;
  problems: Problem[];
  lineOf(path: PropertyKey[]): number;
}

/** Enough for 5,000 targets that share nested anchors, and too few for a file that multiplies itself. */
const MOST_ALIAS_USES = 200_000;

/** In `{ rpd: 10,000 }` YAML sees the pair `rpd: 10` and a key `000`. */
function rejoinThousands(map: YAMLMap): void {
  map.items = map.items.reduce<Pair[]>((pairs, pair) => {
    const { key, value } = pair;
    const before = pairs.at(-1)?.value;
    const isGroup = isScalar(key) && value === null && /^\d{3}$/.test(String(key.value));
    if (isGroup && isScalar(before) && before.range && key.range?.[0] === before.range[1] + 1) {
      before.value = `${before.value},${key.value}`;
      before.range[1] = key.range[1];
    } else pairs.push(pair);
    return pairs;
  }, []);
}

function findPair(document: Document, node: unknown, name: PropertyKey, depth = 0): Pair | undefined {
  const map = isAlias(node) ? node.resolve(document) : node;
  // An item of a list has no key, and is its own place.
  if (isSeq(map)) return new Pair(map.items[Number(name)], map.items[Number(name)]);
  if (!isMap(map) || depth > 10) return undefined;
  const keyOf = ({ key }: Pair): unknown => (isScalar(key) ? (key.source ?? key.value) : key);
  const merged = map.items.find((pair) => keyOf(pair) === '<<');
  return (
    map.items.find((pair) => keyOf(pair) === name) ?? (merged && findPair(document, merged.value, name, depth + 1))
  );
}

export function parseYaml(text: string): ParsedYaml {
  const lineCounter = new LineCounter();
  // The library's own check for repeated keys takes quadratic time.
  const options = {
    schema: 'failsafe',
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
    lineCounter,
  } as const;
  // Text that is copied from a web page or a chat has no-break spaces, which YAML does not take for spaces.
  const document = parseDocument(text.replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' '), options);
  const lineAt = (node: unknown): number => lineCounter.linePos(isNode(node) ? (node.range?.[0] ?? 0) : 0).line;
  const problems: Problem[] = document.errors.slice(0, 1).map(({ pos, message }) => ({
    line: lineCounter.linePos(pos[0]).line,
    path: [],
    message: `is not valid YAML: ${message}`,
  }));
  const lineOf = (path: PropertyKey[]): number => {
    let pair: Pair | undefined;
    for (const name of path) {
      const inner = findPair(document, pair ? pair.value : document.contents, name);
      if (!inner) break;
      pair = inner;
    }
    return lineAt(pair?.key);
  };
  if (problems.length > 0) return { data: undefined, problems, lineOf };
  try {
    visit(document, {
      Map(_, map) {
        if (map.flow) rejoinThousands(map);
        const seen = new Set<unknown>();
        for (const { key } of map.items) {
          if (!isScalar(key) || key.source === '<<') continue;
          if (seen.has(key.value))
            problems.push({ line: lineAt(key), path: [String(key.value)], message: 'is given twice' });
          seen.add(key.value);
        }
        // JSON writers say "not set" with null.
        map.items = map.items.filter(
          ({ value }) => !(isScalar(value) && value.type === 'PLAIN' && /^(null|~)$/.test(String(value.value))),
        );
      },
    });
    return { data: document.toJS({ maxAliasCount: MOST_ALIAS_USES }), problems, lineOf };
  } catch (error) {
    return {
      data: undefined,
      problems: [{ line: 1, path: [], message: `is not valid YAML: ${messageOf(error)}` }],
      lineOf,
    };
  }
}
