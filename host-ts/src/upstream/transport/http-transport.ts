import { createRequire } from 'node:module';
import type { Readable } from 'node:stream';
import type * as undici from 'undici';
import type { Dispatcher } from 'undici';
import { decodersOf } from '../../base/content-coding.ts';
import type { HttpRequest, ResponseHeaders } from '../../base/http.ts';
import { afterReads } from '../../base/time/after-reads.ts';
import { ReplyDecoder } from './reply-decoder.ts';
import type { Exchange, ResponseListener, Transport } from './transport.ts';

// The package's index also loads fetch, WebSocket and much more, which would be a fifth of our start-up.
// These paths are private, so package.json pins the exact version.
const require = createRequire(import.meta.url);
// They load with the first call, which most commands never make.
const newPool = (...given: ConstructorParameters<typeof undici.Pool>): undici.Pool =>
  new (require('undici/lib/dispatcher/pool.js'))(...given);
const buildConnector: typeof undici.buildConnector = (options) => require('undici/lib/core/connect.js')(options);

// A connection that was closed while idle shows it within a round trip; later, the provider had the request.
const STALE_WINDOW_MS = 1000;
// For a server that names no time. undici's 4 s would cost a quiet gateway a TLS handshake on most calls, and common
// load balancers close at 60 s.
const KEEP_ALIVE_MS = 50_000;
const ABORTED = new Error('aborted');
const errorsOfUsedSockets = new WeakSet<Error>();

type Connector = undici.buildConnector.connector;

interface Pools {
  keptAlive: Dispatcher;
  /** Opens a connection for each request, so that a resend cannot meet a second stale one. */
  fresh: Dispatcher;
}

function poolOf(origin: string | URL, connector: Connector, pipelining: number): Dispatcher {
  const connect: Connector = (options, done) =>
    connector(options, (...result) => {
      const socket = result[1];
      socket?.on('error', (error) => socket.bytesRead > 0 && errorsOfUsedSockets.add(error));
      done(...result);
    });
  return newPool(origin, { connect, pipelining, keepAliveTimeout: KEEP_ALIVE_MS, headersTimeout: 0, bodyTimeout: 0 });
}

/** TLS passes through a tunnel. Plain HTTP is handed to the proxy, since most allow tunnels only to port 443. */
function proxiedPool(uri: string, timeout: number, pipelining: number): Dispatcher {
  const { ProxyAgent }: typeof undici = require('undici');
  return new ProxyAgent({
    uri,
    proxyTunnel: false,
    proxyTls: { timeout },
    requestTls: { timeout },
    clientFactory: (origin, options) => newPool(origin, { ...options, headersTimeout: timeout }),
    factory: (origin, options) => poolOf(origin, (options as { connect: Connector }).connect, pipelining),
  });
}

export class HttpTransport implements Transport {
  private readonly pools = new Map<string, Pools>();
  private readonly connectTimeoutMs: number;
  private connector: Connector | undefined;

  constructor(connectTimeoutMs: number) {
    this.connectTimeoutMs = connectTimeoutMs;
  }

  post(request: HttpRequest, listener: ResponseListener): Exchange {
    const { origin, proxy } = request;
    const route = proxy ? `${origin} ${proxy}` : origin;
    let pools = this.pools.get(route);
    if (!pools) {
      this.connector ??= buildConnector({ timeout: this.connectTimeoutMs });
      const { connector } = this;
      const open = (pipelining: number) =>
        proxy ? proxiedPool(proxy, this.connectTimeoutMs, pipelining) : poolOf(origin, connector, pipelining);
      pools = { keptAlive: open(1), fresh: open(0) };
      this.pools.set(route, pools);
    }
    return new HttpExchange(request, listener, pools);
  }

  async close(): Promise<void> {
    await Promise.all(
      [...this.pools.values()].flatMap(({ keptAlive, fresh }) => [keptAlive.destroy(), fresh.destroy()]),
    );
  }
}

class HttpExchange implements Exchange, Dispatcher.DispatchHandler {
  private readonly options: Dispatcher.DispatchOptions;
  private readonly listener: ResponseListener;
  /** Where to resend, until the provider has begun to answer or we have resent once. */
  private resendPool: Dispatcher | undefined;
  private controller: Dispatcher.DispatchController | undefined;
  private decoder: ReplyDecoder | undefined;
  private sentAt = 0;
  private over = false;

  constructor({ origin, path, headers, body }: HttpRequest, listener: ResponseListener, pools: Pools) {
    this.options = { method: 'POST', origin, path, headers, body: body[0] };
    if (body.length > 1) {
      const length = body.reduce((sum, part) => sum + part.length, 0);
      this.options.headers = { ...headers, 'content-length': String(length) };
      // undici documents iterable bodies but leaves them out of its types.
      this.options.body = body as unknown as Readable;
    }
    this.listener = listener;
    this.resendPool = pools.fresh;
    pools.keptAlive.dispatch(this.options, this);
  }

  abort(): void {
    if (this.over) return;
    this.over = true;
    this.decoder?.destroy();
    this.controller?.abort(ABORTED);
  }

  pause(): void {
    (this.decoder ?? this.controller)?.pause();
  }

  resume(): void {
    (this.decoder ?? this.controller)?.resume();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    this.sentAt = performance.now();
    if (this.over) controller.abort(ABORTED);
    else this.listener.onSent();
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: ResponseHeaders): void {
    this.resendPool = undefined;
    if (status < 200 || this.over) return;
    // A label that we do not know is most often a server's slip, such as a charset, on a plain body.
    const coding = headers['content-encoding'];
    const decoders = coding ? decodersOf(coding) : undefined;
    if (decoders?.length) {
      this.decoder = new ReplyDecoder(decoders, controller, {
        onData: (bytes) => this.over || this.listener.onData(bytes),
        onDone: (error) => this.onDecoded(status, error),
      });
    }
    this.listener.onHeaders(status, headers);
  }

  onResponseData(_: Dispatcher.DispatchController, bytes: Buffer): void {
    if (!this.over) (this.decoder ?? this.listener).onData(bytes);
  }

  onResponseEnd(): void {
    if (this.over) return;
    if (this.decoder) this.decoder.onEnd();
    else void afterReads().then(() => this.end());
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error): void {
    if (this.over) return;
    const pool = this.resendPool;
    if (pool && errorsOfUsedSockets.has(error) && performance.now() - this.sentAt < STALE_WINDOW_MS) {
      this.resendPool = undefined;
      this.controller = undefined;
      pool.dispatch(this.options, this);
      return;
    }
    this.over = !this.decoder;
    (this.decoder ?? this.listener).onError(error);
  }

  private end(): void {
    if (this.over) return;
    this.over = true;
    this.listener.onEnd();
  }

  private onDecoded(status: number, error: Error | undefined): void {
    if (this.over) return;
    // A body that cannot be decoded may still be arriving.
    this.abort();
    // An error status says enough without its body.
    if (error && status < 300) this.listener.onError(error);
    else this.listener.onEnd();
  }
}
