import type { Soon } from '../../base/soon.ts';
import { PERIODS, type Period } from '../../base/time/calendar.ts';
import { Conversations } from '../../gateway/conversations/conversations.ts';
import { HoldQueues } from '../../gateway/limits/hold-queue.ts';
import type { Allowance, Denial, Hold, Store } from '../../gateway/limits/store.ts';
import type { StoreContext } from './context.ts';
import { LocalStore } from './local.ts';
import { MINUTE_MS } from './minute.ts';
import type { Address } from './redis-address.ts';
import { SharedBreakers } from './redis-breakers.ts';
import { RedisCapacity } from './redis-capacity.ts';
import { RedisConversations } from './redis-conversations.ts';
import { type Lease, Sync } from './redis-sync.ts';
import type { Spend } from './spend.ts';

export interface RedisStoreOptions extends StoreContext {
  /** How long the places and holds of a replica outlive it. */
  leaseMs?: number;
}

const UNLIMITED: Allowance = { spend: {} };
/** Records a request that the server has let in, and denies none. */
const COUNTED: Allowance = { requestsPerMinute: Infinity, spend: {} };

class RedisStore implements Store {
  readonly breakers: SharedBreakers;
  readonly conversations: Conversations;
  readonly holdQueues = new HoldQueues();
  readonly spend: Spend;
  readonly sync: Sync;
  private readonly shelves: RedisConversations[];
  /** This process's view, which is always kept so that it can stand in at any moment. */
  private readonly local: LocalStore;
  private readonly wallClock: () => number;
  private readonly leaseMs: number;
  private leases = 0;

  constructor(address: Address, options: RedisStoreOptions) {
    const { clock, wallClock, emit, spend, leaseMs = 15_000 } = options;
    const capacity = new RedisCapacity(clock, {
      connection: () => this.sync.connection,
      leaseMs,
      newLease: (pool) => this.newLease(pool, 1),
      keep: (lease, mayBeShared) => this.keep(lease, mayBeShared),
    });
    this.breakers = new SharedBreakers(clock, capacity);
    this.local = new LocalStore(options);
    this.spend = spend;
    this.wallClock = wallClock;
    this.leaseMs = leaseMs;
    this.sync = new Sync({ address, spend, breakers: this.breakers, leaseMs, emit });
    const isUp = () => this.isHealthy;
    const state = new RedisConversations(address, isUp, emit, 'conversations');
    const notes = new RedisConversations(address, isUp, emit, 'notes');
    const answers = new RedisConversations(address, isUp, emit, 'answers');
    const responses = new RedisConversations(address, isUp, emit, 'responses');
    this.shelves = [state, notes, answers, responses];
    this.conversations = new Conversations(clock, {
      state,
      notes: { texts: notes, wallClock },
      answers: { texts: answers, wallClock },
      responses: { texts: responses, wallClock },
    });
  }

  get isHealthy(): boolean {
    return this.sync.connection !== undefined;
  }

  enter(account: string, allowance: Allowance): Soon<Denial | { leave(): void }> {
    const { requestsPerMinute: rate, concurrentRequests: places } = allowance;
    if (rate === undefined && places === undefined) return this.local.enter(account, allowance);
    const lease = this.newLease(`places:${account}`, 1);
    return this.ask('enter', lease, { account, rate, places }, (isGranted, mayBeShared) => {
      const granted = rate === undefined ? UNLIMITED : COUNTED;
      const place = this.local.enter(account, isGranted ? granted : allowance);
      if (places === undefined) return place;
      const end = this.keep(lease, mayBeShared);
      if ('limit' in place) return end(place);
      return { leave: () => end(place.leave()) };
    });
  }

  hold(account: string, allowance: Allowance, usd: number): Soon<Denial | Hold> {
    const { spend } = allowance;
    const now = this.wallClock();
    const calendar = this.spend.calendar();
    const budgets = PERIODS.flatMap((period) => {
      const most = spend[period];
      if (most === undefined) return [];
      // The months that are over no longer change, so a year's budget is one for this month of what they left.
      const left = period === 'year' ? most - this.spend.beforeThisMonth(account) : most;
      const { name: span } = calendar[period === 'day' ? 'day' : 'month'];
      return [{ limit: `spend_per_${period}`, span, usd: left, endsInMs: calendar[period].endsAt - now }];
    });
    if (budgets.length === 0) return this.local.hold(account, UNLIMITED, 0);
    // A hold as large as the limit denies all others, so no more is needed, and the server's sum stays finite.
    const lease = this.newLease(`holds:${account}`, Math.min(usd, Math.max(0, ...budgets.map((each) => each.usd))));
    return this.ask('hold', lease, { account, budgets }, (isGranted, mayBeShared) => {
      const held = this.local.hold(account, isGranted ? UNLIMITED : allowance, usd);
      const end = this.keep(lease, mayBeShared);
      if ('limit' in held) return end(held);
      return { settle: (charge: number) => end(held.settle(charge)) };
    });
  }

  holdTokens(account: string, perMinute: number, tokens: number): Soon<Denial | Hold> {
    const lease = this.newLease(`token-holds:${account}`, Math.min(tokens, perMinute));
    const used = `tokens:${account}`;
    return this.ask('holdTokens', lease, { used, perMinute }, (isGranted, mayBeShared) => {
      const held = this.local.holdTokens(account, isGranted ? Infinity : perMinute, tokens);
      const end = this.keep(lease, mayBeShared);
      if ('limit' in held) return end(held);
      return {
        settle: (count: number) => {
          // The tokens of the last minute are leases that nobody renews. The connection reports its own faults.
          const input = { renewed: [this.newLease(used, count)], leaseMs: MINUTE_MS };
          if (count > 0) this.sync.connection?.run('write', input).catch(() => {});
          end(held.settle(count));
        },
      };
    });
  }

  async spent(account: string): Promise<Record<Period, number>> {
    if (this.isHealthy) await this.sync.round();
    return this.spend.of(account);
  }

  close(): Promise<void> {
    for (const shelf of this.shelves) shelf.close();
    return this.sync.close();
  }

  /** Without the server's verdict, `proceed` judges. A call whose reply was lost may still have taken the lease. */
  private ask<Grant>(
    script: 'enter' | 'hold' | 'holdTokens',
    { pool, name }: Lease,
    input: object,
    proceed: (isGranted: boolean, mayBeShared: boolean) => Denial | Grant,
  ): Soon<Denial | Grant> {
    const { connection } = this.sync;
    if (!connection) return proceed(false, false);
    return connection.run(script, { ...input, pool, lease: name, leaseMs: this.leaseMs }).then(
      (denial) =>
        denial
          ? { limit: denial[0], retryAfterMs: denial[1], ...(denial[2] && { isHeld: true }) }
          : proceed(true, true),
      () => proceed(false, true),
    );
  }

  /** Has the lease renewed until the returned function is called, which passes its argument through. */
  private keep(lease: Lease, mayBeShared: boolean) {
    const { sync } = this;
    const { restorations } = sync;
    sync.live.add(lease);
    return <Result>(result: Result): Result => {
      sync.live.delete(lease);
      // Leases that began and ended within one outage never reached the server, and must not pile up.
      if (mayBeShared || sync.restorations !== restorations) sync.released.add(lease);
      sync.flush();
      return result;
    };
  }

  private newLease(pool: string, weight: number): Lease {
    return { pool, name: `${this.spend.writer} ${this.leases++} ${weight}` };
  }
}

export async function openRedisStore(address: Address, options: RedisStoreOptions): Promise<Store> {
  const store = new RedisStore(address, options);
  await store.sync.open();
  return store;
}
