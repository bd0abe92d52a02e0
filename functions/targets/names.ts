import { distance } from 'fastest-levenshtein';
import { readCount } from '../config/count.ts';
import type { Target } from './fleet.ts';

const MOST_SUGGESTIONS = 5;

function wordsOf(query: string): string[] {
  return query
    .toLowerCase()
    .replace(/(^|[\s/])models\//g, '$1')
    .split(/[\s/,@]+/)
    .map((word) => word.replace(/^["'`*_“‘]+|["'`*_”’?.]+$/g, ''))
    .filter(Boolean);
}

/** How well a word names a target: as a whole name, as the end of a model's name, as a part, or not at all. */
function closeness(word: string, target: Target): number {
  const [project, model] = [target.project.toLowerCase(), target.model.toLowerCase()];
  if (word === project || word === model || word === target.location) return 3;
  // "3.8-flash" is the whole of gemini-3.8-flash, and only a part of gemini-3.8-flash-lite.
  if (model.replace(/^(?:.*\/)?gemini-/, '') === word) return 2;
  return project.includes(word) || model.includes(word) || target.location?.includes(word) ? 1 : 0;
}

/** The targets that a person means: any letter case, either order, and whole names before parts of names. */
export function matchTargets(targets: Target[], query: string): Target[] {
  const words = wordsOf(query);
  if (words.join() === 'all' && !targets.some(({ project }) => project.toLowerCase() === 'all')) return targets;
  const matches = targets.filter((target) => words.every((word) => closeness(word, target) > 0));
  return words.reduce((rest, word) => {
    const best = rest.reduce((most, target) => Math.max(most, closeness(word, target)), 0);
    return rest.filter((target) => closeness(word, target) === best);
  }, matches);
}

/** The targets whose names are nearest to a query that matches none. */
export function suggestTargets(targets: Target[], query: string): Target[] {
  const words = wordsOf(query.slice(0, 200)).slice(0, 4);
  const gap = ({ project, model }: Target): number =>
    words.reduce(
      (total, word) => total + Math.min(distance(word, project.toLowerCase()), distance(word, model.toLowerCase())),
      0,
    );
  const ranked = targets.map((target) => ({ target, gap: gap(target) })).toSorted((a, b) => a.gap - b.gap);
  return ranked.slice(0, MOST_SUGGESTIONS).map(({ target }) => target);
}

/** The project that a query names, if it names nothing narrower. */
export function matchProject(matches: Target[], query: string): string | undefined {
  const project = matches[0]?.project;
  if (project === undefined || matches.some((target) => target.project !== project)) return undefined;
  return wordsOf(query).every((word) => project.toLowerCase().includes(word)) ? project : undefined;
}

/** Whether a query names one model, in however many projects. */
export function isOneModel(matches: Target[], query: string): boolean {
  const model = matches[0]?.model.toLowerCase() ?? '';
  const words = wordsOf(query);
  return (
    words.length > 0 &&
    matches.every((target) => target.model.toLowerCase() === model) &&
    words.every((word) => model.includes(word))
  );
}

/** Whether the matches are one target, project or model, or all there is. */
export function isOneThing(matches: Target[], query: string): boolean {
  return (
    /^(all)?$/i.test(query) ||
    matches.length === 1 ||
    matchProject(matches, query) !== undefined ||
    isOneModel(matches, query)
  );
}

/** Splits a count off the end of a name, as in "checkout 3,000 requests", unless the number is part of the name. */
export function withCount(targets: Target[], query: string): { name: string; count: number | undefined } {
  const [, name = '', digits = ''] =
    /^(.*?) ?(?<![\w.-])(\d(?:[\d,_.']| (?=\d{3}\b))* ?[km]?)(?: (?:more )?(?:(?:input )?tokens?|requests?))?\??$/i.exec(
      query,
    ) ?? [];
  const count = matchTargets(targets, query).length > 0 ? undefined : readCount(digits.trim());
  return { name: count ? name : query, count };
}
