// A driver for the runner's tests. It misbehaves as a request's `op` says, and otherwise echoes the line.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const say = (reply) => console.log(JSON.stringify(reply));
const forever = () => sleep(60_000);

const behaviours = {
  hello: () => say({ ok: true, protocol: 1, name: 'broken' }),
  hang: forever,
  die() {
    console.error('out of <cheese> & \u001b[31mwine');
    process.exit(3);
  },
  async flood() {
    for (;;) await new Promise((resolve) => process.stdout.write('x'.repeat(1 << 20), resolve));
  },
  rubbish: () => console.log('Segmentation fault'),
  'bad-utf8': () => process.stdout.write(Buffer.from('{"ok":true,"text":"\xff"}\n', 'latin1')),
  twice: () => console.log('{"ok":true}\n{"ok":true}'),
  async 'late-extra'() {
    say({ ok: true });
    await sleep(50);
    say({ ok: true });
  },
  'reply-then-die'() {
    say({ ok: true });
    process.exit(0);
  },
  // The child writes to a file for as long as it lives.
  'hang-with-child'({ file }) {
    const beat = 'setInterval(() => fs.appendFileSync(process.argv[1], "."), 10); setTimeout(process.exit, 30000)';
    writeFileSync(file, '');
    spawn(process.execPath, ['-e', beat, file], { stdio: 'inherit' });
    return forever();
  },
};

await sleep(Number(process.argv[2] ?? 0));
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  await (behaviours[request.op] ?? (() => say({ ok: true, line })))(request);
}
