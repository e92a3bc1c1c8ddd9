import { expect, test } from 'vitest';
import { Bill, flatPricing } from './cost.ts';

const usageOf = (input, output) => ({ input, output, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0, reasoning: 0 });

test('costs and their sums are the decimals that the prices give', () => {
  const pricing = flatPricing({ input: 0.15, output: 1.1 });
  const bill = new Bill();
  let hundredths = 0;
  for (let tokens = 0; tokens < 2000; tokens++) {
    const cost = pricing(usageOf(tokens, 3));
    bill.add(cost, undefined);
    hundredths += 15 * tokens + 330;
    expect([cost, bill.cost]).toEqual([Number(`${15 * tokens + 330}e-8`), Number(`${hundredths}e-8`)]);
  }
  bill.add(null, undefined, 0.1);
  expect([bill.cost, bill.estimated]).toEqual([null, Number(`${hundredths + 1e7}e-8`)]);
});
