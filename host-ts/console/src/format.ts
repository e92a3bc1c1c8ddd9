const DOLLARS = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', maximumSignificantDigits: 4 });

/** An unknown cost is never shown as zero. */
export const dollars = (amount: number | null) => (amount === null ? 'unknown' : DOLLARS.format(amount));

export const duration = (ms: number) =>
  ms < 1000 ? `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms` : `${(ms / 1000).toFixed(2)} s`;
