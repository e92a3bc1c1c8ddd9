import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { DRAFT_THEN_POLISH, scriptedGateway, WIRES } from '../../host-ts/test/support/scripted-model.ts';

test.each(WIRES)('the Python client runs chat, flows and a tool loop on the $api adapter', async (wire) => {
  const { url } = await scriptedGateway(wire);
  const args = ['scripts/python-client/client.py', `${url}/v1`, JSON.stringify(DRAFT_THEN_POLISH)];
  const { stderr } = await promisify(execFile)(process.env.CLIENT_PYTHON, args);

  expect(stderr).toMatch(/Ran [1-9]\d* tests.*\nOK\n/s);
});
