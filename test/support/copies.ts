/** A row of the project team-0, as one of another project. */
export function copyOf(row, index) {
  return JSON.parse(JSON.stringify(row).replaceAll('team-0', `team-${index}`));
}
