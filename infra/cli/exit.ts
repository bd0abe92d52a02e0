/** `failing` is a finding about what was checked; `broken` means that the command itself could not finish. */
export const EXIT = { failing: 1, usage: 2, broken: 3 };
