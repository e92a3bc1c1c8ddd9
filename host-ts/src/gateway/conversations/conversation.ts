import { hash } from 'node:crypto';
import { andThen, type Soon } from '../../base/soon.ts';
import type { Affinity, Place } from '../../upstream/spread/affinity.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';
import { ownRequest } from '../../wire/responses/own-request.ts';
import type { Conversations, RequestState } from './conversations.ts';
import { openingOf } from './opening.ts';
import { KEEP_MS, type Shelf } from './shelf.ts';

/** One for each model that a conversation uses by turns. */
const MAX_PLACES = 8;
/** An unchanged note is written again, to keep it young, once this much of its life has passed. */
const RENEW_AFTER = 0.1;

/** The request that a client sent. */
export interface Turn {
  account: string;
  session: string | undefined;
  request: ChatRequest;
  state: RequestState;
}

/** The conversation that one request belongs to, with the notes that its earlier turns left. */
export class Conversation {
  /** Its name, or else a digest of its account and opening messages. */
  readonly id: string;
  readonly #turn: Turn;
  readonly #notes: Shelf;
  readonly #answers: Shelf;
  readonly #mayHaveNotes: boolean;
  /** Whether its opening is that of many unrelated requests, which must not all be kept on one offer. */
  readonly #isTemplate: boolean = false;
  #affinity: Soon<Affinity> | undefined;

  constructor({ notes, answers, templates }: Conversations, turn: Turn) {
    const { account, session, request, state } = turn;
    const name = session ?? ownRequest(request.native)?.previous?.conversation;
    this.#turn = turn;
    this.#notes = notes;
    this.#answers = answers;
    if (name === undefined) {
      const opening = openingOf(account, request.messages);
      this.id = opening.digest;
      this.#isTemplate = templates.isTemplate(opening, request.messages.length);
      this.#mayHaveNotes = opening.isAnswered && !this.#isTemplate;
    } else {
      this.id = name;
      this.#mayHaveNotes = true;
    }
    state.conversation = this.id;
  }

  /** `warmMs` is how long a place counts after its last turn. Undefined for a request that may go anywhere. */
  affinity(warmMs: number): Soon<Affinity> | undefined {
    if (this.#isTemplate) return undefined;
    this.#affinity ??= andThen(this.#read(this.#notes, this.id, warmMs), (note) => {
      const { account } = this.#turn;
      const places: Place[] = note ? JSON.parse(note.text) : [];
      let latest = places;
      let written = note && note.ageMs < RENEW_AFTER * warmMs ? note.text : undefined;
      return {
        seed: 1 + (Number.parseInt(hash('sha256', `${account}\0${this.id}`).slice(0, 12), 16) % (2 ** 31 - 2)),
        places,
        keep: (place) => {
          latest = [place, ...latest.filter(({ choice }) => choice !== place.choice)].slice(0, MAX_PLACES);
          const text = JSON.stringify(latest);
          // Most first turns without a name are single requests.
          if (text !== written) this.#write(this.#notes, this.id, text, !this.#mayHaveNotes);
          written = text;
        },
      };
    });
    return this.#affinity;
  }

  /** What an earlier turn kept under this name. Reading it keeps it young. */
  recall(name: string): Soon<string | undefined> {
    return andThen(this.#read(this.#answers, `${name} ${this.id}`, KEEP_MS), (note) => {
      if (note && note.ageMs > RENEW_AFTER * KEEP_MS) this.keep(name, note.text);
      return note?.text;
    });
  }

  keep(name: string, text: string): void {
    if (!this.#isTemplate) this.#write(this.#answers, `${name} ${this.id}`, text);
  }

  #write(shelf: Shelf, key: string, text: string, isUnlikely?: boolean): void {
    const { account, state } = this.#turn;
    state.waitFor(shelf.set(account, key, text, isUnlikely));
  }

  #read(shelf: Shelf, key: string, maxAgeMs: number) {
    return this.#mayHaveNotes ? shelf.get(this.#turn.account, key, maxAgeMs) : undefined;
  }
}
