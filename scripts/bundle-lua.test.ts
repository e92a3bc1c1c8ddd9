import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Redis } from 'iovalkey';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadCases } from '../conformance/runner/cases.ts';
import { mismatch } from '../conformance/runner/compare.ts';
import { HANDLER } from '../host-ts/src/ir/lua/lua-sources.ts';
import { createVm, VM_NAMES } from '../host-ts/src/ir/lua/vm.ts';
import { built, evaluate, sandboxed } from '../host-ts/test/support/lua.ts';
import { lacksValkey, startValkey } from '../host-ts/test/support/valkey.ts';
import { bundleLua } from './bundle-lua.ts';

const SHOUT = `[==[${readFileSync('conformance/hosts/shout.json', 'utf8')}]==]`;
const page = readFileSync('docs/core/embedding.md', 'utf8');

const EXAMPLES = [...page.matchAll(/```lua\n([^`]*)```\s*```text\n(.*?)\n```/gs)].map((found) => found.slice(1));

const RUN_SHOUT = `return flowir.run(flowir.admit_flow(${SHOUT}), { text = "hi" }, {
  call = function(node, prompt) return { text = node.label .. " " .. prompt:upper() } end,
}).output`;

test('the build writes the bundle', () => expect(built).toBe(bundleLua()));

test.each([
  ['leak = 1', 'set the global leak'],
  ['local _ = os.time', 'read the global os'],
  ['function string.trim() end', 'changed string'],
])('the sandbox notices `%s`', async (fault, message) => {
  const bundle = bundleLua(new Map([['flowir', Buffer.from(fault)]]));
  await expect(evaluate('wasmoon', '', bundle)).rejects.toThrow(message);
});

test('the sandboxed bundle passes the conformance cases', async () => {
  const vm = await createVm(
    'wasmoon',
    new Map([[HANDLER, Buffer.from(`${sandboxed(built, '')} return flowir.handle`)]]),
  );
  const cases = await loadCases(['conformance/cases']);
  const failed = cases.filter((each) => mismatch(each.expect, JSON.parse(vm.handle(each.line).toString())));
  expect(cases).not.toEqual([]);
  expect(failed.map((each) => each.name)).toEqual([]);
});

describe.each(VM_NAMES)('the bundle, sandboxed on %s', (vmName) => {
  const lua = (script) => evaluate(vmName, script);

  test('speaks the protocol', async () => {
    const golden = JSON.parse(readFileSync('golden/typed-flows/classify-select-rewrite.json', 'utf8'));
    const request = JSON.stringify({ op: 'flow', flow: golden.document });
    const reply = await lua(`return flowir.json.parse(flowir.handle([==[${request}]==]))`);
    expect(reply).toMatchObject({ encoding: golden.encoding, fingerprint: golden.fingerprint });
  });

  test('admits text and plain tables alike', async () => {
    const [text, table] = await lua(`return {
      flowir.admit_term('["scale", 0.5, ["field", "price_out"]]').encoding,
      flowir.admit_term({ "scale", 0.5, { "field", "price_out" } }).encoding }`);
    expect([text, table]).toEqual(Array(2).fill('sigma-pol/v2:(scale 0.5 (field "price_out"))'));
  });

  test.each([
    ['json.parse("{")', 'invalid_json'],
    ['admit_term({ "no_such_operation" })', 'invalid_policy'],
    ['admit_term({ "argmax" }, { sort = "Pred" })', 'invalid_policy'],
    ['admit_flow("[")', 'invalid_flow'],
    ['data({ operation = "union" }, { "{", "{}" })', 'invalid_json'],
  ])('refuses %s without throwing', async (call, code) => {
    const refusal = await lua(
      `local value, failure = flowir.${call} return { none = value == nil, failure = failure }`,
    );
    expect(refusal).toMatchObject({ none: true, failure: { code } });
  });

  test('ranks plain tables', async () => {
    const ranking = await lua(`return flowir.rank(flowir.admit_term({
      "policy", { "not", { "is", "disabled" } }, { "scale", -1, { "field", "price_out" } }, { "argmax" }, { "id" },
      { "always", { action = "next_candidate" } },
    }), { { price_out = 3 }, { price_out = 0.5 }, { price_out = 1 } })`);
    expect(ranking).toMatchObject({ ordered: [1, 2, 0], scores: [-0.5, -1, -3] });
  });

  test('classifies a failure', async () => {
    const script = 'return flowir.classify(flowir.admit_term({ "always", { action = "abort" } }), "timeout")';
    expect(await lua(script)).toEqual({ action: 'abort' });
  });

  test('keeps the spelling of numbers through a data operation', async () => {
    const output = await lua(`return flowir.data({ operation = "union" }, { '{"a":1.0}', '{"b":9007199254740993}' })`);
    expect(output).toBe('{"a":1.0,"b":9007199254740993}');
  });

  test("runs a flow with the host's effect", async () => expect(await lua(RUN_SHOUT)).toBe('shout HI'));

  test('names the node whose effect failed', async () => {
    const failure = await lua(`return select(2, flowir.run(flowir.admit_flow(${SHOUT}), { text = "hi" }, {
      call = function() return { error = "rate_limit" } end }))`);
    expect(failure).toMatchObject({ code: 'node_failed', node: 'shout', reason: 'rate_limit' });
  });

  test('routes by the answer of an effect, and adds up time and cost', async () => {
    const { document } = JSON.parse(readFileSync('golden/legacy-flows/routing.json', 'utf8'));
    const { routing } = Object.values(document[1]).find((node) => node.routing);
    const choice = Object.keys(routing.choices).find((name) => name !== routing.fallback);
    const answers = JSON.stringify({ route: { type: 'choice', choice, confidence: 1 } });
    const outcome =
      await lua(`return flowir.run(flowir.admit_flow([==[${JSON.stringify(document)}]==]), { text = "hi" }, {
      route = function() return { answers = [==[${answers}]==], latency_ms = 5, cost_usd = 0.25 } end,
      call = function(_, _, choice) return { text = choice, latency_ms = 20, cost_usd = 0.5 } end })`);
    expect(outcome).toMatchObject({ output: choice, elapsed_ms: 25, cost_usd: 0.75 });
  });

  test('runs a program that was written for 0.1.0', async () => {
    const script = `local offers = { { model = "large", price_out = 15 }, { model = "small", price_out = 0.6 } }
      return flowir.run(flowir.admit_flow(${SHOUT}), { text = "Hello" }, { call = function(node, prompt)
        local offer = offers[flowir.rank(node.options.policy, offers).ordered[1] + 1]
        return { text = offer.model .. ": " .. node.options.system .. " " .. prompt, latency_ms = 7 }
      end })`;
    expect(await lua(script)).toMatchObject({ output: 'small: Repeat this in capitals. Hello', elapsed_ms: 7 });
  });

  test('lets an effect yield', async () => {
    const output = await lua(`local resume = coroutine.wrap(function()
      return flowir.run(flowir.admit_flow(${SHOUT}), { text = "hi" }, {
        call = function(_, prompt) return coroutine.yield(prompt) end }).output
      end)
      return resume({ text = resume() .. "!" })`);
    expect(output).toBe('hi!');
  });

  test.each(EXAMPLES)("the manual's example %# prints what the manual says", async (example, printed) => {
    const lines = await lua(`local lines = {}
      local function dofile() return flowir end
      local function print(line) lines[#lines + 1] = line end
      ${example}
      return lines`);
    expect(lines.join('\n')).toBe(printed);
  });
});

test('the manual names every member of the API', async () => {
  const names = await evaluate(
    'wasmoon',
    'local all = {} for name in pairs(flowir) do all[#all + 1] = name end return all',
  );
  expect(names).toContain('admit_flow');
  expect(names.filter((name) => !page.includes(`\`${name}`))).toEqual([]);
});

describe.each(['lua5.4', 'lua5.3', 'luajit'])('%s', (command) => {
  test.skipIf(spawnSync(command, ['-v']).error)(
    'runs the bundle under strict globals, with the outside world removed',
    () => {
      const input = `local write, chunk = io.write, assert(loadfile("dist/flowir.lua"))
      io, os, load, loadstring, loadfile, dofile, debug, package, require, utf8, coroutine = nil
      local function refuse(_, name) error("used the global " .. name) end
      setmetatable(_G, { __index = refuse, __newindex = refuse })
      local flowir = chunk()
      write((function() ${RUN_SHOUT} end)())`;
      expect(spawnSync(command, ['-'], { input, encoding: 'utf8' })).toMatchObject({ stdout: 'shout HI', stderr: '' });
    },
  );
});

test.skipIf(lacksValkey())('a script of Redis runs the bundle', async () => {
  const server = await startValkey();
  const redis = new Redis(server.url);
  onTestFinished(() => redis.quit().then(server.close));
  expect(await redis.eval(`local flowir = (function() ${built} end)() ${RUN_SHOUT}`, 0)).toBe('shout HI');
});
