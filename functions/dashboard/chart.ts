/** All that the page's script needs to draw one chart. */
export interface Chart {
  /** The times at the two ends of its axis. */
  from: number;
  until: number;
  unit: string;
  series: Series[];
}

export interface Series {
  label: string;
  /** Each has its own dashes or marks, as well as a colour. */
  style: 'used' | 'forecast' | 'usual' | 'limit' | 'bars' | 'passed' | 'failed';
  points: [at: number, value: number][];
}
