import { expect, test } from 'vitest';
import { flow, llm } from '../../../test/support/gateway.ts';
import { eventually, KEYS, onBothDatabases, SECRETS } from '../../../test/support/ledgers.ts';
import { chunk, completion, sendEvents, sendJson } from '../../../test/support/mock-provider.ts';
import { value, watched } from '../../../test/support/pipelines.ts';
import { DAY_MS } from '../../base/time/calendar.ts';
import { MIGRATIONS } from './worker/migrations.ts';

const says = (content) => ({ messages: [{ role: 'user', content }] });
const cells = (rows, ...names) => rows.map((row) => names.map((name) => row[name]));

function answer({ raw }, response) {
  if (raw.includes('break')) return sendJson(response, 500, { error: { message: raw } });
  if (raw.includes('stall')) return sendEvents(response, chunk({ content: 'Hi' }));
  return completion('A confidential reply', raw.includes('unmetered') ? { usage: null } : {});
}

onBothDatabases((siteOf) => {
  test('two replicas give one account of usage, by every dimension, and it outlasts them', async () => {
    const routes = { twice: flow({ a: llm(['in']), b: llm(['a']) }) };
    const keys = KEYS.map((key) => (key.user_id === 'ann' ? { ...key, team_id: 'search' } : key));
    const site = await siteOf({ answer, routes, keys, now: '2030-01-30T10:00:00Z' });
    const [a, b] = await Promise.all([site.start(), site.start()]);
    await a.ask('ANN');
    await b.ask('BOB', {}, { 'x-session-id': 'talk-1' });
    site.now = '2030-01-31T09:00:00Z';
    const { flow_identity } = (await a.ask('ANN', { model: 'twice' })).body.x_router.decision_trace;
    site.now = '2030-01-31T11:00:00Z';
    await b.ask('EVE', says('break'));
    const unknown = (await b.ask('EVE', says('unmetered'))).body.x_router.estimated_cost_usd;
    await a.ask('EVE', { model: 'absent' });
    await a.ask('a wrong key');
    await eventually(async () => (await a.usage())[0].requests).toBe(6);
    await Promise.all([a.stop(), b.stop()]);
    const { usage } = await site.start();

    expect(await usage()).toEqual([
      {
        ...{ requests: 6, failed_requests: 1, attempts: 7, failed_attempts: 1, tokens_in: 5000, tokens_out: 2500 },
        ...{ tokens_cache_read: 0, tokens_cache_write: 0, tokens_reasoning: 0, cost_usd: 0.012 },
        ...{ unknown_cost_attempts: 1, unknown_cost_estimate_usd: expect.closeTo(unknown, 12) },
      },
    ]);
    // biome-ignore format: a table
    const expected = {
      'group_by=day': [['2030-01-30', 2, 0.004], ['2030-01-31', 4, 0.008]],
      'group_by=org_id': [['acme', 3, 0.008], ['zeta', 3, 0.004]],
      'group_by=user_id&org_id=acme': [['ann', 2, 0.006], ['bob', 1, 0.002]],
      'group_by=token_id&user_id=ann&user_id=bob': [['ANN', 2, 0.006], ['bob-laptop', 1, 0.002]],
      'group_by=team_id,family': [[null, null, 1, 0], [null, 'small', 3, 0.006], ['search', 'small', 2, 0.006]],
      'team_id=search&family=small&since=2030-01-31T08:00:00Z': [[1, 0.004]],
      'group_by=provider&family=small': [['main', 5, 0.008], ['spare', 1, 0.004]],
      'group_by=model&family=small': [['main-small', 5, 0.008], ['spare-small', 1, 0.004]],
      'group_by=provider': [[null, 1, 0], ['main', 5, 0.008], ['spare', 1, 0.004]],
      'group_by=org_id,model&model=main-small': [['acme', 'main-small', 3, 0.008], ['zeta', 'main-small', 2, 0]],
      'group_by=route&group_by=flow': [[null, null, 5, 0.008], ['twice', flow_identity, 1, 0.004]],
      'group_by=session,day': [[null, '2030-01-30', 1, 0.002], [null, '2030-01-31', 4, 0.008], ['talk-1', '2030-01-30', 1, 0.002]],
      'session=talk-1': [[1, 0.002]],
      'session=': [[5, 0.01]],
      'group_by=session&session=&session=talk-1&until=2030-01-31T08:00:00Z': [[null, 1, 0.002], ['talk-1', 1, 0.002]],
      'route=&day=2030-01-31': [[3, 0.004]],
      'since=2030-01-31': [[4, 0.008]],
      'until=2030-01-31': [[2, 0.004]],
      'since=2030-01-29T12:00:00Z&until=2030-01-31T11:00:00Z': [[3, 0.008]],
      'since=2030-01-31T11:00:00+01:00&until=2030-01-31T12:00Z': [[3, 0.004]],
      "org_id=' OR 1=1 --%00": [[0, 0]],
      'group_by=day&org_id=nobody': [],
    };
    for (const [query, rows] of Object.entries(expected)) {
      const groups = new URLSearchParams(query).getAll('group_by').flatMap((names) => names.split(','));
      expect(cells(await usage(query), ...groups, 'requests', 'cost_usd'), query).toEqual(rows);
    }
    expect(cells(await usage('group_by=token_id', 'BOB'), 'token_id', 'requests')).toEqual([['bob-laptop', 1]]);
    expect(await usage('group_by=token_id&token_id=ANN', 'BOB')).toEqual([]);
  });

  test('a ledger of the first schema keeps its sums, under no team and no family', async () => {
    const site = await siteOf({ files: { '.flowir/empty': '' } });
    const day = Date.parse('2026-01-01');
    for (const statement of [
      'CREATE TABLE flowir_state (name TEXT PRIMARY KEY, value BIGINT NOT NULL)',
      ...MIGRATIONS[0](''),
      "UPDATE flowir_state SET value = 1 WHERE name = 'version'",
      `INSERT INTO flowir_key_days VALUES (${day}, 'acme', 'main', 'main-small', 'ann', 'ANN', '', '',
        3, 3, 3, 3, 0, 3, 0, 30, 15, 0, 0, 0, 0.5, 0, 0)`,
      ...[1, 2].map(
        (
          ms,
        ) => `INSERT INTO flowir_attempts VALUES (${Date.now() - DAY_MS + ms}, 'req_${ms}', 0, '', '', '', 'bob', 'BOB', '', '',
          'talk', 1, 1, 1, 1, 0, 1, 0, 10, 5, 0, 0, 0, 0.25, 0, 0, NULL, 'ok', 0, 1, NULL)`,
      ),
    ])
      await site.query(statement);
    const { ask, usage } = await site.start();
    await ask('ANN');
    const read = async () => cells(await usage('user_id=ann&group_by=family'), 'family', 'requests', 'cost_usd');
    await eventually(read).toEqual([
      [null, 3, 0.5],
      ['small', 1, 0.002],
    ]);
    const bySession = await usage('user_id=bob&group_by=session');
    expect(cells(bySession, 'session', 'requests', 'cost_usd')).toEqual([['talk', 2, 0.5]]);
  });

  test('a past request is told whole, on the document that served it, and nothing that a caller wrote is stored', async () => {
    const routes = { auto: watched({ v: value('a confidential value') }, [], 'v.value') };
    const site = await siteOf({ answer, routes });
    const [a, b] = await Promise.all([site.start(), site.start()]);
    const routed = await a.ask('ANN', { model: 'auto', ...says('break my confidential prompt') });
    const flow_ir = flow({ confidential: llm(['in'], { system: 'confidential' }) });
    const inline = await a.ask('ANN', { flow_ir, ...says('confidential') });
    await a.ask('ANN', { flow_ir: flow({ confidential: { kind: 'none', inputs: ['in'] } }) });
    await a.ask('ANN', {}, { 'x-session-id': 'é'.repeat(100) });
    await a.ask('ANN', { prompt_cache_key: 'nul\0 and a lone \ud800' });
    site.configure({ routes: { auto: flow({ a: llm(['in']) }) } });
    await a.service.reload();

    expect((await a.get(`/x/requests/${routed.id}`)).events).toMatchObject([
      { 'port.v_value': 'a confidential value' },
    ]);
    const { request, events, attempts, flows } = await b.get(`/x/requests/${routed.id}`);
    expect(request).toMatchObject({ request_id: routed.id, route: 'auto', status: 200, cost_usd: 0.004 });
    expect(events).toMatchObject([{ type: 'pipeline.trace', withheld: ['port.v_value'] }]);
    const answering = flows[0].nodes.find(({ kind }) => kind === 'model');
    const place = { flow: 0, node: answering.node };
    expect(answering).toMatchObject({ id: 'answer', status: 'ok', latency_ms: expect.any(Number) });
    expect(flows[0].nodes.find(({ id }) => id === 'watch')).toMatchObject({ status: 'ok' });
    expect(attempts).toMatchObject([
      {
        ...place,
        provider: 'main',
        outcome: 'server_error',
        provider_status: 500,
        ranked: ['main/small', 'spare/small'],
      },
      { ...place, provider: 'spare', outcome: 'ok', tokens_in: 1000, tokens_out: 500, cost_usd: 0.004 },
    ]);
    for (const name of [flows[0].version, flows[0].identity]) {
      const { format, text } = await b.get(`/x/versions/${name}`);
      expect([format, JSON.parse(text)]).toEqual(['pipeline', JSON.parse(JSON.stringify(routes.auto))]);
    }

    const [own] = (await b.get(`/x/requests/${inline.id}`)).flows;
    expect(own).toMatchObject({ role: 'inline', nodes: [{ kind: 'llm', status: 'ok' }] });
    expect((await b.call('GET', `/x/versions/${own.identity}`)).status).toBe(404);
    expect((await b.call('GET', '/x/requests/req_none')).status).toBe(404);
    expect((await b.call('GET', `/x/requests/${routed.id}`, undefined, 'ANN')).status).toBe(403);
    expect((await b.usage())[0].requests).toBe(5);
    const stored = (await site.everythingStored()).replace('a confidential value', "(in the operator's document)");
    expect(stored).toContain(routed.id);
    for (const secret of ['confidential', ...Object.values(SECRETS)]) expect(stored).not.toContain(secret);
  });

  test('calls that end after their request, as when its client leaves, are in the ledger as in the budget', async () => {
    const site = await siteOf({ answer });
    const { url, usage, get } = await site.start();
    const flow_ir = flow({ a: llm(['in'], { system: 'a' }), b: llm(['in'], { system: 'b' }), c: llm(['a', 'b']) });
    const leaving = new AbortController();
    const body = JSON.stringify({ flow_ir, ...says('stall') });
    const headers = { authorization: `Bearer ${SECRETS.ANN}` };
    const sent = fetch(`${url}/v1/chat/completions`, { method: 'POST', body, headers, signal: leaving.signal });
    await eventually(() => site.main.calls).toHaveLength(2);
    leaving.abort();
    await sent.catch(() => {});

    await eventually(usage).toMatchObject([{ requests: 1, failed_requests: 1, unknown_cost_attempts: 2 }]);
    expect((await usage())[0].unknown_cost_estimate_usd).toBeCloseTo((await get('/x/spend', 'ANN')).day, 9);
  });

  test('rows expire, and daily totals stay', async () => {
    const site = await siteOf({ ledger: { keep_days: 2 }, now: '2030-01-10T10:00:00Z' });
    const first = await site.start();
    const old = await first.ask('ANN', {}, { 'x-session-id': 'old' });
    const audited = await first.call('POST', '/x/keys', {});
    site.now = '2030-01-11T00:00:00Z';
    const kept = await first.ask('ANN', {}, { 'x-session-id': 'kept' });
    await first.stop();
    site.now = '2030-01-13T23:00:00Z';
    const { call, usage, events, get } = await site.start();

    await eventually(async () => cells(await events(), 'request_id')).toEqual([[kept.id], [audited.id]]);
    await eventually(() => site.query('SELECT request_id FROM flowir_attempts')).toEqual([{ request_id: kept.id }]);
    await eventually(() => site.query('SELECT session FROM flowir_session_days')).toEqual([{ session: 'kept' }]);
    expect((await call('GET', `/x/requests/${old.id}`)).status).toBe(404);
    expect(cells(await usage('group_by=day,session'), 'day', 'session', 'cost_usd')).toEqual([
      ['2030-01-10', null, 0.002],
      ['2030-01-11', 'kept', 0.002],
    ]);
    expect((await get('/x/spend', 'ANN')).month).toBe(0.004);
    expect((await get('/x/usage?since=2030-01-10T09:00:00Z')).error).toMatchObject({
      param: 'since',
      message: expect.stringContaining('only daily totals are kept from before 2030-01-11'),
    });
  });

  test('events are filtered and paged, across replicas and past one slice of rows', async () => {
    const keys = KEYS.map((key) => (key.user_id === 'eve' ? { ...key, team_id: 'search' } : key));
    const site = await siteOf({ keys, now: '2030-01-10T10:00:00Z' });
    const [a, b] = await Promise.all([site.start(), site.start()]);
    const { id } = await a.ask('EVE', { model: 'absent' }, { 'x-session-id': 's' });
    await a.events();
    for (let n = 0; n < 10_500; n++) {
      site.now = new Date(Date.UTC(2030, 0, 10, 11) + (n >> 2)).toISOString();
      b.service.gateway.runtime.emit({ type: n % 2500 ? 'note' : 'rare.note', severity: 'info', n });
    }
    await eventually(async () => (await a.events('limit=1'))[0].n).toBe(10_499);

    const filters = ['severity=warning', 'status=4xx', 'user=eve', 'org_id=zeta', 'session=s', 'error=model_not_found'];
    for (const query of [...filters, 'team_id=search', `request_id=${id}`, 'until=2030-01-10T11:00:00Z'])
      expect(cells(await b.events(query), 'request_id'), query).toEqual([[id]]);
    const first = await a.get('/x/events?type=rare.*&limit=3');
    const second = await b.get(`/x/events?type=rare.*&limit=3&cursor=${first.next_cursor}`);
    expect([...first.events, ...second.events].map(({ n }) => n)).toEqual([10_000, 7500, 5000, 2500, 0]);
    expect(second.next_cursor).toBe(null);
  });
});
