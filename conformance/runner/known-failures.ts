import type { Case } from './cases.ts';
import { type Line, readLines } from './lines.ts';

/** Cases that are expected to fail, one a line: `CASE` on every driver, or `DRIVER: CASE` on one. */
export class KnownFailures {
  private readonly entries: Map<string, Line>;

  constructor(lines: Line[] = []) {
    this.entries = new Map(lines.filter(({ text }) => !text.startsWith('#')).map((line) => [line.text, line]));
  }

  static async load(path: string): Promise<KnownFailures> {
    return new KnownFailures(await readLines(path));
  }

  find(driver: string, name: string): Line | undefined {
    return this.entries.get(`${driver}: ${name}`) ?? this.entries.get(name);
  }

  /** The entries that name none of these cases. */
  strays(cases: Case[]): Line[] {
    const isNamed = (text: string) => cases.some(({ name }) => text === name || text.endsWith(`: ${name}`));
    return [...this.entries.values()].filter(({ text }) => !isNamed(text));
  }
}
