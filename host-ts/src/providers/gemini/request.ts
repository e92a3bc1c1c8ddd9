import type { Content, GenerationConfig, Tool, ToolConfig } from '@google/genai';
import type { ChatRequest } from '../../chat/request.ts';
import { refuseUncarried } from '../carry.ts';
import type { Target, WireRequest } from '../types.ts';
import { convertMessages } from './messages.ts';
import { GENERATION_PARAMETERS, generationConfig } from './parameters.ts';
import { convertTools, TOOL_PARAMETERS } from './tools.ts';
import { API, type Members, methodPath, predatesGemini3 } from './wire.ts';

/** The SDK has no type for the body itself; these are the places where its converter puts each piece. */
interface Body {
  systemInstruction?: Content;
  contents: Content[];
  tools?: Tool[];
  toolConfig?: ToolConfig;
  generationConfig: GenerationConfig;
}

const CARRIED = new Set([...GENERATION_PARAMETERS, ...TOOL_PARAMETERS]);

export function request(chat: ChatRequest, target: Target, stream: boolean): WireRequest {
  refuseUncarried(API, chat, CARRIED);
  const body: Members<Body> = {
    ...convertMessages(chat.messages, !predatesGemini3(target)),
    ...convertTools(chat),
    generationConfig: generationConfig(chat, target),
  };
  return { path: methodPath(target, stream ? 'streamGenerateContent?alt=sse' : 'generateContent'), body };
}
