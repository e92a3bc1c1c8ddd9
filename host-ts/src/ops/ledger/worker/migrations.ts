import { type Database, stateOf } from './database.ts';

/** The database was written by a later release. */
export class NewerSchema extends Error {}

const typed = (type: string, names: string) => names.split(/\s+/).map((name) => `${name} ${type} NOT NULL`);

const TEAM_LABELS = 'org_id provider model';
const KEY_LABELS = `${TEAM_LABELS} user_id token_id route flow`;
const FIRST_MEASURES = `requests provider_requests model_requests offer_requests failed_requests attempts failed_attempts
  tokens_in tokens_out tokens_cache_read tokens_cache_write tokens_reasoning cost_usd unknown_cost_attempts
  unknown_cost_estimate_usd`;
const FAMILY_COUNTS = 'family_requests provider_family_requests model_family_requests';

const dailyTable = (table: string, labels: string, measures: string, clustered: string) =>
  `CREATE TABLE ${table} (at BIGINT NOT NULL, ${typed('TEXT', labels)}, ${typed('DOUBLE PRECISION', measures)},
    PRIMARY KEY (at, ${labels.split(' ')})) ${clustered}`;

/** Each brings the schema from the version of its index to the next. One that was released never changes. */
export const MIGRATIONS: ((clustered: string) => string[])[] = [
  (clustered) => {
    const daily = (table: string, labels: string) => dailyTable(table, labels, FIRST_MEASURES, clustered);
    return [
      `CREATE TABLE flowir_events (
        at BIGINT NOT NULL, writer BIGINT NOT NULL, seq BIGINT NOT NULL, type TEXT NOT NULL, severity INTEGER NOT NULL,
        request_id TEXT, account TEXT, org_id TEXT, user_id TEXT, token_id TEXT, session TEXT, route TEXT, status INTEGER,
        error TEXT, line TEXT NOT NULL, trace TEXT, PRIMARY KEY (at, writer, seq))`,
      'CREATE INDEX flowir_events_by_request ON flowir_events (request_id)',
      'CREATE INDEX flowir_events_of_trouble ON flowir_events (at, writer, seq) WHERE severity > 1',
      "CREATE INDEX flowir_events_of_note ON flowir_events (at, writer, seq) WHERE type NOT IN ('request', 'pipeline.trace')",
      `CREATE TABLE flowir_attempts (
        at BIGINT NOT NULL, request_id TEXT NOT NULL, position INTEGER NOT NULL, ${typed('TEXT', `${KEY_LABELS} session`)},
        ${typed('DOUBLE PRECISION', FIRST_MEASURES)}, node TEXT, outcome TEXT, start_ms BIGINT, latency_ms BIGINT, details TEXT)`,
      'CREATE INDEX flowir_attempts_by_time ON flowir_attempts (at)',
      "CREATE INDEX flowir_attempts_by_session ON flowir_attempts (session, at) WHERE session <> ''",
      daily('flowir_team_days', TEAM_LABELS),
      daily('flowir_key_days', KEY_LABELS),
      `CREATE TABLE flowir_spend (${typed('TEXT', 'span account writer')}, usd DOUBLE PRECISION NOT NULL,
        revision BIGINT NOT NULL, PRIMARY KEY (span, account, writer)) ${clustered}`,
      'CREATE INDEX flowir_spend_by_revision ON flowir_spend (revision)',
      'CREATE TABLE flowir_keys (id TEXT PRIMARY KEY, record TEXT NOT NULL, revision BIGINT NOT NULL)',
      'CREATE INDEX flowir_keys_by_revision ON flowir_keys (revision)',
      `CREATE TABLE flowir_documents (version TEXT PRIMARY KEY, ${typed('TEXT', 'identity format text outline')},
        used BIGINT NOT NULL)`,
      'CREATE TABLE flowir_notices (name TEXT PRIMARY KEY, until BIGINT NOT NULL)',
      "INSERT INTO flowir_state VALUES ('version', 0), ('revision', 0), ('expired_before', 0)",
    ];
  },
  // Earlier rows have no team and no family, so they count under that one family as they did under none.
  (clustered) => {
    const add = (table: string, type: string, names: string, blank: string) =>
      typed(type, names).map((column) => `ALTER TABLE ${table} ADD COLUMN ${column} DEFAULT ${blank}`);
    return [
      ...add('flowir_attempts', 'TEXT', 'team_id family', "''"),
      ...['flowir_attempts', 'flowir_team_days'].flatMap((table) => add(table, 'DOUBLE PRECISION', FAMILY_COUNTS, '0')),
      `UPDATE flowir_attempts
        SET family_requests = requests, provider_family_requests = provider_requests, model_family_requests = model_requests`,
      dailyTable('flowir_wider_days', `${KEY_LABELS} team_id family`, `${FIRST_MEASURES} ${FAMILY_COUNTS}`, clustered),
      `INSERT INTO flowir_wider_days SELECT at, ${KEY_LABELS.split(' ')}, '', '', ${FIRST_MEASURES.split(/\s+/)},
        requests, provider_requests, model_requests FROM flowir_key_days`,
      'DROP TABLE flowir_key_days',
      'ALTER TABLE flowir_wider_days RENAME TO flowir_key_days',
    ];
  },
  (clustered) => {
    const labels = `${KEY_LABELS} team_id family session`;
    const measures = `${FIRST_MEASURES} ${FAMILY_COUNTS}`;
    const sums = measures.split(/\s+/).map((name) => `SUM(${name})`);
    return [
      'ALTER TABLE flowir_events ADD COLUMN team_id TEXT',
      dailyTable('flowir_session_days', labels, measures, clustered),
      `INSERT INTO flowir_session_days SELECT MIN(at), ${labels.split(' ')}, ${sums} FROM flowir_attempts
        GROUP BY at - at % 86400000, ${labels.split(' ')}`,
    ];
  },
];

export async function migrate(database: Database): Promise<void> {
  // A database that is up to date needs no lock, and no right to create tables.
  if ((await stateOf(database, 'version').catch(() => 0)) === MIGRATIONS.length) return;
  await database.alone(async (sql) => {
    await sql.run('CREATE TABLE IF NOT EXISTS flowir_state (name TEXT PRIMARY KEY, value BIGINT NOT NULL)');
    const version = await stateOf(sql, 'version');
    if (version > MIGRATIONS.length)
      throw new NewerSchema(`a later flowir wrote it (schema ${version}; this one knows ${MIGRATIONS.length})`);
    for (const migration of MIGRATIONS.slice(version))
      for (const statement of migration(database.clustered)) await sql.run(statement);
    await sql.run("UPDATE flowir_state SET value = ? WHERE name = 'version'", [MIGRATIONS.length]);
  });
}
