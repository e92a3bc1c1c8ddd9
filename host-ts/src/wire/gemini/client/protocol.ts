import { invalidRequest } from '../../../base/errors.ts';
import { refuseModelChoosers } from '../../chat/model-choosers.ts';
import { takeOurMembers } from '../../client/our-members.ts';
import type { ClientProtocol } from '../../client/protocol.ts';
import type { GeminiRequest } from '../provider/native.ts';
import { ContentsReader } from './contents.ts';
import { geminiError } from './error.ts';
import { lossAt } from './left-out.ts';
import { LenientFields } from './lenient-fields.ts';
import { ParametersReader } from './parameters.ts';
import { writeReply } from './reply.ts';
import { GeminiEncoder } from './stream.ts';

const HINTS = ['labels', 'serviceTier', 'store'];

/** The path names the model and says whether to stream. */
export const geminiGenerate = (stream: boolean): ClientProtocol => ({
  id: 'gemini',
  error: geminiError,
  read({ body, params: { model = '' }, query }) {
    if (stream && new URLSearchParams(query).get('alt') !== 'sse')
      throw invalidRequest('alt', 'must be "sse": add ?alt=sse to the URL, or call :generateContent');
    body.take('model');
    const ours = takeOurMembers(body);
    refuseModelChoosers(body.members);

    const fields = new LenientFields(body.source, '', '', -1, body.members);
    const contents = new ContentsReader(fields);
    const { params, losses, thinks, includeThoughts } = new ParametersReader(fields);
    // It is for conditions to read; Gemini has no such member.
    body.take('metadata');
    const converted = { messages: contents.messages, params };
    const native: GeminiRequest = {
      api: 'gemini',
      members: body.members,
      headers: {},
      converted,
      losses: [...fields.beyond(HINTS).map((place) => lossAt(place)), ...losses],
      thinks,
      contents,
    };
    return {
      input: { model, ...ours, request: { ...converted, native } },
      encoder: stream ? new GeminiEncoder(includeThoughts) : undefined,
      reply: (reply, xRouter) => writeReply(reply, xRouter, includeThoughts),
    };
  },
});
