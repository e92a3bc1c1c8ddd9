import type { Usage } from '../../wire/chat/usage.ts';

/** USD for a million tokens. A cache price that is not given is the input price. */
export interface Prices {
  input?: number;
  output?: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWrite1h?: number;
}

/** What some usage costs in USD, or null when that cannot be known. */
export type Pricing = (usage: Usage) => number | null;

/** To a millionth of a microdollar, which drops the noise that binary fractions leave. */
export const roundedUsd = (usd: number) => Math.round(usd * 1e12) / 1e12;

export function flatPricing({ input, output, cacheRead, cacheWrite, cacheWrite1h }: Prices): Pricing {
  if (input === undefined || output === undefined) return () => null;
  return (usage) => {
    // A count that is missing matters only if it has a price.
    if ((usage.input === undefined && input > 0) || (usage.output === undefined && output > 0)) return null;
    if (usage.surcharged && input + output > 0) return null;
    const uncached = Math.max(0, (usage.input ?? 0) - usage.cacheRead - usage.cacheWrite);
    const microdollars =
      uncached * input +
      usage.cacheRead * (cacheRead ?? input) +
      (usage.cacheWrite - usage.cacheWrite1h) * (cacheWrite ?? input) +
      usage.cacheWrite1h * (cacheWrite1h ?? cacheWrite ?? input) +
      (usage.output ?? 0) * output;
    return roundedUsd(microdollars / 1e6);
  };
}

export function attemptCost(billable: boolean, usage: Usage | undefined, pricing: Pricing): number | null {
  if (!billable) return 0;
  return usage ? (usage.reportedCost ?? pricing(usage)) : null;
}

/** What the provider's prompt cache took off the price. Writing to it can make this negative. */
export function promptCacheSaving(usage: Usage | undefined, pricing: Pricing): number {
  if (!usage || usage.cacheRead + usage.cacheWrite === 0) return 0;
  const [paid, plain] = [pricing(usage), pricing({ ...usage, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0 })];
  return paid === null || plain === null ? 0 : roundedUsd(plain - paid) || 0;
}

/** A running total of costs and usage, which remembers that a cost was unknown. */
export class Bill {
  /** The known costs as they add up, which is how the core gives them. */
  unrounded = 0;
  hasUnknown = false;
  /** USD that caches took off, the providers' and ours. */
  saved = 0;
  /** What is booked for the costs that are unknown. */
  private estimates = 0;
  usage: Usage | undefined;

  get known(): number {
    return roundedUsd(this.unrounded);
  }

  get cost(): number | null {
    return this.hasUnknown ? null : this.known;
  }

  /** All that is booked, while some of it is an estimate. */
  get estimated(): number | undefined {
    return this.hasUnknown ? roundedUsd(this.unrounded + this.estimates) : undefined;
  }

  /** Whether any money was spent, or may have been. */
  get charged(): boolean {
    return this.hasUnknown || this.unrounded > 0;
  }

  add(cost: number | null, usage: Usage | undefined, estimate = 0): void {
    this.estimates += estimate;
    if (cost === null) this.hasUnknown = true;
    else this.unrounded += cost;
    if (usage) this.usage = this.usage ? addUsage(this.usage, usage) : usage;
  }

  include(other: Bill): void {
    this.add(other.unrounded, other.usage, other.estimates);
    this.hasUnknown ||= other.hasUnknown;
    this.saved = roundedUsd(this.saved + other.saved);
  }
}

function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: (a.input ?? 0) + (b.input ?? 0),
    output: (a.output ?? 0) + (b.output ?? 0),
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    cacheWrite1h: a.cacheWrite1h + b.cacheWrite1h,
    reasoning: a.reasoning + b.reasoning,
  };
}
