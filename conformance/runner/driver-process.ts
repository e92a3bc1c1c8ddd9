import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';
import { isObject, preview } from './compare.ts';
import type { Driver } from './drivers.ts';

const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const KEPT_STDERR_CHARACTERS = 1000;
const LINE_FEED = Buffer.from('\n');
const IS_WINDOWS = process.platform === 'win32';
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** The driver broke the line protocol, and its process has been ended. */
export class DriverFault extends Error {}

export type Reply = Record<string, unknown>;

/** One run of a driver's command, asked one line at a time. Its first fault ends it for good. */
export class DriverProcess {
  private readonly child: ChildProcessWithoutNullStreams;
  private waiting: { resolve: (reply: Reply) => void; reject: (fault: DriverFault) => void } | undefined;
  private fault: DriverFault | undefined;
  private parts: Buffer[] = [];
  private size = 0;
  private stderr = '';
  private isKilled = false;

  constructor({ command, args }: Driver) {
    // A process group of its own, so that whatever it starts can be ended with it.
    this.child = spawn(command, args ?? [], { shell: !args, detached: !IS_WINDOWS });
    process.on('exit', this.killTree);
    this.child.on('error', (error) => this.fail(error.message));
    // Its children may hold the pipes open, which would put off `close`.
    this.child.on('exit', this.killTree);
    this.child.on('close', (code, signal) => this.fail(signal ? `died of ${signal}` : `exited with code ${code}`));
    // A broken pipe is reported as the exit or the silence behind it.
    this.child.stdin.on('error', () => {});
    this.child.stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.stderr = (this.stderr + text).slice(-KEPT_STDERR_CHARACTERS);
    });
  }

  async ask(line: Buffer, timeout: number): Promise<Reply> {
    if (this.fault) throw this.fault;
    const timer = setTimeout(() => this.fail(`timed out: no reply within ${timeout} ms`), timeout);
    return new Promise<Reply>((resolve, reject) => {
      this.waiting = { resolve, reject };
      this.child.stdin.write(Buffer.concat([line, LINE_FEED]));
    }).finally(() => clearTimeout(timer));
  }

  stop(): void {
    this.killTree();
    for (const stream of [this.child.stdin, this.child.stdout, this.child.stderr]) stream.destroy();
  }

  private receive(chunk: Buffer): void {
    const end = chunk.indexOf(LINE_FEED);
    this.parts.push(end < 0 ? chunk : chunk.subarray(0, end));
    this.size += chunk.length;
    if (!this.waiting) this.fail(`printed an extra line: ${preview(chunk.toString())}`);
    else if (this.size > MAX_REPLY_BYTES) this.fail(`flooded its output: a line of over ${MAX_REPLY_BYTES} bytes`);
    else if (end >= 0) this.finishLine(Buffer.concat(this.parts), chunk.subarray(end + 1));
  }

  private finishLine(line: Buffer, extra: Buffer): void {
    this.parts = [];
    this.size = 0;
    const reply = parseReply(line);
    if (!reply) this.fail(`printed a line that is not a JSON object in UTF-8: ${preview(line.toString())}`);
    else if (extra.length > 0) this.fail(`printed an extra line: ${preview(extra.toString())}`);
    else this.waiting?.resolve(reply);
    this.waiting = undefined;
  }

  private fail(reason: string): void {
    const said = this.stderr.trim();
    this.fault ??= new DriverFault(said ? `${reason}\nstandard error: ${said}` : reason);
    this.stop();
    this.waiting?.reject(this.fault);
  }

  private readonly killTree = (): void => {
    const { pid } = this.child;
    process.off('exit', this.killTree);
    if (this.isKilled || pid === undefined) return;
    this.isKilled = true;
    try {
      if (IS_WINDOWS) spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
      else process.kill(-pid, 'SIGKILL');
    } catch {
      // Nothing of the group is left.
    }
  };
}

function parseReply(line: Buffer): Reply | undefined {
  try {
    const value: unknown = JSON.parse(utf8.decode(line));
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
