import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { manualClock } from '../../../test/support/manual-clock.ts';
import { toJson } from '../../base/json/write.ts';
import { Conversation } from './conversation.ts';
import { Conversations } from './conversations.ts';
import { FairCache } from './fair-cache.ts';

const MIB = 1024 * 1024;
const PLACE = { offer: 'main/small', choice: 'a choice' };

function liveBytes() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed;
}

test.each([
  ['short texts that were joined', (at) => `${at} ${JSON.stringify([PLACE])}`, 40_000],
  ['slices of long texts', (at) => `${at}${'x'.repeat(20_000)}`.slice(0, 1000), 8000],
  ['texts with one wide character', (at) => `${at}${'x'.repeat(1000)}…`, 8000],
])('a full cache of %s takes no more memory than its bound', (_, textOf, count) => {
  const cache = new FairCache(manualClock(), 4 * MIB, 1000);
  const before = liveBytes();
  for (let at = 0; at < count; at++) cache.set('ann', `a conversation ${at}`, textOf(at));
  expect((liveBytes() - before) / MIB).toBeLessThan(4.4);
  expect(cache.get('ann', `a conversation ${count - 1}`)).toBe(textOf(count - 1));
});

test.each([
  ['single requests', () => undefined, 20_000, [PLACE]],
  ['named conversations', (at) => `${at}`.padEnd(100), 50_000, []],
])('%s push out no answer, and no note of a kind that is worth more', (_, sessionOf, count, places) => {
  const conversations = new Conversations(manualClock());
  const turnOf = (texts, session) => {
    const messages = texts.map((content, at) => toJson({ role: at % 2 ? 'assistant' : 'user', content }));
    const request = { messages, params: new Map() };
    return new Conversation(conversations, { account: 'ann', session, request, state: conversations.of('ann') });
  };
  const first = turnOf(['Hello']);
  first.affinity(1000).keep(PLACE);
  first.keep('level', 'hard');
  expect(turnOf(['Hello', 'Hi', 'More']).affinity(1000).places).toEqual([PLACE]);
  for (let at = 0; at < count; at++)
    turnOf([`${at}`], sessionOf(at))
      .affinity(1000)
      .keep(PLACE);
  const later = turnOf(['Hello', 'Hi', 'More', 'Yes', 'Again']);
  expect([later.affinity(1000).places, later.recall('level')]).toEqual([places, 'hard']);
});
