/** The driver protocol on the production path: Lua admission, TypeScript evaluation and scheduling. */
import type { Core } from '../core/core.ts';
import { Failure } from '../errors.ts';
import { JsonError } from '../json/error.ts';
import { Json } from '../json/json.ts';
import { write } from '../json/write.ts';
import { data, run } from './flow-operations.ts';
import { classify, rank, transform } from './policy-operations.ts';
import { DriverRequest, Refused } from './request.ts';

const EVALUATIONS = new Map<string, (request: DriverRequest) => Promise<object>>(
  Object.entries({ rank, transform, classify, data, run }),
);
const HELLO = {
  protocol: 1,
  name: 'flowir-host',
  ops: ['hello', 'describe', 'term', 'flow', ...EVALUATIONS.keys()].sort(),
};

export async function handleOnHost(core: Core, line: Buffer): Promise<Buffer> {
  try {
    const json = Json.parse(line);
    const op = json.get('op')?.string() ?? '';
    if (op === 'hello') return write({ ok: true, ...HELLO });
    const evaluate = EVALUATIONS.get(op);
    // Admission exists only in the core, which also refuses an operation that nobody has.
    return evaluate
      ? write({ ok: true, ...(await evaluate(new DriverRequest(core, json))) })
      : await core.request(line);
  } catch (error) {
    if (error instanceof Refused) return write({ ok: false, error: error.error });
    // The core can tell whether the fault lies in a document or in the line.
    if (error instanceof JsonError) return core.request(line);
    return write({
      ok: false,
      error: { code: error instanceof Failure ? error.code : 'internal', message: (error as Error).message },
    });
  }
}
