import { getBorderCharacters, table } from 'table';

/** Columns with no borders, so that the lines can be searched and cut. */
export function columns(rows: string[][]): string {
  const layout = {
    border: getBorderCharacters('void'),
    columnDefault: { paddingLeft: 0, paddingRight: 2 },
    drawHorizontalLine: (): boolean => false,
  };
  return table(rows, layout).replace(/ +$/gm, '').trimEnd();
}
