import { textOf } from '../chat/reply.ts';
import { loadProgram } from '../config/load.ts';
import { type OpenOptions, openGateway } from '../config/open.ts';
import { Source } from '../config/source.ts';
import { SourceError } from '../config/source-error.ts';
import { Failure } from '../errors.ts';
import type { Value } from '../flow/values.ts';
import { flowReply, readFlowInput } from '../gateway/flow-io.ts';
import { withInputAsText } from '../gateway/input-as-text.ts';
import { Job } from '../gateway/job.ts';
import { xRouter } from '../gateway/x-router.ts';
import { toJson } from '../json/write.ts';
import { openAiError } from '../server/protocols/openai/error.ts';
import { REPLAY_NOTICE, traceReport } from './report.ts';

interface RunOptions extends OpenOptions {
  input?: string;
  inputFile?: string;
  text?: string;
  json?: boolean;
}

export async function run(file: string, options: RunOptions): Promise<void> {
  const { input, inputFile, text } = options;
  const source =
    inputFile === undefined ? input !== undefined && new Source('--input', input) : await Source.read(inputFile);
  if (!source && text === undefined)
    throw new SourceError(['the flow needs an input: pass --input, --input-file or --text']);
  const { gateway, replay, close } = await openGateway(options);
  const job = new Job();
  try {
    const { program, compiled } = await loadProgram(await Source.read(file), gateway.runtime.core, gateway.settings);
    const request = {
      messages: text === undefined ? [] : [toJson({ role: 'user', content: text })],
      params: new Map(),
    };
    if (replay) console.error(`${REPLAY_NOTICE}\n`);
    const flowInput = source ? readFlowInput(source.json()) : undefined;
    const flow = await gateway.runFlow(
      { program, trusted: true, request: compiled ? withInputAsText(request, flowInput) : request },
      compiled ? undefined : flowInput,
      job,
    );
    const { completion } = flowReply(flow, flow.last.value as Value, file) ?? {};
    if (options.json) console.log(JSON.stringify({ ...completion, x_router: xRouter(job) }));
    else console.log(`${textOf(completion?.choices?.[0]?.message)}\n\n${traceReport(xRouter(job))}`);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (options.json) console.log(JSON.stringify(openAiError(error, xRouter(job))));
    else console.error(`${error.code}: ${error.message}\n\n${traceReport(xRouter(job))}`.trimEnd());
    process.exitCode = job.flow ? 1 : 2;
  } finally {
    await close();
  }
}
