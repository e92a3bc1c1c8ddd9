/** The passes of a document's plugins over its answer. They come last, so that nothing in the flow sees their work. */

import { Failure } from '../../base/errors.ts';
import { extended } from '../../base/extended.ts';
import type { ChatReply, ChunkSink } from '../../wire/chat/reply.ts';
import { editReply, StreamEditor } from '../../wire/reply-texts/edit.ts';
import type { TextKind, TextPass } from '../../wire/reply-texts/slots.ts';
import type { Job } from '../job.ts';
import type { Runtime } from '../runtime.ts';
import { factsOf } from '../serve/facts.ts';
import type { FlowCall } from '../serve/flow-call.ts';
import type { Settings } from '../settings.ts';
import { siteOf } from './context.ts';
import { type PluginInProgram, pluginsIn } from './in-program.ts';

type Host = { settings: Settings; runtime: Runtime };
type Answering = Pick<FlowCall, 'request' | 'name' | 'requestedModel'>;

export class ReplyPasses {
  private readonly api: string | undefined;
  private readonly open: (kind: TextKind) => TextPass | undefined;
  private stream: { editor: StreamEditor; sink: ChunkSink } | undefined;
  private failure: Failure | undefined;

  /** Undefined if none of the flow's plugins reads replies. */
  static of(gateway: Host, flow: FlowCall, job: Job): ReplyPasses | undefined {
    const plugins = pluginsIn(gateway.settings, flow.program);
    return plugins.some(({ plugin }) => plugin.readsReply) ? new ReplyPasses(gateway, plugins, flow, job) : undefined;
  }

  /** `plugins` are in the order in which they see the request, so the reply meets them the other way round. */
  constructor(gateway: Host, plugins: readonly PluginInProgram[], flow: Answering, job: Job) {
    const facts = factsOf(gateway, job, flow.request, flow.requestedModel);
    const place = { runtime: gateway.runtime, job, route: flow.name, facts, cancellation: job.cancellation };
    const readers = plugins.filter(({ plugin }) => plugin.readsReply).reverse();
    this.api = flow.request.native?.api;
    this.open = (kind) =>
      chained(readers.flatMap(({ node, plugin }) => plugin.reply(kind, siteOf(extended(place, { node }))) ?? []));
  }

  before(sink: ChunkSink): ChunkSink {
    const editor = new StreamEditor(this.api, this.open);
    this.stream = { editor, sink };
    return {
      keepsText: sink.keepsText,
      onDrain: (resume) => sink.onDrain(resume),
      write: (chunks) => {
        try {
          return this.failure !== undefined || sink.write(editor.edit(chunks));
        } catch (error) {
          // Thrown here, it would count against the provider. The rest of the answer is dropped.
          if (!(error instanceof Failure) || error.code === 'bad_response') throw error;
          this.failure = error;
          return true;
        }
      },
    };
  }

  /** `reply` is undefined when the answer was streamed. */
  finish(reply: ChatReply | undefined): ChatReply | undefined {
    if (this.failure) throw this.failure;
    if (reply) return editReply(reply, this.api, this.open);
    const rest = this.stream?.editor.end() ?? [];
    if (rest.length > 0) this.stream?.sink.write(rest);
    return undefined;
  }
}

function chained(passes: readonly TextPass[]): TextPass | undefined {
  if (passes.length < 2) return passes[0];
  return {
    write: (piece) => passes.reduce((text, pass) => pass.write(text), piece),
    end: () => passes.reduce((text, pass) => pass.write(text) + pass.end(), ''),
  };
}
