import { Failure } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { sizeOf } from '../../base/json/json.ts';
import type { DecisionRequest, EmbeddingRequest, Target } from '../../wire/adapter.ts';
import { allTokens } from '../../wire/chat/estimate-tokens.ts';
import type { ChatReply } from '../../wire/chat/reply.ts';
import { type ChatRequest, needsOf } from '../../wire/chat/request.ts';
import type { Embeddings } from '../../wire/provider/embedding-vectors.ts';
import { BYTES_PER_TOKEN } from '../offers/estimate.ts';
import type { OfferPool } from '../offers/offer.ts';
import { ChatMedium, decisionMedium, embeddingMedium, type Medium } from '../recordings/media.ts';
import type { ModelCall, RequestScope } from '../router/model-call.ts';
import type { Router } from '../router/router.ts';
import { completeChat, decide, embed, streamChat } from './call-provider.ts';
import { completeChecked } from './checked-chat.ts';
import type { Call, CallHandler, CallSite, ChatCall } from './interceptor.ts';

const NO_PARAMS: ReadonlyMap<string, Json> = new Map();

/** By names, since each key of an offer has a target of its own. */
const hasJsonMode = ({ offers }: OfferPool, { provider, model }: Target) =>
  offers.some(
    ({ target, candidate }) =>
      target.provider.name === provider.name && target.model === model && candidate.capabilities?.supports_json_mode,
  );

/** The end of the interceptors: the router picks offers, and the provider layer talks to them. */
export class RouterCalls implements CallHandler {
  private readonly router: Router;
  private readonly scope: RequestScope;

  constructor(router: Router, scope: RequestScope) {
    this.router = router;
    this.scope = scope;
  }

  chat({ site, request, withImage, sink: given }: ChatCall): Promise<ChatReply | undefined> {
    const medium = this.scope.tape && new ChatMedium(request, given, site.cancellation.account);
    const sink = medium?.sink ?? given;
    const { policy, pool, trusted, cancellation, trace } = site;
    const schema = request.checkedSchema;
    const storedBytes = (request.native?.storedTokens ?? 0) * BYTES_PER_TOKEN;
    const contentBytes =
      Math.max(sizeOf(request.messages), sizeOf(request.native?.members.values() ?? [])) + storedBytes;
    return this.router.call<ChatReply | undefined>(
      {
        policy,
        pool,
        trusted,
        cancellation,
        trace,
        medium,
        requirements: { needs: needsOf(request, withImage) },
        params: request.params,
        messages: request.messages,
        native: request.native,
        contentBytes,
        inputTokens: () => inputTokens(request, contentBytes),
        delivery: sink ? 'stream' : 'whole',
        send: (attempt, params) => {
          const sent = params === request.params ? request : { ...request, params };
          if (schema && !sink) return completeChecked(attempt, sent, schema, hasJsonMode(pool, attempt.target));
          return sink ? streamChat(attempt, sent, sink).then(() => undefined) : completeChat(attempt, sent);
        },
      },
      this.scope,
    );
  }

  decisions({ site, request }: Call<DecisionRequest>): Promise<Json> {
    const bytes = request.state.size + request.questions.size;
    const send: ModelCall<() => Json>['send'] = (attempt, params, isCapped) => {
      const limits = isCapped && [...params].filter(([name]) => /^max_(completion_)?tokens$/.test(name));
      return decide(
        attempt,
        limits ? { ...request, params: new Map([...(request.params ?? []), ...limits]) } : request,
      );
    };
    return this.withoutParameters(
      site,
      'decisions',
      bytes,
      send,
      this.scope.tape && decisionMedium(request),
      request.params,
    ).then((read) => read());
  }

  embeddings({ site, request }: Call<EmbeddingRequest>): Promise<Embeddings> {
    return this.withoutParameters(
      site,
      'embeddings',
      request.input.size,
      (attempt) => embed(attempt, request),
      this.scope.tape && embeddingMedium(request),
    );
  }

  /** Of a policy's transforms only the timeouts apply, since the rest are about generation. `params` only size the hold. */
  private withoutParameters<Result>(
    site: CallSite,
    delivery: 'decisions' | 'embeddings',
    contentBytes: number,
    send: ModelCall<Result>['send'],
    medium: Medium<Result> | undefined,
    params = NO_PARAMS,
  ): Promise<Result> {
    const inputTokens = () => Math.ceil(contentBytes / BYTES_PER_TOKEN);
    return this.router.call(
      { ...site, requirements: {}, params, contentBytes, inputTokens, delivery, send, medium },
      this.scope,
    );
  }
}

/** What only the client's own format holds is counted by its size. */
function inputTokens(request: ChatRequest, contentBytes: number): number {
  const unconverted = contentBytes - sizeOf(request.messages) - sizeOf(request.params.values());
  try {
    return allTokens(request) + Math.ceil(Math.max(0, unconverted) / BYTES_PER_TOKEN);
  } catch (error) {
    // An attempt is booked even when the request is too much work to read again.
    if (error instanceof Failure) return Math.ceil(contentBytes / BYTES_PER_TOKEN);
    throw error;
  }
}
