import type { ChatReply } from '../chat/reply.ts';
import type { ChatRequest } from '../chat/request.ts';
import { serveChat } from '../gateway/chat.ts';
import { readFlowInput } from '../gateway/flow-io.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Job } from '../gateway/job.ts';
import type { Route } from '../gateway/settings.ts';
import type { Json } from '../json/json.ts';

export interface Draft {
  route: Route;
  /** For the trace. */
  name: string;
  request: ChatRequest;
  input?: Json;
}

/** Runs the operator's document as if it were a configured route, middlewares included. */
export async function runDraft(gateway: Gateway, { route, name, request, input }: Draft, job: Job): Promise<ChatReply> {
  const chat = { draft: route, model: name, request, flowInput: input && readFlowInput(input) };
  return (await serveChat(gateway, chat, job, undefined)) as ChatReply;
}
