import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { folderWith, runCli, startCli } from '../../../../test/support/cli.ts';
import { flow } from '../../../../test/support/gateway.ts';
import { completion, sendJson } from '../../../../test/support/mock-provider.ts';
import { cascade, quiz } from '../../../../test/support/quiz.ts';

async function project(options?, more = {}) {
  const { files, env, mock } = await quiz(options);
  const cwd = folderWith({ ...files, ...more });
  const args = (words) => ['eval', ...words.split(' '), '--cases', 'cases.jsonl'];
  const run = (words, environment = env) => runCli(args(words), { cwd, env: environment });
  const report = async (words, environment?) => {
    const { stdout, ...rest } = await run(`${words} --json`, environment);
    return { ...JSON.parse(stdout || `{"stderr":${JSON.stringify(rest.stderr)}}`), ...rest };
  };
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  return { mock, cwd, run, report, read, start: (words) => startCli(args(words), { cwd, env }) };
}

test('a model and a cascade are compared, recorded once, replayed with no key, and learnt from', async () => {
  const { mock, cwd, run, report, read } = await project();
  const live = await report('strong cascade.json --record rec');
  expect(live).toMatchObject({ code: 0, cases: 60, complete: true });
  expect(live.documents).toMatchObject([
    { file: 'strong', identity: null, passed: 57, failed: 3, errors: 0, cost_usd: 1.2 },
    { file: 'cascade.json', identity: expect.stringMatching(/[0-9a-f]{64}/), passed: 39, failed: 21, cost_usd: 0.318 },
  ]);
  expect(live.documents[1].nodes).toEqual([
    { node: 'easy', runs: 60, fallbacks: 0, cost_usd: 0 },
    { node: 'quick', runs: 49, fallbacks: 0, cost_usd: 0.098 },
    { node: 'careful', runs: 11, fallbacks: 0, cost_usd: 0.22 },
  ]);
  expect(live.comparisons).toMatchObject([{ gained: 1, lost: 19, difference: -0.3, could_be_chance: false }]);
  expect(live.comparisons[0].changed.slice(0, 2).map(({ text }) => text)).toEqual(['double 20', 'double 30']);
  // The cascade's strong calls are those that the model made already.
  expect([mock.calls.length, live.paid_usd]).toEqual([169, expect.closeTo(1.298)]);
  expect([live.replayed_calls, live.shared_calls]).toEqual([0, 11]);
  expect(
    readdirSync(join(cwd, 'rec'))
      .map((name) => read(`rec/${name}`))
      .join(),
  ).not.toMatch(/sk-made-up|127\.0/);

  const replayed = await report('strong cascade.json --replay rec', {});
  expect([replayed.documents, replayed.comparisons]).toEqual([live.documents, live.comparisons]);
  expect([mock.calls.length, replayed.paid_usd, replayed.replayed_calls]).toEqual([169, 0, 180]);
  expect(replayed.stderr).toContain('This is a replay of rec');

  const gated = await run(
    'strong cascade.json --replay rec --min-pass-rate 90% --max-mean-cost-usd 0.01 --fail-on-regression --junit j.xml --html r.html',
  );
  expect(gated.code).toBe(1);
  expect(gated.stdout).toMatch(/strong +57\/60 +95\.0% +86\.3% to 98\.3% +0 +\$1\.2 /);
  expect(gated.stderr).toMatch(
    /a case of strong is \$0\.02.*cascade\.json passes 65\.0%.*cascade\.json is worse than strong/s,
  );
  expect(read('j.xml').match(/<failure/g)).toHaveLength(24);
  expect(read('r.html')).toMatch(/This is a replay.*<svg.*<circle.*<circle/s);
  expect(existsSync(join(cwd, '.flowir'))).toBe(false);

  await run('strong cheap --replay rec --record rec --results pairs.jsonl');
  expect(mock.calls).toHaveLength(180);
  const fitted = await runCli(['fit', '--cases', 'pairs.jsonl', '--out', 'router.json', '--json'], { cwd });
  expect(JSON.parse(fitted.stdout)).toMatchObject({ cases: 60, apgr: expect.any(Number) });
  const predicted = await runCli(['predict', 'router.json', '--cases', '-'], {
    cwd,
    input: 'id,text\na,double 3\nb,double 55\n',
  });
  const [easy, hard] = predicted.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([easy.id, hard.score > easy.score]).toEqual(['a', true]);
});

