/** The graders that need the engine. */
import { promptOf } from '../../authoring/cases/case.ts';
import { type Grader, jsonIn, type Verdict } from '../../authoring/evaluation/grading.ts';
import { faultsOf, quote, rejectedReply } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import type { Source } from '../../base/source/source.ts';
import { SourceError } from '../../base/source/source-error.ts';
import { misfits } from '../../flow/schema/misfits.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { admitProgram } from '../../ir/programs.ts';
import type { Subject } from './subjects.ts';
import type { Ask } from './trial.ts';

/** The core admits it as an `llm` node's, so it has the same subset and the same checker. */
export async function schemaGrader({ runtime, settings }: Gateway, source: Source): Promise<Grader> {
  const nodes = {
    in: { kind: 'input' },
    ask: { kind: 'llm', inputs: ['in'], schema: source.json() },
    out: { kind: 'output', inputs: ['ask'] },
  };
  const { plan } = await admitProgram(runtime.core, toJson(['flow', nodes]).raw(), settings.fields).catch((error) => {
    const faults = faultsOf(error).map(({ path, message }) => ({ message, path: path.replace('/1/ask/schema', '') }));
    throw new SourceError(faults.map((fault) => source.place(fault)));
  });
  const [schema] = plan.nodes.flatMap((node) => (node.kind === 'llm' && node.schema) || []);
  return () => (output) => {
    const value = jsonIn(output);
    const [reason] = value && schema ? misfits(schema, value) : ['it is not JSON'];
    return { passed: reason === undefined, reason };
  };
}

function truthOf(text: string): boolean | undefined {
  const word = /^\W*(?:(true|yes|pass)|false|no|fail)\b/i.exec(text);
  return word ? word[1] !== undefined : undefined;
}

/** A truth value or a word, by itself, under `pass`, or as the answer to a decision's only question. */
function truthIn(value: Json): boolean | undefined {
  if (value.type !== 'object') return value.boolean() ?? truthOf(value.string() ?? '');
  const members = value.members();
  const noul = members.get('noul')?.number();
  if (noul !== undefined) return noul > 0.5;
  const inner =
    members.get('pass') ?? members.get('choice') ?? (members.size === 1 ? [...members.values()][0] : undefined);
  return inner && truthIn(inner);
}

function verdictOf(answer: string): Verdict {
  const value = jsonIn(answer);
  const passed = value ? truthIn(value) : truthOf(answer);
  if (passed === undefined) throw rejectedReply(`a judge answers true or false, and this one said ${quote(answer)}`);
  return { passed, reason: passed ? undefined : value?.get('reason')?.string() };
}

export function judgeGrader(judge: Subject): Grader<Ask> {
  return (row) => {
    const { messages, input } = promptOf(row);
    const text = row.text('text');
    const asked = { text, messages: text === undefined && messages.length > 0 ? messages : undefined, input };
    return async (output, ask) => {
      const given = toJson({ ...asked, expect: row.get('expect'), output });
      return verdictOf(await ask(judge, { messages: [], params: new Map(), input: given }));
    };
  };
}
