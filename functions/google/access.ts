import type { Federation } from '../targets/fleet.ts';

/** The way in to Google Cloud that a host gives the jobs. */
export interface GoogleAccess {
  /** A stand-in, which replaces the origin of every call. */
  origin: string | undefined;
  /** The headers that authorise a call, with another token than an `expired` authorization. Throws a `GoogleError`. */
  headers(expired?: string): Promise<Record<string, string>>;
}

export interface SignIn {
  origin: string | undefined;
  /** The text of a credentials file, if the host has one. */
  credentials(): Promise<string | undefined>;
  /** Used where there is no such file. */
  federation: Federation | null;
  environment: Record<string, string | undefined>;
}

export function atOrigin(url: string, origin: string | undefined): string {
  return origin ? new URL(origin).origin + url.slice(new URL(url).origin.length) : url;
}
