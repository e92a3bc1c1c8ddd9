import { setTimeout as sleep } from 'node:timers/promises';
import { SourceError } from '../../base/source/source-error.ts';
import type { EventRecord } from '../../gateway/runtime.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { type RequestRows, requestRows } from '../ledger/request-rows.ts';
import type { FinishedRequest, Monitor, MonitorContext } from '../monitor.ts';
import { isRoutine } from '../monitor.ts';
import type { MonitorSettings } from '../settings.ts';
import { ALERT_FAILED, Alert, readAlerts } from './alerts.ts';
import { eventEntry, type RequestFacets, requestEntry, requestFacets } from './entries.ts';
import { isAtLeast } from './filter.ts';
import { Log } from './log.ts';
import type { Entry } from './types.ts';

const FLUSH_MS = 10;
/** So few that they are gone by the next collection. */
const MAX_PENDING = 32;
const SETTLE_MS = 2000;

/** Each is formatted with the rest of its batch, which is quicker. Of a request only what is told of it waits. */
type Pending = { now: number } & (
  | { event: EventRecord }
  | { facets: RequestFacets; isRoutine: boolean; rows?: RequestRows }
);

/** Writes each request and event down once, for the log, the ledger and the alerts. */
export class Recorder implements Monitor {
  private readonly context: MonitorContext;
  private readonly ledger: Ledger;
  private readonly log: Log | undefined;
  private level: MonitorSettings['log']['level'] = 'info';
  private alerts: Alert[] = [];
  private pending: Pending[] = [];
  private timer: NodeJS.Timeout | undefined;
  private readonly unsettled = new Set<Promise<void>>();
  private retired: Promise<unknown> | undefined;

  constructor(context: MonitorContext, ledger: Ledger) {
    const { config, output } = context;
    const { faults } = readAlerts(config.alerts, context.env);
    if (faults.length > 0) throw new SourceError(faults);
    this.context = context;
    this.ledger = ledger;
    ledger.beforeAsking = this.flush;
    this.log =
      output &&
      new Log(output, (lines) => {
        // At once, since the gateway may be about to stop.
        this.emit({ type: 'log.dropped', severity: 'error', lines });
        this.flush();
      });
    this.reconfigure(config);
  }

  onRequest(request: FinishedRequest): void {
    const { meter } = request.job.client;
    if (!meter?.hasAttemptsRunning) {
      this.addRequest(request);
      return;
    }
    // An attempt that was cancelled may end just after its request, and is on the bill too.
    const settled = Promise.race([meter.whenSettled(), sleep(SETTLE_MS, undefined, { ref: false })]).then(() => {
      this.unsettled.delete(settled);
      this.addRequest(request);
    });
    this.unsettled.add(settled);
  }

  /** Hands on all that has happened until now. */
  async catchUp(): Promise<void> {
    await Promise.all(this.unsettled);
    this.flush();
  }

  onEvent(event: EventRecord): void {
    this.add({ event, now: this.now() });
  }

  reconfigure({ log, history, alerts }: MonitorSettings): void {
    this.flush();
    this.level = log.level;
    this.ledger.batches.limitMemory(history);
    const { rules, faults } = readAlerts(alerts, this.context.env);
    if (faults.length > 0) {
      this.emit({ type: ALERT_FAILED, severity: 'error', message: 'the earlier alerts stay in force', faults });
      return;
    }
    this.retireAlerts();
    this.alerts = rules.map((rule) => new Alert(rule, this.emit));
  }

  async close(): Promise<void> {
    this.flush();
    this.retireAlerts();
    await this.retired;
    this.flush();
    await this.log?.close();
  }

  private retireAlerts(): void {
    this.retired = Promise.all([this.retired, ...this.alerts.map((alert) => alert.close())]).then(() => {});
    this.alerts = [];
  }

  private addRequest(request: FinishedRequest): void {
    const routine = isRoutine(request);
    if (routine && this.level !== 'debug') return;
    const now = this.now();
    const facets = requestFacets(request, now);
    const { keepsRequests, documents } = this.ledger;
    const rows = keepsRequests && !routine ? requestRows(request, facets, now, documents) : undefined;
    this.add({ facets, now, isRoutine: routine, rows });
  }

  private add(item: Pending): void {
    if (this.pending.push(item) >= MAX_PENDING) this.flush();
    else this.timer ??= setTimeout(this.flush, FLUSH_MS);
  }

  private readonly flush = () => {
    const { pending } = this;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.pending = [];
    for (const item of pending) {
      if ('event' in item) this.record(eventEntry(item.event, item.now));
      else if (item.isRoutine) this.log?.add(requestEntry(item.facets, item.now).line);
      else this.record(requestEntry(item.facets, item.now), item.rows);
    }
    this.log?.flush();
  };

  private record(entry: Entry, rows?: RequestRows): void {
    if (rows || entry.facets.type !== 'request') this.ledger.add(entry, rows);
    if (this.level !== 'off' && isAtLeast(entry.facets.severity, this.level)) this.log?.add(entry.line);
    for (const alert of this.alerts) alert.offer(entry);
  }

  private now(): number {
    return Math.floor(this.context.wallClock());
  }

  private readonly emit = (event: EventRecord) => this.context.emit(event);
}
