import { type FormEvent, useState } from 'react';
import { dollars, duration } from './format.ts';
import { Table } from './Table.tsx';
import { useApi } from './use-api.ts';

interface LoggedEvent {
  time: string;
  type: string;
  severity: string;
  endpoint?: string;
  status?: number;
  error?: string;
  route?: string;
  provider?: string;
  model?: string;
  duration_ms?: number;
  cost_usd?: number | null;
}

const COLUMNS = ['Time', 'Severity', 'Event', 'Status', 'Route', 'Offer', 'Duration', 'Cost'];
const TONES: Record<string, string> = { error: 'error', warning: 'warn' };
const FILTERS = [
  { name: 'type', label: 'Type', placeholder: 'request, store_*' },
  { name: 'status', label: 'Status', placeholder: '429, 5xx' },
  { name: 'route', label: 'Route' },
  { name: 'user', label: 'User' },
  { name: 'error', label: 'Error code' },
  { name: 'request_id', label: 'Request id' },
  { name: 'since', label: 'Since', type: 'datetime-local' },
  { name: 'until', label: 'Until', type: 'datetime-local' },
];

/** A traced value may be an integer that a double would round. */
function parseEvents(text: string): unknown {
  const { rawJSON } = JSON as JSON & { rawJSON(text: string): unknown };
  return JSON.parse(text, (_, value, context?: { source: string }) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value) ? rawJSON(context.source) : value,
  );
}

function queryOf(form: HTMLFormElement): string {
  const query = new URLSearchParams();
  for (const [name, given] of new FormData(form)) {
    const values = String(given).split(name === 'type' || name === 'status' ? ',' : '\n');
    for (const value of values.map((text) => text.trim()).filter(Boolean))
      query.append(name, name === 'since' || name === 'until' ? new Date(value).toISOString() : value);
  }
  return query.toString();
}

function EventRow({ event }: { event: LoggedEvent }) {
  return (
    <tr>
      <td>{new Date(event.time).toLocaleString()}</td>
      <td>
        <span className={`pill tone-${TONES[event.severity] ?? 'muted'}`}>{event.severity}</span>
      </td>
      <td className="event">
        <details>
          <summary>
            {event.type} <span className="muted">{event.endpoint}</span>
          </summary>
          <pre>{JSON.stringify(event, null, 2)}</pre>
        </details>
      </td>
      <td>{[event.status, event.error].filter(Boolean).join(' ')}</td>
      <td>{event.route}</td>
      <td>{[event.provider, event.model].filter(Boolean).join(' / ')}</td>
      <td>{event.duration_ms !== undefined && duration(event.duration_ms)}</td>
      <td>{event.cost_usd !== undefined && dollars(event.cost_usd)}</td>
    </tr>
  );
}

/** One page of events, and then the older pages that were asked for. */
function EventRows({ query, cursor }: { query: string; cursor?: string }) {
  const { reply, error } = useApi<{ events: LoggedEvent[]; next_cursor: string | null }>(
    `events?${[query, cursor && `cursor=${cursor}`].filter(Boolean).join('&')}`,
    { parse: parseEvents },
  );
  const [wantsOlder, setWantsOlder] = useState(false);
  const next = reply?.next_cursor;
  return (
    <>
      {reply?.events.map((event, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: events have no id, and a page never changes
        <EventRow key={index} event={event} />
      ))}
      {next && wantsOlder ? (
        <EventRows query={query} cursor={next} />
      ) : (
        <tr>
          <td colSpan={COLUMNS.length} className="muted">
            {error && (
              <span role="alert" className="tone-error">
                {error}
              </span>
            )}
            {next && (
              <button type="button" className="button" onClick={() => setWantsOlder(true)}>
                Show older
              </button>
            )}
            {next === null && (reply?.events.length || cursor ? 'No older events.' : 'No events match.')}
          </td>
        </tr>
      )}
    </>
  );
}

export function EventsPage() {
  const [search, setSearch] = useState({ query: '', count: 0 });
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    setSearch({ query: queryOf(event.currentTarget), count: search.count + 1 });
  };
  return (
    <main className="page listing">
      <h2>Events</h2>
      <p className="muted">This replica’s latest events, newest first.</p>
      <form className="filters" onSubmit={submit}>
        <label className="field">
          Severity
          <select name="severity" onChange={(event) => event.currentTarget.form?.requestSubmit()}>
            <option value="">any</option>
            <option value="warning">warning and above</option>
            <option value="error">error</option>
          </select>
        </label>
        {FILTERS.map(({ label, ...input }) => (
          <label key={label} className="field">
            {label}
            <input {...input} />
          </label>
        ))}
        <button type="submit" className="button primary">
          Search
        </button>
      </form>
      <Table columns={COLUMNS}>
        <EventRows key={search.count} query={search.query} />
      </Table>
    </main>
  );
}
