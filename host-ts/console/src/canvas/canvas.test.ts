import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { editorText, openConsole, setEditorText, browserTest as test } from '../../../test/support/browser.ts';
import { configOf, flow, llm, startGateway } from '../../../test/support/gateway.ts';
import { choices, completion, mockProvider, sendJson } from '../../../test/support/mock-provider.ts';

const example = (name) => readFileSync(`examples/${name}.json`, 'utf8');
const [TRIAGE, CANARY, ROUTE] = ['ticket-triage', 'canary.pipeline', 'image-or-text.route'].map(example);
const MARKUP = '<img src=x onerror=alert(1)>';
const eventually = (read) => expect.poll(read, { timeout: 15_000 });

async function open(text, answer = () => completion('Hello')) {
  const main = await mockProvider(answer);
  const judge = await mockProvider(() => choices({ a: 'support', b: 'sales' }));
  const config = configOf({ main, judge }, { routes: { greet: flow({ greet: llm(['in']) }) } });
  config.offers.push(...['large', 'next'].map((family) => ({ ...config.offers[0], family, model: family })));
  const gateway = await startGateway(config);
  const page = await openConsole(gateway.url, { viewport: { width: 1600, height: 1000 } });
  const canvas = page.getByRole('region', { name: 'Diagram' });
  const node = (id) => canvas.locator(`.react-flow__node[data-id="${id}"]`);
  const button = (name) => page.getByRole('button', { name, exact: true });
  const form = page.getByRole('complementary', { name: 'Node settings' });
  async function centre(locator) {
    await locator.hover();
    const { x, y, width, height } = await locator.boundingBox();
    return [x + width / 2, y + height / 2];
  }
  async function drag([x, y], [toX, toY]) {
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(toX, toY, { steps: 8 });
    await page.mouse.up();
  }
  const port = (side, id, name) => centre(node(id).locator(`.${side}[data-handleid="${name}"]`));
  const ui = {
    ...{ page, canvas, node, button, form },
    field: (name) => form.getByLabel(name, { exact: true }),
    text: () => editorText(page),
    json: async () => JSON.parse(await editorText(page)),
    wires: () => canvas.locator('.react-flow__edge'),
    fit: () => canvas.getByRole('button', { name: /fit view/i }).click(),
    wire: async (from, to) => drag(await port('source', ...from), await port('target', ...to)),
    async move(id, right, down) {
      const [x, y] = await centre(node(id));
      await drag([x, y], [x + right, y + down]);
    },
    async add(type) {
      await button('Add node').click();
      await page.getByLabel('Search the palette').fill(type);
      await page.keyboard.press('Enter');
    },
    /** One step of undo gives back the very text that was loaded. */
    async undo() {
      expect(await ui.text()).not.toBe(text);
      await button('Undo').click();
      expect(await ui.text()).toBe(text);
    },
  };
  await setEditorText(page, text);
  await page.getByText('No faults').waitFor();
  await page.getByText('Unsaved changes').waitFor();
  await ui.fit();
  return ui;
}

test.for([
  ['a flow', TRIAGE, 'draft', 'data:overlay', 'tickets'],
  ['a pipeline', CANARY, 'pick', 'compare', 'start'],
  ['route logic', ROUTE, 'size-limit', 'deny', undefined],
])('in %s, moving, tidying, adding and deleting are each one step of undo', async ([, text, id, type, startId]) => {
  const ui = await open(text);
  const nodes = ui.canvas.locator('.react-flow__node');
  const count = await nodes.count();
  const place = () => ui.node(id).evaluate((element) => element.style.transform);
  const before = await place();

  await ui.move(id, 20, 90);
  expect(await place()).not.toBe(before);
  await ui.undo();
  expect(await place()).toBe(before);

  await ui.button('Tidy').click();
  const tidied = await ui.text();
  await ui.move(id, 20, 90);
  await ui.button('Tidy').click();
  expect(await ui.text()).toBe(tidied);
  await ui.button('Undo').click();
  await ui.button('Undo').click();
  await ui.undo();

  await ui.add(type);
  await ui.form.waitFor();
  expect(await nodes.count()).toBe(count + 1);
  await ui.undo();

  await ui.button('Add node').click();
  await ui.page.getByLabel('Search the palette').fill(type);
  const entry = ui.page.getByRole('region', { name: 'Palette' }).getByRole('button').first();
  await entry.dragTo(ui.canvas, { targetPosition: { x: 400, y: 60 } });
  await eventually(() => nodes.count()).toBe(count + 1);
  await ui.undo();

  await ui.fit();
  await ui.node(id).click();
  await ui.page.keyboard.press('Delete');
  await ui.node(id).waitFor({ state: 'detached' });
  expect(await ui.text()).not.toContain(`"${id}"`);
  await ui.undo();

  await (startId ? ui.node(startId) : nodes.first()).click();
  await ui.page.keyboard.press('Delete');
  await ui.canvas.getByRole('alert').getByText('cannot be deleted').waitFor();
  expect(await ui.button('Delete').count()).toBe(0);
  expect(await ui.text()).toBe(text);
});

