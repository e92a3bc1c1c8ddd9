import { type FormEvent, useState } from 'react';
import { dateTime, dollars, duration, plural } from '../format.ts';
import { Empty, Problem } from '../states.tsx';
import { Table } from '../Table.tsx';
import { useApi } from '../use-api.ts';
import { type LoggedEvent, parseEvents, pillOf } from './logged-event.ts';

const COLUMNS = ['Time', 'Severity', 'Event', 'Status', 'Route', 'Offer', 'Duration', 'Cost', 'Request'];
const FILTERS = [
  { name: 'type', label: 'Type', placeholder: 'key.*' },
  { name: 'status', label: 'Status', placeholder: '429, 5xx' },
  { name: 'route', label: 'Route' },
  { name: 'org_id', label: 'Organisation' },
  { name: 'team_id', label: 'Team' },
  { name: 'user', label: 'User' },
  { name: 'error', label: 'Error code' },
  { name: 'request_id', label: 'Request id' },
  { name: 'since', label: 'Since', type: 'datetime-local' },
  { name: 'until', label: 'Until', type: 'datetime-local' },
];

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
  const { failed_attempts: failed, fallbacks, cost_usd, estimated_cost_usd, request_id } = event;
  const causes = failed?.map((each) => `${each.provider} failed: ${each.error}`);
  const trouble = causes ? [...new Set(causes)].join(', ') : fallbacks && `${plural(fallbacks, 'node')} fell back`;
  return (
    <tr>
      <td className="nowrap">{dateTime(event.time)}</td>
      <td>
        <span className={pillOf(event)}>{event.severity}</span>
      </td>
      <td className="event">
        <details>
          <summary>
            {event.type} <span className="muted">{event.endpoint ?? event.name ?? event.label ?? event.token_id}</span>
          </summary>
          <pre>{JSON.stringify(event, null, 2)}</pre>
        </details>
      </td>
      <td>{[event.status, event.error].filter(Boolean).join(' ')}</td>
      <td>{event.route}</td>
      <td>
        {[event.provider, event.model].filter(Boolean).join(' / ')}
        {trouble && <div className="tone-warn">{trouble}</div>}
      </td>
      <td className="number">{event.duration_ms !== undefined && duration(event.duration_ms)}</td>
      <td className="number">
        {cost_usd === null && estimated_cost_usd
          ? `about ${dollars(estimated_cost_usd)}`
          : cost_usd !== undefined && dollars(cost_usd)}
      </td>
      <td>
        {request_id && (
          <a className="link" href={`#events/${encodeURIComponent(request_id)}`}>
            Open
          </a>
        )}
      </td>
    </tr>
  );
}

/** One page of events, and then the older pages that were asked for. */
function EventRows({ query, cursor }: { query: string; cursor?: string }) {
  const { reply, error, reload } = useApi<{ events: LoggedEvent[]; next_cursor: string | null }>(
    `events?${[query, cursor && `cursor=${cursor}`].filter(Boolean).join('&')}`,
    { parse: parseEvents },
  );
  const [wantsOlder, setWantsOlder] = useState(false);
  const next = reply?.next_cursor;
  const nothing = query ? (
    <Empty title="No events match">Try fewer filters.</Empty>
  ) : (
    <Empty title="No events yet">Each request that the gateway serves will be listed here.</Empty>
  );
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
            <Problem error={error} onRetry={reload} />
            {!reply && !error && 'Loading…'}
            {next && (
              <button type="button" className="button" onClick={() => setWantsOlder(true)}>
                Show older
              </button>
            )}
            {next === null && (reply?.events.length || cursor ? 'No older events.' : nothing)}
          </td>
        </tr>
      )}
    </>
  );
}

export function EventsPage({ hidden }: { hidden: boolean }) {
  const [search, setSearch] = useState({ query: '', count: 0 });
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    setSearch({ query: queryOf(event.currentTarget), count: search.count + 1 });
  };
  return (
    <main className="page listing" hidden={hidden}>
      <header>
        <h2>Events</h2>
        <p>Newest first, from every replica that shares the ledger.</p>
      </header>
      <form className="filters" onSubmit={submit}>
        <label className="field">
          Severity
          <select name="severity" onChange={(event) => event.currentTarget.form?.requestSubmit()}>
            <option value="">any</option>
            <option value="warning">warning+</option>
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
      <Table columns={COLUMNS} numbers={['Duration', 'Cost']}>
        <EventRows key={search.count} query={search.query} />
      </Table>
    </main>
  );
}
