import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { CheckedDocument, DocumentContext } from '../../authoring/check-document.ts';
import type { Fault } from '../../base/errors.ts';
import { toPointer } from '../../base/json/error.ts';
import { toJson } from '../../base/json/write.ts';
import { Source } from '../../base/source/source.ts';
import { type FileFault, lineOf, SourceError } from '../../base/source/source-error.ts';

export interface LoadedDocument extends CheckedDocument {
  /** For a fault that only shows beside other documents. */
  report(fault: Fault): void;
}

export class LoadingError extends SourceError {
  /** All that the configuration named, whether or not they exist. */
  readonly files: readonly string[];

  constructor(faults: SourceError['faults'], files: readonly string[]) {
    super(faults);
    this.files = files;
  }
}

/** One reading of a configuration: the files that it takes, and the faults in all of them. */
export class Loading {
  /** In the configuration itself. */
  readonly faults: Fault[] = [];
  readonly files = new Set<string>();
  private readonly source: Source;
  /** By their text, since several routes may name one file. */
  private readonly inOtherFiles = new Map<string, FileFault | string>();

  constructor(source: Source) {
    this.source = source;
    if (source.text) this.files.add(source.name);
  }

  /** Notes a file that the configuration names, relative to itself. */
  file(given: string): string {
    const path = isAbsolute(given) ? given : join(dirname(this.source.name), given);
    this.files.add(path);
    return path;
  }

  fault(at: readonly PropertyKey[], fault: Fault | string): void {
    const within = typeof fault === 'string' ? { path: '', message: fault } : fault;
    this.faults.push({ ...within, path: toPointer(at) + within.path });
  }

  /** `given` is a path or the document itself. Undefined when it is at fault. */
  async document(at: PropertyKey[], given: unknown, context: DocumentContext): Promise<LoadedDocument | undefined> {
    let file: Source | undefined;
    try {
      if (typeof given === 'string') file = await Source.read(this.file(given));
      const report = (fault: Fault) => (file ? this.inOtherFile(file.place(fault)) : this.fault(at, fault));
      const json = file?.json() ?? this.source.jsonAt(at) ?? toJson(given);
      const { checkDocument } = await import('../../authoring/check-document.ts');
      const checked = await checkDocument(json, context);
      if (!('faults' in checked)) {
        const source = { format: checked.format, text: json.text(), origins: checked.origins };
        return { ...checked, route: { ...checked.route, source }, report };
      }
      for (const fault of checked.faults) report(fault);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      if (file) for (const fault of error.faults) this.inOtherFile(fault);
      else this.fault(at, error.message);
    }
    return undefined;
  }

  private inOtherFile(fault: FileFault | string): void {
    this.inOtherFiles.set(lineOf(fault), fault);
  }

  throwFaults(): void {
    const faults = [...this.faults.map((fault) => this.source.place(fault)), ...this.inOtherFiles.values()];
    if (faults.length > 0)
      throw new LoadingError(
        faults,
        [...this.files].map((file) => resolve(file)),
      );
  }
}
