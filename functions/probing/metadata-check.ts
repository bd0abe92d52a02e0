import { familyOf, isSeenByMetadataCheck, type Outcome } from '../detection/causes.ts';

export interface MetadataChecks {
  /** When the latest was sent. */
  at: number;
  /** The latest that counted was refused. */
  refused?: boolean;
  /** Set once one has passed, and cleared when a probe passes where one was refused. */
  trusted?: boolean;
  /** There was no key to send, when a request was last due. */
  keyless?: boolean;
}

/** A gateway may not pass these checks on, so a refusal counts only in Google's own words, or where one has passed before. */
export function afterMetadataCheck(
  { refused, trusted }: MetadataChecks,
  { at, cause, inGooglesWords }: { at: number; cause: Outcome; inGooglesWords: boolean },
): { checks: MetadataChecks; counts: boolean } {
  if (cause === 'ok') return { checks: { at, trusted: true }, counts: true };
  const isTelling = isSeenByMetadataCheck(cause) || cause === 'billing' || familyOf(cause) === 'network';
  const counts = isTelling && (trusted ?? inGooglesWords);
  return { checks: { at, trusted, refused: (counts && cause !== 'unreachable') || refused }, counts };
}

export function afterProbe({ at, refused, trusted }: MetadataChecks, cause: Outcome): MetadataChecks {
  return cause === 'ok' && refused ? { at, trusted: false } : { at, refused, trusted };
}
