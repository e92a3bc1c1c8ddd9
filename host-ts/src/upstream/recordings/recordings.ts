import { Failure, quote } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import { callText, messagesText } from './call-text.ts';
import type { Folder, Shelf } from './folder.ts';
import { nearestRecording } from './nearest.ts';
import { FORMAT, type RecordedCall, type Recording, recordingSchema } from './recording.ts';
import { Tape, type TapeDeck } from './tape.ts';

export interface RecordingsOptions {
  replay?: Shelf;
  record?: Folder;
  /** Whether a call that this process has recorded is replayed from then on. */
  reusesOwn?: boolean;
  /** Ends the message of a call that has no recording. */
  advice?: string;
}

/** The calls that are replayed, and where new ones are recorded. With nowhere to record, nobody is called. */
export class Recordings implements TapeDeck {
  readonly #options: RecordingsOptions;
  readonly #underWay = new Map<string, Promise<void>>();
  /** One search at a time, since each reads the whole folder. */
  #search: Promise<unknown> = Promise.resolve();

  constructor(options: RecordingsOptions) {
    this.#options = options;
  }

  get mayCall(): boolean {
    return this.#options.record !== undefined;
  }

  /** For a request that asks this. Cancelling it is how a missing recording ends it. */
  tape(request: Cancellation, messages: readonly Json[], input: Json | undefined): Tape {
    return new Tape(this, request, `[${messagesText(messages)},${callText(input ?? null)}]`);
  }

  /** Where calls may be made, a recorded failure is tried again. */
  find(file: string): Recording | undefined {
    const { replay, record, reusesOwn } = this.#options;
    const shelves = [replay, reusesOwn && this.isOwn(file) ? record : undefined];
    for (const shelf of shelves) {
      const found = shelf && this.#read(shelf, file);
      if (found && !(found.error && record)) return found;
    }
    return undefined;
  }

  isOwn(file: string): boolean {
    return !!this.#options.record?.wasWrittenSince(file, performance.timeOrigin);
  }

  /** Settles when an equal call that is under way has ended, if its recording will be used. */
  underWay(file: string): Promise<void> | undefined {
    return this.#underWay.get(file);
  }

  begin(file: string): () => void {
    const { replay, record, reusesOwn } = this.#options;
    let end = () => {};
    if (!reusesOwn && replay !== record) return end;
    this.#underWay.set(file, new Promise((resolve) => (end = resolve)));
    return () => {
      this.#underWay.delete(file);
      end();
    };
  }

  /** A failure never takes the place of an answer. */
  async save(file: string, recording: Omit<Recording, 'format'>): Promise<void> {
    const folder = this.#options.record as Folder;
    try {
      if (recording.error && this.#read(folder, file)?.reply) return;
      await folder.write(file, `${JSON.stringify({ format: FORMAT, ...recording }, null, 2)}\n`);
    } catch (error) {
      throw new Failure('not_recorded', `${folder.name} cannot be written (${(error as NodeJS.ErrnoException).code})`);
    }
  }

  async miss(call: RecordedCall): Promise<Failure> {
    const { replay, advice = 'add --record to pay for new calls' } = this.#options;
    const shelf = replay as Shelf;
    const search = this.#search.then(() => nearestRecording(shelf, call));
    this.#search = search;
    const parts = [`this call to ${quote(call.model)} has no recording in ${shelf.name}`, await search, advice];
    return new Failure('not_recorded', parts.join('; '));
  }

  #read(shelf: Shelf, file: string): Recording | undefined {
    try {
      const bytes = shelf.read(file);
      const found = bytes && recordingSchema.parse(JSON.parse(bytes.toString().replace(/^\uFEFF/, '')));
      if (found && !found.reply && !found.error) throw new Error('it has no reply');
      return found;
    } catch {
      if (this.mayCall) return undefined;
      throw new Failure(
        'not_recorded',
        `the recording ${file} in ${shelf.name} is damaged; add --record to make it again`,
      );
    }
  }
}
