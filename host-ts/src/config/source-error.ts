export interface SyntaxFault {
  message: string;
  line: number;
  column: number;
}

/** Faults in what the operator wrote, one line for each, with its place. */
export class SourceError extends Error {
  readonly lines: readonly string[];

  /** Set when the text does not parse. */
  readonly faults: readonly SyntaxFault[] | undefined;

  constructor(lines: readonly string[], faults?: readonly SyntaxFault[]) {
    super(lines.join('\n'));
    this.lines = lines;
    this.faults = faults;
  }
}
