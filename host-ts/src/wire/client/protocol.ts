import type { IncomingHttpHeaders } from 'node:http';
import type { Failure } from '../../base/errors.ts';
import type { Written } from '../../base/json/write.ts';
import type { Soon } from '../../base/soon.ts';
import type { ChatReply, Chunk } from '../chat/reply.ts';
import type { Usage } from '../chat/usage.ts';
import type { ConversationState } from '../conversation-state.ts';
import type { Body } from './body.ts';
import type { ChatInput } from './chat-input.ts';

/** Turns our chunks into the event stream of one client protocol. Each method returns the text to send. */
export interface StreamEncoder {
  /** What keeps a quiet stream open; a comment by default. */
  readonly heartbeat?: string;
  /** Set when it forgets what it has sent. Otherwise the answer so far counts as the request's memory. */
  readonly keepsNothing?: boolean;
  chunks(chunks: readonly Chunk[]): string;
  end(usage: Usage | undefined, xRouter: Written): string;
  error(failure: Failure, xRouter: object): string;
  /** Whether the protocol's clients act on this failure only when it comes as an event, however early it is. */
  failsInStream?(failure: Failure): boolean;
}

/** One chat request in the internal shape, with the way back to the client's. */
export interface ClientChat {
  input: ChatInput;
  /** Present when the client asked for a stream. */
  encoder: StreamEncoder | undefined;
  reply(reply: ChatReply, xRouter: Written): Buffer | Buffer[];
}

/** What a client sent, before any protocol has read it. */
export interface ClientRequest {
  /** Empty for a GET. */
  body: Body;
  headers: IncomingHttpHeaders;
  /** What stood for each name in the endpoint's path template, decoded. */
  params: Readonly<Record<string, string>>;
  query: string;
  state: ConversationState;
  /** A caller has an account when the gateway has keys. */
  job: { caller: { account?: string } };
}

export type ErrorWriter = (failure: Failure, xRouter: object) => unknown;

/** Pure converters between one client protocol and the internal request and reply. */
export interface ClientProtocol {
  /** As route logic names it. */
  id: 'openai' | 'anthropic' | 'gemini';
  /** Loads the state that `read` will need. */
  prepare?(call: ClientRequest): Soon<void>;
  read(call: ClientRequest): ClientChat;
  error: ErrorWriter;
}
