import { expect, test } from 'vitest';
import { chunkOf } from '../chat/reply.ts';
import { BlockStream } from './answer-blocks.ts';

const chunk = (delta, index = 0) => chunkOf({ choices: [{ index, delta }] });
const call = (index, args, name?) => ({ tool_calls: [{ index, function: { name, arguments: args } }] });
const spell = (events) => events.map(({ step, index, piece }) => `${step} ${index} ${piece}`.trim());

test('sends text as it comes, and stops a block when the next one starts', () => {
  const stream = new BlockStream();

  expect(spell(stream.push([chunk({ reasoning_content: 'hm' })]))).toEqual(['start 0', 'delta 0 hm']);
  expect(spell(stream.push([chunk({ content: 'a' })]))).toEqual(['stop 0', 'start 1', 'delta 1 a']);
  expect(spell(stream.push([chunk({ content: 'b' })]))).toEqual(['delta 1 b']);
  expect(spell(stream.end())).toEqual(['stop 1']);
  expect(stream.blocks).toMatchObject([
    { type: 'reasoning', text: 'hm' },
    { type: 'text', text: 'ab' },
  ]);
});

test('puts interleaved tool calls in order', () => {
  const stream = new BlockStream();
  const deltas = [call(0, '[', 'f'), call(1, '{', 'g'), call(0, ']'), call(1, '}')];
  const events = [...deltas.flatMap((delta) => stream.push([chunk(delta)])), ...stream.end()];

  expect(spell(events)).toEqual(['start 0', 'delta 0 [', 'delta 0 ]', 'stop 0', 'start 1', 'delta 1 {}', 'stop 1']);
});

test('skips other choices and the blanks that providers send', () => {
  const stream = new BlockStream();
  stream.push([chunk({ content: 'other' }, 1), chunk(null), chunk({ content: '', tool_calls: [null] })]);
  expect(stream.end()).toEqual([]);
});

test('reads reasoning under either name', () => {
  const stream = new BlockStream();
  stream.push([chunk({ reasoning_content: 'a' }), chunk({ reasoning_content: '', reasoning: 'b' })]);
  expect(stream.blocks).toMatchObject([{ type: 'reasoning', text: 'ab' }]);
});
