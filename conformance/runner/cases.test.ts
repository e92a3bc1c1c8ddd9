import { expect, test } from 'vitest';
import { folderWith } from '../../host-ts/test/support/cli.ts';
import { loadCases } from './cases.ts';

const load = (content) => loadCases([folderWith({ 'deep/a.jsonl': content })]);
const good = '{"name":"é","request":{"op":"x"},"expect":{"ok":true}}';

test('a request keeps its own bytes, however the file was saved', async () => {
  const request = '{"op":"x", "n":[9007199254740993,1.0,-0],"n":"\\u00e9"}';
  const lines = [
    `\ufeff{"name":"a","request":${request},"expect":{"ok":true}}`,
    ' ',
    '{"name":"b","line":"","expect":{"ok":false}}',
    '{"name":"c","line_base64":"/wA=","expect":{"ok":false}}',
  ];
  expect((await load(lines.join('\r\n'))).map(({ op, line }) => [op, line])).toEqual([
    ['x', Buffer.from(request)],
    ['(raw)', Buffer.alloc(0)],
    ['(raw)', Buffer.from([0xff, 0])],
  ]);
});

test.each([
  ['{"name":', 'is not JSON'],
  ['{"name":"b","request":{},"expect":{}}', 'expect: is empty'],
  ['{"name":"b","expect":{"ok":true}}', 'a case needs exactly one'],
  ['{"name":"b","line":"a\\nb","expect":{"ok":true}}', 'the line holds a line feed'],
  [good, 'the name "é" is taken by'],
  [Buffer.from(good, 'latin1'), 'is not UTF-8'],
])('%s is refused with its place', async (line, message) => {
  await expect(load(Buffer.concat([Buffer.from(`${good}\n\n`), Buffer.from(line)]))).rejects.toThrow(
    `a.jsonl:3: ${message}`,
  );
});