test("a flow's wire sets an input, can be deleted, and may not close a cycle", async () => {
  const ui = await open(TRIAGE);
  const firstInput = (id) => ui.node(id).locator('.target').first().getAttribute('data-handleid');
  const output = await ui.node('draft').locator('.source').getAttribute('data-handleid');
  await ui.wire(['draft', output], ['result', await firstInput('result')]);
  expect((await ui.json())[1].result.inputs).toEqual(['draft']);
  await ui.undo();

  await ui.wire(['draft', output], ['classify', await firstInput('classify')]);
  await ui.canvas.getByRole('alert').getByText('cycle').waitFor();
  await ui.canvas.getByLabel('Edge from merge to result').click({ force: true });
  await ui.page.keyboard.press('Backspace');
  await ui.canvas.getByLabel('Edge from merge to result').waitFor({ state: 'detached' });
  await ui.page.keyboard.press('Control+z');
  expect(await ui.text()).toBe(TRIAGE);
});

test("a pipeline's wire needs ports of one type, and its models are picked from a list", async () => {
  const ui = await open(CANARY);
  await ui.wire(['start', 'request'], ['answer', 'model_name']);
  await ui.canvas.getByRole('alert').getByText('takes the type string').waitFor();
  expect(await ui.text()).toBe(CANARY);
  await ui.wire(['new', 'model_name'], ['answer', 'model_name']);
  const into = (await ui.json()).graph.edges.filter((edge) => edge.targetPort === 'model_name');
  expect(into).toMatchObject([{ source: 'new', target: 'answer' }]);
  await ui.undo();

  await ui.node('new').click();
  await ui.field('proxyName').selectOption('small');
  expect(await ui.text()).toBe(CANARY.replace('"next"', '"small"'));
  await ui.undo();
  await ui.fit();
  await ui.node('answer').click();
  await ui.field('Add a fallback to models').selectOption('next');
  await ui.button('Remove large from models').click();
  expect(await ui.text()).toBe(CANARY.replace('["large", "small"]', '["small", "next"]'));
});

test('in route logic a wire changes the order, and the form changes a target', async () => {
  const ui = await open(ROUTE);
  const handle = (id, side) => ui.node(id).locator(side).last().getAttribute('data-handleid');
  await ui.wire(
    ['by-input', await handle('by-input', '.source')],
    ['size-limit', await handle('size-limit', '.target')],
  );
  expect((await ui.json()).flowNodes.map(({ id }) => id)).toEqual(['by-input', 'size-limit']);
  await ui.undo();
  await ui.node('pictures').click();
  await ui.field('nodeKey').selectOption('next');
  expect(await ui.text()).toBe(ROUTE.replace('"large"', '"next"'));
  await ui.undo();
});

