import type { Config } from '../config/schema.ts';
import { SourceError } from '../config/source-error.ts';
import type { Endpoint } from '../server/endpoint.ts';
import type { FinishedRequest, Monitor, MonitorContext } from '../service/monitor.ts';
import { ALERT_FAILED, Alert, readAlerts } from './alerts.ts';
import { eventsEndpoint } from './endpoint.ts';
import { eventEntry, requestEntry } from './entries.ts';
import { isAtLeast } from './filter.ts';
import { History } from './history.ts';
import { Log } from './log.ts';
import { isRoutine } from './requests.ts';
import type { Entry, EventRecord } from './types.ts';

/** Writes each request and event down once, for the log, the history and the alerts. */
class Recorder implements Monitor {
  readonly endpoints: readonly Endpoint[];
  private readonly context: MonitorContext;
  private readonly history: History;
  private readonly log: Log | undefined;
  private level: Config['log']['level'] = 'info';
  private alerts: Alert[] = [];
  private retired: Promise<unknown> | undefined;

  constructor(context: MonitorContext) {
    const { config, output } = context;
    this.context = context;
    this.history = new History(config.history);
    this.endpoints = [eventsEndpoint(this.history)];
    this.log = output && new Log(output, (lines) => this.emit({ type: 'log.dropped', severity: 'error', lines }));
    this.reconfigure(config);
  }

  onRequest(request: FinishedRequest): void {
    if (!isRoutine(request)) this.record(requestEntry(request, this.now()));
    else if (this.level === 'debug') this.log?.add(requestEntry(request, this.now()).line);
  }

  onEvent(event: EventRecord): void {
    this.record(eventEntry(event, this.now()));
  }

  reconfigure({ log, history, alerts }: Config): void {
    this.level = log.level;
    this.history.limits = history;
    const { rules, faults } = readAlerts(alerts, this.context.env);
    if (faults.length > 0) {
      this.emit({ type: ALERT_FAILED, severity: 'error', message: 'the earlier alerts stay in force', faults });
      return;
    }
    this.retireAlerts();
    this.alerts = rules.map((rule) => new Alert(rule, this.emit));
  }

  async close(): Promise<void> {
    this.retireAlerts();
    await this.retired;
    await this.log?.close();
  }

  private retireAlerts(): void {
    this.retired = Promise.all([this.retired, ...this.alerts.map((alert) => alert.close())]).then(() => {});
    this.alerts = [];
  }

  private record(entry: Entry): void {
    this.history.add(entry);
    if (this.level !== 'off' && isAtLeast(entry.facets.severity, this.level)) this.log?.add(entry.line);
    for (const alert of this.alerts) alert.offer(entry);
  }

  private now(): number {
    return this.context.service.gateway.runtime.wallClock();
  }

  private readonly emit = (event: EventRecord) => this.context.service.gateway.runtime.emit(event);
}

export async function eventMonitors(context: MonitorContext): Promise<Monitor[]> {
  const { faults } = readAlerts(context.config.alerts, context.env);
  if (faults.length > 0) throw new SourceError(faults);
  return [new Recorder(context)];
}
