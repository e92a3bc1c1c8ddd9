import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { folderWith, runCli } from '../../../test/support/cli.ts';
import { answering, failing } from '../../../test/support/fleet.ts';
import { HELLO, startGateway } from '../../../test/support/gateway.ts';
import { mockProvider } from '../../../test/support/mock-provider.ts';
import { switchable, turnOf } from '../../../test/support/spread.ts';
import { configSchema } from '../../app/config/schema.ts';
import { fromLiteLlm } from './litellm.ts';
import { Report } from './section.ts';

function imported(text, env = {}) {
  const report = new Report(env);
  const config = JSON.parse(JSON.stringify(fromLiteLlm(parse(text), report)));
  configSchema.parse(config);
  return { ...config, leftOut: report.leftOut.map(({ path }) => path), toDo: report.toDo.map(({ path }) => path) };
}

const listOf = (...params) =>
  `model_list:\n${params.map((each) => `  - { model_name: m, litellm_params: { ${each} } }\n`).join('')}`;

test('an imported file serves: weights, key variables, defaults, fallbacks, aliases and the master key', async () => {
  const answer = switchable();
  const [east, west, spare] = [await mockProvider(answer), await mockProvider(answer), await mockProvider(answering)];
  const cwd = folderWith({
    'litellm.yaml': `
model_list:
  - model_name: gpt-4o
    litellm_params: { model: azure/eu-4o, api_base: os.environ/EAST, api_key: os.environ/EAST_KEY, api_version: "2024-10-21", weight: 9, temperature: 0.2 }
  - model_name: gpt-4o
    litellm_params: { model: openai/gpt-4o, api_base: "${west.url}", api_key: os.environ/WEST_KEY, weight: 1, temperature: "0.2" }
  - model_name: spare
    litellm_params: { model: hosted_vllm/qwen, api_base: "${spare.url}" }
router_settings:
  fallbacks: [{ gpt-4o: [spare] }]
  model_group_alias: { gpt-4: gpt-4o }
general_settings: { master_key: os.environ/MASTER }
`,
  });
  expect(await runCli(['import', 'litellm', 'litellm.yaml', '-o', 'flowir.yaml'], { cwd })).toEqual({
    code: 0,
    stdout: 'wrote flowir.yaml\n',
    stderr: '',
  });
  const env = { EAST: new URL(east.url).origin, EAST_KEY: 'east-key', WEST_KEY: 'west-key', MASTER: 'caller-key' };
  const { openai, chat } = await startGateway(join(cwd, 'flowir.yaml'), { env });
  for (let at = 0; at < 60; at++) await openai.chat.completions.create({ model: 'gpt-4o', messages: turnOf(at, 0) });
  expect(east.calls.length).toBeGreaterThan(45);
  expect(east.calls[0]).toMatchObject({
    path: '/openai/v1/chat/completions',
    headers: { 'api-key': 'east-key' },
    body: { model: 'eu-4o', temperature: 0.2 },
  });
  expect(west.calls[0].headers.authorization).toBe('Bearer west-key');
  answer.answer = failing(500);
  await openai.chat.completions.create({ model: 'gpt-4', messages: HELLO });
  expect(spare.calls.map(({ body }) => body)).toEqual([{ model: 'qwen', messages: HELLO }]);
  expect((await chat({ model: 'gpt-4o', messages: HELLO })).status).toBe(401);
});

test('no secret is copied or shown, and each is listed at its line', async () => {
  const cwd = folderWith({
    'litellm.yaml': `model_list:
  - { model_name: a, litellm_params: { model: gpt-4o, api_key: sk-SECRET1, extra_headers: { X-Tenant: SECRET2 } } }
  - { model_name: b, litellm_params: { model: openai/b, api_base: "https://ann:SECRET3@llm.example/v1" } }
  - { model_name: c, litellm_params: { model: openai/c, api_base: "https://llm.example/v1?code=SECRET4" } }
  - { model_name: d, litellm_params: { model: bedrock/d, aws_region_name: us-east-1, aws_secret_access_key: SECRET5 } }
  - { model_name: e, litellm_params: { model: azure/e, azure_ad_token: SECRET6, litellm_credential_name: shared } }
credential_list: [{ credential_name: shared, credential_values: { api_key: SECRET7 } }]
environment_variables: { OPENAI_API_KEY: SECRET8 }
router_settings: { redis_host: cache.example, redis_password: SECRET9 }
general_settings: { master_key: sk-SECRET10, database_url: "postgresql://ann:SECRET11@db.example/llm" }
`,
  });
  const { code, stdout, stderr } = await runCli(['import', 'litellm', 'litellm.yaml'], { cwd });
  expect([code, (stdout + stderr).match(/SECRET\d+/g)]).toEqual([0, null]);
  for (let line = 2; line <= 10; line++) expect(stderr).toContain(`litellm.yaml:${line}: `);
  expect(stderr).toContain(`set the variable ${parse(stdout).providers.openai.api_key_env} to this value`);
});

test.each([
  ['a file of another kind', 'providers: {}', /has no model_list/],
  ['one with nothing that can be carried', listOf('model: sagemaker/x'), /no preset[\s\S]*nothing was written/],
])('%s is refused', async (_, text, message) => {
  const cwd = folderWith({ 'in.yaml': text });
  const { code, stderr } = await runCli(['import', 'litellm', 'in.yaml', '-o', 'out.yaml'], { cwd });
  expect([code, existsSync(join(cwd, 'out.yaml'))]).toEqual([2, false]);
  expect(stderr).toMatch(message);
});

