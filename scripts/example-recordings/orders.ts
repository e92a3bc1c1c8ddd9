/** The cases of the eval example, and scripted models that get more of them wrong the more steps they take. */

import type { InjectedProvider, PlainObject } from '../../host-ts/src/app/library/index.ts';
import { shareOf } from '../../host-ts/src/base/share-of.ts';

const GOODS = ['pens', 'mugs', 'lamps', 'cables', 'plants'];

export const ORDERS = Array.from({ length: 40 }, (_, at) => {
  const steps = [1, 1, 2, 1, 3][at % 5] as number;
  const lines = Array.from({ length: steps }, (_, step) => ({
    count: 2 + ((at * 7 + step * 3) % 11),
    price: 3 + ((at * 5 + step * 8) % 17),
    goods: GOODS[(at + (at >> 2) + step) % GOODS.length],
  }));
  const listed = lines.map(({ count, price, goods }) => `${count} ${goods} at $${price}`).join(' and ');
  const total = lines.reduce((sum, { count, price }) => sum + count * price, 0);
  return { text: `What is the total for ${listed}?`, expect: `$${total}`, total, steps };
});

function orderIn(value: unknown) {
  const text = JSON.stringify(value);
  return ORDERS.find((order) => text.includes(order.text)) as (typeof ORDERS)[number];
}

const solver =
  (name: string, slipsByStep: number) =>
  ({ messages }: PlainObject) => {
    const { text, total, steps } = orderIn(messages);
    const slips = shareOf(name + text) < slipsByStep * (steps - 0.9);
    return { text: `$${total + (slips ? 10 : 0)}`, usage: { input: 20 + 10 * steps, output: 40 * steps } };
  };

/** It doubts long orders and wrong totals, but not always enough. */
function decide({ state }: PlainObject) {
  const { text, expect, steps } = orderIn(state);
  const isRight = JSON.stringify(state).includes(`"${expect}"`);
  const noul = (isRight ? 0.8 : 0.4) - 0.05 * steps + 0.25 * shareOf(text);
  return { answers: { good: { type: 'noul', noul: Number(noul.toFixed(2)) } }, usage: { input: 60, output: 0 } };
}

export const ORDER_MODELS: Record<string, InjectedProvider> = {
  small: { chat: solver('small', 0.4), price_in: 0.15, price_out: 0.6 },
  large: { chat: solver('large', 0.05), price_in: 2.5, price_out: 10 },
  judge: { decide, price_in: 0.04, price_out: 0 },
};