test('the form keeps spellings, holds back what is not JSON, and loses nothing on leaving', async () => {
  const text = TRIAGE.replace('4096', '5.12e2');
  const ui = await open(text);
  await ui.node('draft').click();
  expect(await ui.field('max_tokens').inputValue()).toBe('5.12e2');
  await ui.field('max_tokens').fill('9007199254740993');
  await ui.page.keyboard.press('Enter');
  expect(await ui.text()).toBe(text.replace('5.12e2', '9007199254740993'));
  await ui.node('draft').locator('[data-faulty]').waitFor();
  await ui.undo();
  expect(await ui.field('max_tokens').inputValue()).toBe('5.12e2');

  await ui.field('policy').fill('["policy",');
  expect(await ui.text()).toBe(text);
  await ui.form.getByRole('alert').getByText('not JSON').waitFor();
  await ui.field('policy').press('Escape');
  await ui.field('system').fill('');
  expect((await ui.json())[1].draft).not.toHaveProperty('system');
  await ui.undo();
  await ui.field('skip_empty').selectOption('');
  expect((await ui.json())[1].draft).not.toHaveProperty('skip_empty');
  await ui.undo();

  for (const leave of [ui.node('tickets'), ui.canvas.locator('.react-flow__pane')]) {
    await ui.node('draft').click();
    await ui.field('system').fill(`${MARKUP}é`);
    await ui.page.keyboard.press('Backspace');
    await leave.click({ position: { x: 150, y: 20 }, force: true });
    await ui.node('draft').getByText(MARKUP).waitFor();
    expect(await ui.canvas.locator('img').count()).toBe(0);
    expect((await ui.json())[1].draft.system).toBe(MARKUP);
    await ui.undo();
  }
});

test('while the text is not JSON the last diagram stays, and cannot be edited', async () => {
  const ui = await open(TRIAGE);
  await ui.node('draft').click();
  const broken = TRIAGE.slice(0, -5);
  await setEditorText(ui.page, broken);
  await ui.canvas.getByText('This is the last diagram').waitFor();
  expect(await ui.page.locator('textarea[aria-label=system]').inputValue()).toContain('support tickets');
  await ui.node('draft').click({ force: true });
  await ui.page.keyboard.press('Delete');
  expect(await ui.text()).toBe(broken);
  await ui.undo();
  await ui.button('Redo').press('Backspace');
  expect(await ui.text()).toBe(TRIAGE);
  await ui.button('Delete').click();
  await ui.node('draft').waitFor({ state: 'detached' });
});

test('after a run each node says what became of it', async () => {
  const lenient = TRIAGE.replace('"skip_empty": true', '$&, "on_error": "input"');
  const ui = await open(lenient, (_, response) => sendJson(response, 400, { error: { message: MARKUP } }));
  await ui.page.getByLabel('Kind of input').selectOption('input');
  const run = async (input) => {
    await ui.page.getByRole('textbox', { name: 'Input', exact: true }).fill(input);
    await ui.button('Run').click();
  };
  await run('{"a": "It broke", "b": "How much?"}');
  await ui.node('draft').getByText('fell back').waitFor();
  expect(await ui.node('classify').innerText()).toMatch(/ran · [\d.]+ m?s\n+judge · \$0\.00005/);
  await ui.node('draft').click();
  await ui.form.getByText('Last run: fell back').waitFor();
  expect(await ui.canvas.locator('img').count()).toBe(0);

  await setEditorText(
    ui.page,
    TRIAGE.replace('"equals": "support"', '"equals": "other"').replace('"sales":', '"other": "Else", "sales":'),
  );
  await run('{"a": "It broke", "b": "How much?"}');
  await ui.node('draft').getByText('skipped').waitFor();
  await setEditorText(ui.page, TRIAGE);
  await run('{"a": "It broke", "b": "How much?"}');
  await ui.node('draft').getByText('failed').waitFor();
});

test('a map opens to its body, and after a run its cards show all the items together', async () => {
  const ui = await open(example('map-reduce').replace('"max_chars": 2000', '"separator": " "'));
  await ui.button('Open the body of notes').click();
  await ui.page.getByLabel('Kind of input').selectOption('input');
  await ui.page.getByRole('textbox', { name: 'Input', exact: true }).fill('"one two three"');
  await ui.button('Run').click();
  await eventually(() => ui.node('notes/note').textContent()).toMatch(/ran.*\$0\.006/);
});