test('an error is never a pass, a rate limit is waited out, and texts stay text in reports', async () => {
  const seen = new Set();
  const intercept = ({ body }, response) => {
    const text = body.messages[0].content;
    if (text === 'double 1') return sendJson(response, 400, { error: { message: '2' } }) ?? response;
    if (text === 'double 3') return completion('<script>alert(1)</script>\u001b[2J\u0000');
    if (text !== 'double 2' || seen.has(text)) return undefined;
    seen.add(text);
    return sendJson(response, 429, { error: { message: 'slow down' } }, { 'retry-after-ms': '20' }) ?? response;
  };
  const { run, read } = await project({ count: 4, intercept });
  const { code, stdout } = await run('cheap --html r.html --junit j.xml --concurrency 1');
  expect([code, stdout]).toEqual([0, expect.stringMatching(/cheap +2\/4 .*% +1 .*The first error is bad_request/s)]);
  expect(stdout + read('r.html') + read('j.xml')).not.toMatch(/\p{Cc}\[2J|<script>.*<\/td>|\0/u);
  expect(read('j.xml')).toContain('tests="4" failures="1" errors="1"');
});

test('after Ctrl+C the same command goes on, and pays for no case twice', async () => {
  let isHeld = true;
  const intercept = ({ body, closed }, response) =>
    isHeld && body.model === 'strong' && body.messages[0].content === 'double 6'
      ? closed.then(() => response)
      : undefined;
  const { mock, start, report } = await project({ count: 10, intercept });
  const { child, code, stderr } = start('cheap strong --concurrency 1');
  await vi.waitFor(() => expect(mock.calls).toHaveLength(12), { timeout: 50_000 });
  child.kill('SIGINT');
  child.stdout.resume();
  expect([await code, await stderr]).toEqual([130, expect.stringContaining('Stopped after 5 of 10 cases')]);
  isHeld = false;
  const resumed = await report('cheap strong');
  expect(resumed).toMatchObject({ code: 0, cases: 10, documents: [{ passed: 10, cost_usd: 0.02 }, { passed: 10 }] });
  expect([mock.calls.length, resumed.stderr]).toEqual([21, expect.stringContaining('Going on after 5 of 10')]);
});

test('the cost cap stops the eval, which is then not a success', async () => {
  const { mock, report } = await project({ count: 20 });
  const capped = await report('strong --max-cost-usd 0.1 --concurrency 1');
  expect(capped).toMatchObject({
    code: 1,
    complete: false,
    error: { code: 'max_cost_exceeded' },
    documents: [{ errors: 0 }],
  });
  expect(capped.paid_usd).toBeLessThanOrEqual(0.1 + 1e-9);
  expect(await report('strong')).toMatchObject({ code: 0, cases: 20 });
  expect(mock.calls).toHaveLength(20);
});

test('a fault in the last case is found before any call', async () => {
  const { mock, run } = await project(
    {},
    { 'cases.jsonl': '{"text":"double 1","expect":"2"}\n\n{"text":"double 2","expected":"4"}' },
  );
  const { code, stderr } = await run('cheap');
  expect([code, mock.calls]).toEqual([2, []]);
  expect(stderr).toContain('cases.jsonl:3:1: this case has no "expect"; it has "expected"');
  expect((await run('chaep')).stderr).toMatch(/chaep is not a file, and .*"cheap"/);
});

test("a judge's cost stands apart, and an answer that is no verdict is an error", async () => {
  const intercept = ({ body }) => {
    if (body.messages[0].content !== 'Judge') return undefined;
    const { text, expect, output } = JSON.parse(body.messages[1].content);
    return completion(
      text === 'double 3'
        ? 'Perhaps'
        : JSON.stringify({ pass: text !== 'double 2' && output.includes(expect), reason: 'odd' }),
    );
  };
  const judge = flow({ rule: { kind: 'llm', model: 'strong', system: 'Judge', inputs: ['in'] } });
  const more = {
    'judge.json': JSON.stringify(judge),
    'even.yaml': 'type: integer\nmaximum: 5',
    'odd.yaml': 'type: intger',
  };
  const { report, run } = await project({ count: 4, intercept }, more);
  const [judged] = (await report('cheap --judge judge.json')).documents;
  expect(judged).toMatchObject({ passed: 2, errors: 1, cost_usd: 0.008, judge_cost_usd: 0.08 });
  expect(judged.failures.map(({ outcomes }) => outcomes[0].output)).toEqual([
    ' 4\n\n(odd)',
    expect.stringContaining('"Perhaps"'),
  ]);
  expect((await report('cheap --schema even.yaml')).documents).toMatchObject([{ passed: 2 }]);
  expect(await run('cheap --schema odd.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('odd.yaml:1:1'),
  });
});

test('a sweep pays for each call once, and writes the cheapest variant that keeps the rate', async () => {
  const { mock, cwd, run, report, read } = await project({ count: 99 });
  const sweep = 'cascade.json --sweep pick.threshold=0.505..0.905:0.1 --out best.json';
  const found = await report(`${sweep} --record rec --min-pass-rate 0.9`);
  expect(found.sweep.variants.map(({ values }) => values['pick.threshold'])).toEqual([
    0.505, 0.605, 0.705, 0.805, 0.905,
  ]);
  expect(found.sweep.variants[found.sweep.chosen].confirmation.holds).toBe(true);
  expect(found.sweep.choosing_cases + found.sweep.confirming_cases).toBe(99);
  expect(read('best.json')).toBe(JSON.stringify(cascade(0.705), null, 2));
  expect(new Set(mock.calls.map(({ raw }) => raw)).size).toBe(mock.calls.length);

  writeFileSync(join(cwd, 'best.json'), 'as it was');
  const tooHigh = await run(`${sweep} --replay rec --min-pass-rate 1`);
  expect([tooHigh.code, read('best.json')]).toEqual([1, 'as it was']);
  const missing = await run('cascade.json --sweep careful.model=strong,cheap --replay rec');
  expect([missing.code, missing.stderr]).toEqual([
    1,
    expect.stringMatching(/careful\.model=cheap, on cases\.jsonl:5\d: .*"cheap".*of the model "strong"/),
  ]);
  expect((await run('cascade.json --sweep pik.threshold=1 --replay rec')).stderr).toContain('did you mean "pick"');
}, 180_000);
