const { hour12: isTwelveHour } = new Intl.DateTimeFormat(undefined, { hour: 'numeric' }).resolvedOptions();
const CLOCK = { hour: isTwelveHour ? 'numeric' : '2-digit', minute: '2-digit' } as const;
const FORMATS: Record<string, Intl.DateTimeFormat> = {
  clock: new Intl.DateTimeFormat(undefined, CLOCK),
  seconds: new Intl.DateTimeFormat(undefined, { ...CLOCK, second: '2-digit', timeZoneName: 'short' }),
  date: new Intl.DateTimeFormat(undefined, { weekday: 'short', day: 'numeric', month: 'short', ...CLOCK }),
};

export function readersTime(at: number, style = 'clock'): string {
  return FORMATS[style]?.format(at) ?? '';
}

export function localiseTimes(root: ParentNode): void {
  for (const time of root.querySelectorAll('time'))
    time.textContent = readersTime(Date.parse(time.dateTime), time.dataset.style);
}
