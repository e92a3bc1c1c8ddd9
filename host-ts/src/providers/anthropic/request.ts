import type { MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/messages';
import type { ChatRequest } from '../../chat/request.ts';
import { refuseUncarried } from '../carry.ts';
import type { Target, WireRequest } from '../types.ts';
import { formatInstructions } from './format.ts';
import { convertMessages } from './messages.ts';
import { convertParameters, PARAMETERS, type Sampling } from './parameters.ts';
import { loopLacksThinking } from './thinking-blocks.ts';
import { convertTools, TOOL_PARAMETERS } from './tools.ts';
import { API, type Members } from './wire.ts';

const CARRIED = new Set([...PARAMETERS, ...TOOL_PARAMETERS]);
// The SDK's 1.x types are for version 2026-10-21, which has no `temperature`. This one has it, and all else we send.
const HEADERS = { 'anthropic-version': '2023-06-01' };

export function request(chat: ChatRequest, target: Target, stream: boolean): WireRequest {
  refuseUncarried(API, chat, CARRIED);
  const { system, turns } = convertMessages(chat.messages);
  system.push(...formatInstructions(chat));
  const body: Members<MessageCreateParamsBase & Sampling> = {
    model: target.model,
    ...convertParameters(chat, target, loopLacksThinking(turns)),
    ...convertTools(chat),
    system: system.length > 0 ? system : undefined,
    messages: turns,
    stream: stream || undefined,
  };
  return { path: '/messages', headers: HEADERS, body };
}
