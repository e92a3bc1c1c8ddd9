/** The way of every chat request: its name, then its middlewares, then a flow or one model call. */

import { invalidRequest, nodeFailed, quote } from '../../base/errors.ts';
import { extended } from '../../base/extended.ts';
import type { Json } from '../../base/json/json.ts';
import type { Value } from '../../flow/values.ts';
import { textsOfFlow } from '../../ir/node-traits.ts';
import type { Program } from '../../ir/programs.ts';
import { proseIn } from '../../wire/chat/prose.ts';
import type { ChunkSink } from '../../wire/chat/reply.ts';
import { hasImage, param } from '../../wire/chat/request.ts';
import { permitName } from '../access/permissions.ts';
import type { Job } from '../job.ts';
import { namesOffers } from '../model-names.ts';
import { ReplyPasses } from '../plugins/reply-passes.ts';
import type { FlowCall, Serve } from './flow-call.ts';
import { flowReply } from './flow-io.ts';
import { takeInputBack, withInputAsText } from './input-as-text.ts';
import { enterRoute, expandName } from './routes.ts';
import type { AdmittedChat, Answer, Serving, Using } from './serving.ts';

type Handler = (gateway: Serving, chat: AdmittedChat, job: Job, sink: ChunkSink | undefined) => Answer;
/** A link answers the request, or hands it to the next. */
type Link = (next: Handler) => Handler;

/** Beside a caller's own flow or policy, the model's name may be a mere label. */
const choosesOffers = (chat: AdmittedChat) => !chat.inline && namesOffers(chat);

const permittedName: Link = (next) => (gateway, chat, job, sink) => {
  const model = expandName(gateway.settings, job, chat.request, chat.model);
  if (!chat.draft && choosesOffers(chat)) permitName(job.rights, gateway.settings, 'chat', model);
  return next(gateway, model === chat.model ? chat : { ...chat, model, spelt: chat.model }, job, sink);
};

const middlewares: Link = (next) => (gateway, chat, job, sink) => {
  const { flowInput, inline, draft } = chat;
  const middleware = gateway.middlewares.next(job, 'chat', inline || draft ? undefined : chat.model);
  if (!middleware) return next(gateway, chat, job, sink);
  job.passed = [...job.passed, middleware];
  const model = chat.spelt ?? chat.model;
  const { program, name } = middleware;
  const request = withInputAsText(chat.request, flowInput);
  const shown = inline && [...(chat.shown ?? []), { middleware, request: chat.request }];
  const passthrough: Serve = (sent, child, childSink) => {
    const serve = (taken: Pick<AdmittedChat, 'request' | 'flowInput'>) =>
      gateway.serveChat(extended(chat, { model, shown, ...taken }), child, childSink);
    return flowInput
      ? takeInputBack(gateway.masks, program, sent, flowInput, child).then(serve)
      : serve({ request: sent });
  };
  const flow: FlowCall = {
    program,
    name,
    trusted: true,
    request,
    sink,
    passthrough,
    requestedModel: choosesOffers(chat) ? model : '',
    ownTexts: inline && (() => textsOfFlow(inline.plan)),
    data: flowInput,
    endsWithData: flowInput !== undefined,
  };
  return answer(gateway, flow, undefined, job.entrust(), model);
};

const flows: Link = (next) => (gateway, chat, job, sink) => {
  const { model, request, inline, draft, flowInput, policyIr } = chat;
  const route = draft ?? (inline || policyIr ? undefined : gateway.settings.routes.get(model));
  const program = inline ?? route?.program;
  if (!program) return next(gateway, chat, job, sink);
  if (route && chat.refusesRoutes) throw nodeFailed(`${quote(model)} is a route, and this node takes only real models`);
  if (route) enterRoute(job, model, route);
  const passthrough: Serve = (sent, child, childSink) => gateway.serveChat({ model, request: sent }, child, childSink);
  const isCompiled = !!route?.compiled;
  const flow: FlowCall = {
    program,
    trusted: !inline,
    request: isCompiled ? withInputAsText(request, flowInput) : request,
    sink,
    name: route && model,
    passthrough,
    data: flowInput,
    endsWithData: isCompiled && !!flowInput,
  };
  if (inline) enterCallersFlow(job, inline, chat);
  else gateway.masks.enter(program, job);
  return answer(gateway, flow, isCompiled ? undefined : flowInput, job, model);
};

/** From here on, a message may hold words that no guard or mask has seen. */
function enterCallersFlow(job: Job, { plan }: Program, { request, flowInput, shown = [] }: AdmittedChat): void {
  const texts = () => textsOfFlow(plan).concat(flowInput ? proseIn(flowInput, 'data') : []);
  job.callersFlow = { shown, request, texts };
  job.maskings = job.maskings.map((masking) => ({ ...masking, maskedMessages: request.messages }));
}

const modelCall: Handler = ({ calls }, chat, job, sink) => {
  const { request } = chat;
  if (chat.flowInput) throw invalidRequest('flow_input', 'needs flow_ir, or a model that names a route');
  if (request.messages.length === 0) throw invalidRequest('messages', 'must hold at least one message');
  return calls.once('chat', chat, job, param(request, 'seed')?.number(), (models, site) =>
    models.chat(chat.adjust?.(site) ?? site, request, hasImage(request.messages), sink),
  );
};

export const chain: Handler = permittedName(middlewares(flows(modelCall)));

async function answer(
  gateway: Using<'runFlow' | 'settings' | 'runtime'>,
  flow: FlowCall,
  input: Json | undefined,
  job: Job,
  model: string,
): Answer {
  if ((param(flow.request, 'n')?.number() ?? 1) > 1 && !flow.program.takesSeveralChoices)
    throw invalidRequest(
      'n',
      `must be 1, since ${flow.name ? quote(flow.name) : 'the flow'} writes or reads the reply`,
    );
  const passes = ReplyPasses.of(gateway, flow, job);
  const run = await gateway.runFlow(
    passes && flow.sink ? { ...flow, sink: passes.before(flow.sink) } : flow,
    input,
    job,
  );
  const reply = flowReply(run, run.last.value as Value, model || `flow:${flow.program.fingerprint}`);
  return passes ? passes.finish(reply) : reply;
}
