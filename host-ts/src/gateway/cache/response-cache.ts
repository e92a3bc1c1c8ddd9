import { inTurn } from '../../base/account.ts';
import { Failure } from '../../base/errors.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { Predicate } from '../../ir/policy/types.ts';
import type { CallSite, Interceptor } from '../../upstream/calls/interceptor.ts';
import { attemptCost } from '../../upstream/offers/cost.ts';
import { hasContext } from '../../wire/chat/native-request.ts';
import type { Usage } from '../../wire/chat/usage.ts';
import type { Shelf, Shelved } from '../conversations/shelf.ts';
import type { Job } from '../job.ts';
import type { Settings } from '../settings.ts';
import { type CachedCall, cachedChat, cachedDecisions, cachedEmbeddings, type KeptAnswer } from './cached-calls.ts';
import { Coverage } from './coverage.ts';
import { cacheKey } from './key.ts';
import { MAX_ENTRY_BYTES } from './recording.ts';

interface Entry extends KeptAnswer {
  offer: string;
  usage?: Usage;
}

/** How a call ended for those who waited for it. After `left`, one of them takes its place; after `none`, each calls. */
type Landing = Shelved | 'left' | 'none';

/** What a request's `Cache-Control` allows. */
function directivesOf({ client }: Job, ttlMs: number) {
  const header = `${client.headers['cache-control'] ?? ''}`;
  const isOff = /\bno-store\b/i.test(header);
  const seconds = /\bno-cache\b/i.test(header) ? 0 : Number(/\bmax-age="?(\d+)/i.exec(header)?.[1] ?? Infinity);
  return { isOff, maxAgeMs: Math.min(ttlMs, 1000 * seconds) };
}

function landed(flight: Promise<Landing>, cancellation: Cancellation): Promise<Landing> {
  return new Promise((resolve, reject) => {
    const stopListening = cancellation.onCancel(reject);
    void flight.then(resolve).then(stopListening);
  });
}

/** Answers a call from an equal one. It stands behind guards and masks, so a hit has passed them all. */
export class ResponseCache {
  readonly #settings: Settings;
  readonly #coverage: Coverage;
  readonly #shelf: Shelf;
  readonly #flights = new Map<string, Promise<Landing>>();

  constructor(settings: Settings, shelf: Shelf) {
    this.#settings = settings;
    this.#coverage = new Coverage(settings);
    this.#shelf = shelf;
  }

  /** `envelopes` bind the job on top of the operator's. */
  interceptor(job: Job, envelopes: readonly Predicate[]): Interceptor {
    const { envelope } = this.#settings;
    const bounds = envelope ? [envelope, ...envelopes] : envelopes;
    const serve = <Result>(call: CachedCall<Result>) => this.#serve(call, job, bounds);
    return (next) => ({
      // What a provider adds of its own may have changed, or be changed by the call.
      chat: (call) => (hasContext(call.request.native) ? next.chat(call) : serve(cachedChat(call, next))),
      decisions: (call) => serve(cachedDecisions(call, next)),
      embeddings: (call) => serve(cachedEmbeddings(call, next)),
    });
  }

  async #serve<Result>(call: CachedCall<Result>, job: Job, bounds: readonly Predicate[]): Promise<Result> {
    const { site } = call;
    const ttlMs = this.#coverage.ttlMs(job, site);
    if (ttlMs === 0) return call.pass();
    const { isOff, maxAgeMs } = directivesOf(job, ttlMs);
    site.trace.cache = isOff || maxAgeMs === 0 ? 'bypass' : 'miss';
    if (isOff) return call.pass();
    const asking = call.asked();
    const key = cacheKey(site, bounds, asking instanceof Promise ? await asking : asking);
    const owner = this.#ownerOf(job, call.isPrivate);
    if (maxAgeMs === 0) return this.#make(call, job, owner, key);

    const reading = this.#shelf.get(owner, key, maxAgeMs);
    const kept = reading instanceof Promise ? await reading : reading;
    const name = `${key} ${owner}`;
    for (let landing: Landing = kept ?? 'left'; ; ) {
      const given = typeof landing === 'object' && (await giveInTurn(call, landing));
      if (given) return given.result;
      const flight = this.#flights.get(name);
      if (!flight) break;
      if (landing !== 'left' && landing !== kept) return this.#make(call, job, owner, key);
      landing = await landed(flight, site.cancellation);
    }
    let land!: (landing: Landing) => void;
    const flight = new Promise<Landing>((resolve) => {
      land = (landing) => {
        if (this.#flights.get(name) === flight) this.#flights.delete(name);
        resolve(landing);
      };
    });
    this.#flights.set(name, flight);
    return this.#make(call, job, owner, key, land);
  }

  async #make<Result>(
    call: CachedCall<Result>,
    job: Job,
    owner: string,
    key: string,
    land?: (landing: Landing) => void,
  ) {
    try {
      const made = await call.make(() => land?.('none'));
      const { offer, usage } = call.site.trace.attempts.at(-1) ?? {};
      const answer = offer && made.answer();
      const { account } = call.site.cancellation;
      const text =
        answer && (await inTurn(account, () => JSON.stringify({ ...answer, offer: offer.id, usage } satisfies Entry)));
      if (text && text.length <= MAX_ENTRY_BYTES) {
        const isSound = await inTurn(account, made.isSound);
        if (isSound) job.client.state?.waitFor(this.#shelf.set(owner, key, text));
        // A ceiling on this request's cost may be what cut it, and does not bind the others.
        if (isSound || job.caps.length === 0) land?.({ text, ageMs: 0 });
      }
      return made.result;
    } catch (error) {
      if (error instanceof Failure && error.code === 'cancelled') land?.('left');
      throw error;
    } finally {
      land?.('none');
    }
  }

  #ownerOf({ caller: { account = '', org_id } }: Job, isPrivate = false): string {
    const scope = isPrivate ? 'account' : this.#settings.cache?.scope;
    if (scope === 'all') return 'all';
    return scope === 'org' && org_id !== undefined ? `org ${org_id}` : `account ${account}`;
  }
}

function giveInTurn<Result>(call: CachedCall<Result>, shelved: Shelved) {
  const { account } = call.site.cancellation;
  // As text, as a value and as the reply.
  account.hold(3 * shelved.text.length);
  return inTurn(account, () => give(call, shelved));
}

function give<Result>(call: CachedCall<Result>, { text, ageMs }: Shelved): { result: Result } | undefined {
  const { pool, trace, cancellation }: CallSite = call.site;
  if (cancellation.reason) throw cancellation.reason;
  const entry: Entry = JSON.parse(text);
  const offer = pool.offers.find(({ id }) => id === entry.offer);
  const given = offer && call.give(entry, entry.usage);
  if (!offer || !given) return undefined;
  trace.cache = 'hit';
  trace.hit = { offer, ageMs };
  trace.bill.add(0, entry.usage);
  trace.bill.saved += attemptCost(true, entry.usage, offer.pricing) ?? 0;
  return given;
}