test('it never overwrites a file', async () => {
  const cwd = folderWith({ 'in.yaml': listOf('model: gpt-4o') });
  const { code } = await runCli(['import', 'litellm', 'in.yaml', '-o', 'in.yaml'], { cwd });
  expect([code, readFileSync(join(cwd, 'in.yaml'), 'utf8')]).toEqual([2, listOf('model: gpt-4o')]);
});

test.each([
  ['equal ones without any', ['', ''], [1, 1]],
  ['rpm where each has one', ['rpm: 600', 'rpm: 1_200'], [600, 1200]],
  ['tpm likewise', ['tpm: 10, rpm: 5', 'tpm: 30'], [10, 30]],
  ['weight before those', ['weight: 3, rpm: 1', 'rpm: 9'], [3, 1]],
  ['0 for a later order', ['order: 2', 'order: 1', 'order: 1'], [1, 1, 0]],
])('weights: %s', (_, params, weights) => {
  const { offers } = imported(listOf(...params.map((each, at) => `model: openai/gpt-${at}, ${each}`)));
  expect(offers.map(({ weight }) => weight)).toEqual(weights);
});

test('limits, prices, timeouts, embeddings, wildcards and clouds are carried', () => {
  const config = imported(
    `
model_list:
  - model_name: claude
    tpm: 90000
    litellm_params: { model: claude-sonnet-4-5, rpm: 50, max_parallel_requests: 4, timeout: 30, stream_timeout: 5 }
    model_info: { input_cost_per_token: 0.000003, output_cost_per_token: 1.5e-5, max_input_tokens: 200000 }
  - { model_name: vectors, litellm_params: { model: text-embedding-3-small } }
  - { model_name: openai/*, litellm_params: { model: openai/* } }
  - { model_name: g, litellm_params: { model: vertex_ai/gemini-2.5-pro, vertex_project: os.environ/P, vertex_location: us } }
router_settings: { model_group_alias: { ada: { model: vectors, hidden: true } } }
litellm_settings: { cache: True, cache_params: { ttl: 600 } }
`,
    { P: 'acme' },
  );
  expect(config.providers).toEqual({
    openai: { preset: 'openai', any_model: true },
    anthropic: { preset: 'anthropic', timeout_ms: 30_000, first_token_timeout_ms: 5000 },
    'openai-2': { preset: 'openai' },
    vertex_ai: { preset: 'vertex', project: 'acme', region: 'us' },
  });
  expect(config.offers).toMatchObject([
    { rpm: 50, tpm: 90_000, max_concurrent: 4, price_in: 3, price_out: 15, capabilities: { context: 200_000 } },
    { family: 'vectors', protocol: 'embeddings' },
    { family: 'g', model: 'gemini-2.5-pro' },
    { family: 'ada', model: 'text-embedding-3-small', protocol: 'embeddings' },
  ]);
  expect(config).toMatchObject({ cache: { ttl_ms: 600_000 }, leftOut: [], toDo: [] });
});

test.each([
  ['{ type: enabled, budget_tokens: 2048 }', 'low', ['/model_list/0/litellm_params/thinking']],
  ['{ type: enabled, budget_tokens: 10000 }', 'medium', ['/model_list/0/litellm_params/thinking']],
  ['{ type: disabled }', 'none', []],
])('thinking of %s becomes the effort %s', (thinking, reasoning_effort, toDo) => {
  const config = imported(listOf(`model: anthropic/claude-sonnet-4-5, thinking: ${thinking}`));
  expect(config.routes.m[1].call.targets).toEqual([{ model: 'family:m', params: { reasoning_effort } }]);
  expect(config).toMatchObject({ leftOut: [], toDo });
});

test('latency-based routing becomes the default profile, without weights', () => {
  const { profiles, offers } = imported(
    `${listOf('model: gpt-4o', 'model: gpt-4')}router_settings: { routing_strategy: latency-based-routing }`,
  );
  expect([profiles.default[2], offers.filter(({ weight }) => weight)]).toEqual([['neg', ['field', 'latency_ms']], []]);
});

test('whatever is not carried is listed', () => {
  const deployments = listOf(
    'model: gpt-4o, rpm: many, temperature: 1',
    'model: gpt-4, tags: [free]',
    'model: openai/whisper-1',
  );
  const { leftOut } = imported(
    `${deployments}litellm_settings: { num_retries: 3, callbacks: [x], fallbacks: [{ m: [gone] }] }`,
  );
  expect(leftOut.sort()).toEqual([
    '/litellm_settings/callbacks',
    '/litellm_settings/fallbacks/0/m',
    '/litellm_settings/num_retries',
    '/model_list/0/litellm_params/rpm',
    '/model_list/0/litellm_params/temperature',
    '/model_list/1/litellm_params/tags',
    '/model_list/2',
  ]);
});

test('an Azure deployment is priced as its base_model', async () => {
  const azure = await mockProvider(answering);
  const { leftOut, toDo, ...config } = imported(`
model_list:
  - model_name: chat
    litellm_params: { model: azure/eu-prod, api_base: os.environ/EAST, api_key: os.environ/EAST_KEY }
    model_info: { base_model: azure/gpt-4o-mini }
`);
  const { chat } = await startGateway(config, { env: { EAST: new URL(azure.url).origin, EAST_KEY: 'east-key' } });
  const { usage, x_router } = (await chat({ model: 'chat', messages: HELLO })).body;
  expect([leftOut, toDo]).toEqual([[], []]);
  expect(x_router.cost_usd).toBeCloseTo((0.15 * usage.prompt_tokens + 0.6 * usage.completion_tokens) / 1e6, 12);
});
