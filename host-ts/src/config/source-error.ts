/** Faults in what the operator wrote, one line for each, with its place. */
export class SourceError extends Error {
  readonly lines: readonly string[];

  constructor(lines: readonly string[]) {
    super(lines.join('\n'));
    this.lines = lines;
  }
}
