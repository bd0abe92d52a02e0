import TinyQueue from 'tinyqueue';

interface Timer {
  at: number;
  order: number;
  run(): void | Promise<void>;
}

/** Time that moves only when told to, running each timer to its end before the next. */
export class VirtualClock {
  #now: number;
  #order = 0;
  readonly #timers = new TinyQueue<Timer>([], (a, b) => a.at - b.at || a.order - b.order);

  constructor(start: number) {
    this.#now = start;
  }

  readonly now = (): number => this.#now;

  at(at: number, run: Timer['run']): void {
    this.#timers.push({ at: Math.max(at, this.#now), order: this.#order++, run });
  }

  /** Moves on without running any timer, which then runs late. */
  skip(ms: number): void {
    this.#now += ms;
  }

  /** A timer may call this too, to let others run while it is held up. */
  async runUntil(until: number): Promise<void> {
    for (let next = this.#timers.peek(); next && next.at <= until; next = this.#timers.peek()) {
      this.#timers.pop();
      this.#now = Math.max(this.#now, next.at);
      await next.run();
    }
    this.#now = Math.max(this.#now, until);
  }
}
