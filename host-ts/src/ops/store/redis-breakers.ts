import type { Clock } from '../../base/time/clock.ts';
import { LocalBreakers } from '../../upstream/health/breakers.ts';
import { isCoolingName } from '../../upstream/health/cooling.ts';
import type { Capacity } from '../../upstream/spread/capacity.ts';

/** More than a reply of the server may be late. */
const EARLY_MS = 1000;

/** Faults are counted in each replica. A breaker that opens or closes, or a cooling, is passed on in the background. */
export class SharedBreakers extends LocalBreakers {
  /** When each offer opens again, as the server last said. */
  private shared = new Map<string, number>();
  private readonly unsent = new Map<string, number>();
  private readonly time: Clock;

  constructor(clock: Clock, capacity: Capacity) {
    super(clock, capacity);
    this.cooling.onCool = (name, until) => this.send(name, until);
    this.time = clock;
  }

  override isOpen(offerId: string, account?: string): boolean {
    const until = this.shared.get(offerId);
    return (until !== undefined && until > this.time.now()) || super.isOpen(offerId, account);
  }

  override recordSuccess(offerId: string): void {
    if (this.isOpen(offerId)) {
      this.shared.delete(offerId);
      this.unsent.set(offerId, 0);
    }
    super.recordSuccess(offerId);
  }

  override open(offerId: string, ms: number): void {
    super.open(offerId, ms);
    const outage = this.outageOf(offerId);
    // The others would hold it against every account.
    const isOneAccounts = outage?.isImpatience && outage.witness !== undefined;
    if (ms > 0 && !isOneAccounts) this.send(offerId, this.time.now() + ms);
  }

  private send(name: string, until: number): void {
    this.unsent.set(name, Math.max(this.unsent.get(name) ?? 0, until));
  }

  /** An `ms` of 0 or less closes the breaker. */
  takeChanges(): { offer: string; ms: number }[] {
    const now = this.time.now();
    const changes = [...this.unsent].map(([offer, until]) => ({ offer, ms: Math.ceil(until - now) }));
    this.unsent.clear();
    return changes;
  }

  learn(open: [offer: string, ms: number][]): void {
    const now = this.time.now();
    for (const [name, ms] of open) if (isCoolingName(name)) this.cooling.extend(name, now + ms);
    const standing = open.filter(([offer]) => this.unsent.get(offer) !== 0);
    const before = this.shared;
    this.shared = new Map(standing.map(([offer, ms]) => [offer, now + ms]));
    // One that has closed before its time has answered at another replica.
    for (const [offer, until] of before)
      if (until > now + EARLY_MS && !this.shared.has(offer) && !this.unsent.has(offer)) super.recordSuccess(offer);
  }
}
