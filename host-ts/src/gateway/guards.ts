/** Decisions, embeddings and compaction are not chat, so of a middleware or route only the blocks bind them. */
import type { ChatRequest } from '../chat/request.ts';
import { Failure, quote } from '../errors.ts';
import type { Json } from '../json/json.ts';
import type { Protocol } from '../providers/types.ts';
import type { Gateway } from './gateway.ts';
import type { Job } from './job.ts';
import { entrust, permitName } from './permissions.ts';
import type { Program } from './programs.ts';
import { enterRoute, expandName } from './routes.ts';

export interface Guarded {
  protocol: Protocol;
  /** Undefined when only a policy chooses. */
  model: string | undefined;
  params: ReadonlyMap<string, Json>;
  /** What the caller sent, as messages; undefined when it is not text. It is called only if a guard needs it. */
  messages(): readonly Json[] | undefined;
}

const READS_CONTENT = new Set(['condition', 'excerpt', 'plugin']);

const has = ({ plan }: Program, test: (kind: string) => boolean) => plan.nodes.some(({ kind }) => test(kind));

/** Throws if a block holds. Returns the model to call: for a route that embeds, its target. */
export async function passGuards(gateway: Gateway, guarded: Guarded, job: Job): Promise<string> {
  const { protocol, params } = guarded;
  job.client.model = guarded.model;
  const probe = async (program: Program, name: string, requestedModel?: string) => {
    const messages = guarded.messages();
    if (!messages && has(program, (kind) => READS_CONTENT.has(kind))) {
      throw new Failure('blocked', `${quote(name)} must read the input, so send it as text and not as tokens`);
    }
    const request: ChatRequest = { messages: messages ?? [], params };
    const probedTargets: string[] = [];
    await gateway.runFlow(
      { program, name, trusted: true, request, requestedModel, probedTargets },
      undefined,
      entrust(job.addBeside()),
    );
    return probedTargets[0] ?? '';
  };

  for (let { model } = guarded; ; ) {
    model &&= expandName(gateway, job, { messages: [], params }, model);
    if (model) permitName(job.caller, gateway.settings, protocol, model);
    const middleware = gateway.middlewares.next(job, protocol, model);
    const route = protocol === 'embeddings' ? gateway.settings.routes.get(model ?? '') : undefined;
    if (middleware) {
      job.passed = [...job.passed, middleware];
      if (has(middleware.program, (kind) => kind === 'block'))
        await probe(middleware.program, middleware.name, guarded.model ?? '');
    } else if (model && route?.embeds) {
      enterRoute(job, model);
      model = await probe(route.program, model);
    } else return model ?? '';
  }
}
