import { describe, expect, test } from 'vitest';
import { LuaFactory } from 'wasmoon';
import { HANDLER } from './lua-sources.ts';
import { createVm, SelfReplacingVm, VM_NAMES } from './vm.ts';

/** A VM whose `handle` has the given body in place of the core's. */
const vmRunning = (name, body) =>
  createVm(name, new Map([[HANDLER, Buffer.from(`return function(line) ${body} end`)]]));
const evaluate = async (name, body) => (await vmRunning(name, body)).handle(Buffer.alloc(0)).toString();

async function coreAnswer(name, request) {
  return JSON.parse((await createVm(name)).handle(Buffer.from(JSON.stringify(request))));
}
const encodingOf = async (name, term) => (await coreAnswer(name, { op: 'term', term })).encoding;

describe.each(VM_NAMES)('%s', (name) => {
  test.each([0, 256, 20_000_000])('%d bytes of every value cross both ways', async (length) => {
    const bytes = Buffer.alloc(length, Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)));
    expect((await vmRunning(name, 'return line')).handle(bytes).equals(bytes)).toBe(true);
  });

  test('a reply outlives later calls', async () => {
    const vm = await vmRunning(name, 'return line');
    const first = vm.handle(Buffer.from('first'));
    for (let call = 0; call < 5000; call++) vm.handle(Buffer.from(`${call}`));
    expect(first.toString()).toBe('first');
  });

  test('Lua can reach nothing outside itself', async () => {
    const body = 'return type(io or os or debug or package or dofile or loadfile or load or print)';
    expect(await evaluate(name, body)).toBe('nil');
  });

  test('a VM that fails is replaced', async () => {
    const body = 'calls = (calls or 0) + 1; assert(line ~= "fail", "broken"); return tostring(calls)';
    const vm = new SelfReplacingVm(() => vmRunning(name, body));
    await vm.ready();
    expect(() => vm.handleNow(Buffer.from('fail'))).toThrow('broken');
    await vm.ready();
    expect(vm.handleNow(Buffer.from('next')).toString()).toBe('1');
  });

  test('starting it takes over no signal and no uncaught error', async () => {
    const events = ['uncaughtException', 'unhandledRejection', 'SIGINT', 'SIGTERM'];
    await createVm(name);
    expect(events.map((event) => process.listeners(event))).toEqual(events.map((event) => LISTENERS.get(event) ?? []));
  });
});

const LISTENERS = new Map(process.eventNames().map((event) => [event, process.listeners(event)]));

describe("fengari's traps", () => {
  test('integers wrap at 32 bits, yet fingerprints are exact', async () => {
    expect(await evaluate('fengari', 'return tostring((2147483646 * 31 + 65) % 2147483647)')).toBe('2');
    const { encoding, fingerprint } = await coreAnswer('fengari', { op: 'term', term: ['has_cap', 'é'.repeat(200)] });
    const fold = (start, factor, modulus) => Buffer.from(encoding).reduce((h, b) => (factor * h + b) % modulus, start);
    expect(fingerprint).toBe(`${fold(5381, 31, 2147483647)}-${fold(52711, 37, 2147483629)}`);
    expect(await encodingOf('fengari', ['lit', 2 ** 32 + 1])).toBe('sigma-pol/v2:(lit 4294967297)');
  });

  test.each([
    [0.1, '0.10000000000000001'],
    [0.00001, '1.0000000000000001e-05'],
  ])('it prints %d unlike C, yet the encoding follows C', async (number, text) => {
    expect(await evaluate('fengari', `return string.format("%.17g", ${number})`)).not.toBe(text);
    expect(await encodingOf('fengari', ['lit', number])).toBe(`sigma-pol/v2:(lit ${text})`);
  });

  test('control bytes compare wrongly, yet sort by value', async () => {
    expect(await evaluate('fengari', 'return tostring("a\\nb" < "a b")')).toBe('false');
    expect(await encodingOf('fengari', ['always', { action: 'abort', 'a b': 1, 'a\nb': 2 }])).toBe(
      'sigma-pol/v2:(always {"a\\nb":2,"a b":1,"action":"abort"})',
    );
  });

  test('two strings can be one table key, yet both members survive', async () => {
    expect(await evaluate('fengari', 'return ({ ["\\1\\35"] = "same" })["\\18\\3"]')).toBe('same');
    expect(await encodingOf('fengari', ['always', { action: 'abort', '\x12\x03': 2, '\x01#': 1 }])).toBe(
      'sigma-pol/v2:(always {"\x01#":1,"\x12\x03":2,"action":"abort"})',
    );
  });
});

describe("wasmoon's traps", () => {
  test('its own bridge cuts strings at NUL, yet encodings keep it', async () => {
    const engine = await new LuaFactory().createEngine();
    expect(await engine.doString('return "a\\0b"')).toBe('a');
    expect(await encodingOf('wasmoon', ['has_cap', 'a\0b'])).toBe('sigma-pol/v2:(has_cap "a\0b")');
  });

  test('null crosses as text, so it is neither dropped from a list nor taken for a value', async () => {
    expect((await coreAnswer('wasmoon', { op: 'term', term: ['top', null] })).error.code).toBe('invalid_policy');
    const flow = ['flow', { a: { kind: 'input' }, b: { kind: 'output', inputs: ['a'], label: null } }];
    expect((await coreAnswer('wasmoon', { op: 'flow', flow })).encoding).toBe(
      'sigma-flow/v1:((input n0) (output n1 inputs=[n0]))',
    );
  });

  test('its own doString leaves results on the stack, yet calls through the bridge leave nothing', async () => {
    const engine = await new LuaFactory().createEngine();
    const before = engine.global.getTop();
    await engine.doString('return 1');
    expect(engine.global.getTop()).toBeGreaterThan(before);

    const vm = await vmRunning('wasmoon', 'collectgarbage(); return tostring(collectgarbage("count"))');
    const kibibytes = Array.from({ length: 3000 }, (_, call) => Number(vm.handle(Buffer.alloc(1000, `${call}`))));
    expect(kibibytes.at(-1) - kibibytes[10]).toBeLessThan(1);
  });
});
