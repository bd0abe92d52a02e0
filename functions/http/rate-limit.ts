import { HTTPException } from 'hono/http-exception';
import { SECOND } from '../common/time.ts';

/** Sheds one project's requests past a rate, so that they cannot hold up another's. Each process counts its own. */
export class RateLimit {
  readonly #what: string;
  readonly #mostASecond: number;
  readonly #counts = new Map<string, number>();
  #second = 0;

  constructor(what: string, mostASecond: number) {
    this.#what = what;
    this.#mostASecond = mostASecond;
  }

  admit(project: string, now: number): void {
    const second = Math.floor(now / SECOND);
    if (second !== this.#second) this.#counts.clear();
    this.#second = second;
    const count = (this.#counts.get(project) ?? 0) + 1;
    this.#counts.set(project, count);
    if (count > this.#mostASecond)
      throw new HTTPException(429, {
        message: `This project has sent over ${this.#mostASecond} ${this.#what} in one second. Send fewer.`,
      });
  }
}
