import { expect, test } from 'vitest';
import { shareOf } from '../../base/share-of.ts';
import { Ridge } from './ridge.ts';

test('penalties that are solved together get the weights that each gets alone', () => {
  const rows = Array.from({ length: 60 }, (_, row) => {
    const columns = [0, 1, 2, 3].map((band) => 10 * band + Math.floor(10 * shareOf(`${row} ${band}`)));
    return { columns, values: columns.map((column) => shareOf(`${row} at ${column}`)) };
  });
  const targets = rows.map((_, row) => shareOf(`target ${row}`));
  const ridge = new Ridge(rows, 40);
  const penalties = [3, 0.3, 30];
  for (const [at, { weights }] of ridge.solve(targets, penalties).entries()) {
    const [alone] = ridge.solve(targets, [penalties[at]]);
    expect([...weights]).toEqual([...alone.weights].map((weight) => expect.closeTo(weight, 6)));
  }
});
