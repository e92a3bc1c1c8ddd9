/** Masks every kind of call as it leaves. */

import { Failure, invalidRequest, quote } from '../../base/errors.ts';
import { extended } from '../../base/extended.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { plainTexts } from '../../flow/guards/passages.ts';
import type { Interceptor } from '../../upstream/calls/interceptor.ts';
import type { DecisionRequest } from '../../wire/adapter.ts';
import { withoutAlteredThinking } from '../../wire/anthropic/provider/altered-thinking.ts';
import { KnownTexts } from '../../wire/chat/known-texts.ts';
import { mapProse } from '../../wire/chat/prose.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';
import type { Job } from '../job.ts';
import type { Masking } from './mask.ts';
import type { MaskedCall, Masks } from './masks.ts';

const TOOL_NAME = /^[a-z_][\w.-]{0,127}$/i;

export function maskingCalls(masks: Masks, maskings: readonly Masking[], job: Job): Interceptor {
  const inCallersFlow = job.callersFlow !== undefined;
  return (next) => ({
    chat(call) {
      const on = { job, cancellation: call.site.cancellation };
      // The body as it is sent, since only then is it known what a provider of the client's own format gets.
      const maskBody = async (body: Json) => {
        let masked = body;
        for (const masking of maskings)
          masked = await masks.apply(masking, masked, 'format', on, maskedAlready(masking, call.request));
        return masked === body ? body : withoutAlteredThinking(body, masked);
      };
      const sent = next.chat({ ...call, request: extended(call.request, { maskBody }) });
      // A summary takes the place of the caller's own messages, so it must not keep what stood for their words.
      if (job.client.operation !== 'compact') return sent;
      return sent.then((reply) => masks.passesOf(maskings, call.request, job).finish(reply));
    },

    async decisions({ site, request }) {
      const on = { job, cancellation: site.cancellation };
      const state = await masks.applyAll(maskings, request.state, 'data', on);
      const areCallers = inCallersFlow || job.client.operation === 'decisions';
      const questions = areCallers
        ? await masks.applyAll(maskings, request.questions, 'format', on)
        : request.questions;
      const names = questions === request.questions ? undefined : namesBefore(request.questions, questions);
      const answers = await next.decisions({ site, request: { ...request, state, questions } });
      return names ? mapProse(answers, 'data', { text: (text) => names.get(text) ?? text }) : answers;
    },

    async embeddings({ site, request }) {
      refuseTokens(request.input, maskings);
      const on: MaskedCall = { job, cancellation: site.cancellation };
      const both = toJson(new Map([...request.params, ['input', request.input]]));
      const params = (await masks.applyAll(maskings, both, 'format', on)).members();
      const input = params.get('input') as Json;
      params.delete('input');
      return next.embeddings({ site, request: { ...request, input, params } });
    },
  });
}

/**
 * Behind a mask, the plain text of messages is its own work, the operator's or a model's. Masking that again would change
 * the operator's prompts, and the tokens of a mask that numbers them.
 */
function maskedAlready({ done, maskedMessages }: Masking, request: ChatRequest) {
  // A model calls a tool by its name, and `tool_choice` and earlier calls repeat it.
  const names = (request.params.get('tools')?.items() ?? [])
    .map((tool) => tool.get('function')?.get('name')?.string() ?? '')
    .filter((name) => TOOL_NAME.test(name));
  return new KnownTexts([...names, ...(done ? (maskedMessages ?? request.messages).flatMap(plainTexts) : [])]).has;
}

/** The names of questions and of their choices, by what the masks have made of them. */
function namesBefore(before: DecisionRequest['questions'], after: Json): Map<string, string> {
  const namesIn = (questions: Json) =>
    [...questions.members()].flatMap(([name, question]) => [
      name,
      ...(question.get('criteria')?.members().keys() ?? []),
    ]);
  const [written, masked] = [namesIn(before), namesIn(after)];
  const names = new Map(masked.map((name, at) => [name, written[at] as string]));
  if (masked.length === written.length && masked.every((name, at) => names.get(name) === written[at])) return names;
  throw invalidRequest('questions', 'have names or choices that cannot be told apart once they are masked');
}

function refuseTokens(input: Json, [first]: readonly Masking[]): void {
  if (input.type === 'string' || input.items().every(({ type }) => type === 'string')) return;
  const plugin = quote(first?.mask.node.plugin ?? '');
  throw new Failure('blocked', `the plugin ${plugin} must read the input, so send it as text and not as tokens`);
}
