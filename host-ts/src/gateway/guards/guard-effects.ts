import { toJson } from '../../base/json/write.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { GuardEffects } from '../../flow/guards/guard-effects.ts';
import type { Passage } from '../../flow/guards/passages.ts';
import type { PluginNode } from '../../ir/routing-nodes.ts';
import { proseIn } from '../../wire/chat/prose.ts';
import type { Job } from '../job.ts';
import { pluginOf } from '../plugins/in-program.ts';
import type { FlowCall } from '../serve/flow-call.ts';
import type { Using } from '../serve/serving.ts';

const needsEscapes = (text: string) => JSON.stringify(text).length > text.length + 2;

/** Serves the guards of one run of an operator's flow. */
export class GatewayGuards implements GuardEffects {
  readonly verdicts: GuardEffects['verdicts'];
  readonly endsWithStandIn: boolean;
  private readonly gateway: Using<'settings' | 'masks'>;
  private readonly job: Job;
  private readonly flow: FlowCall;
  private knownOwn: Passage[] | undefined;

  constructor(gateway: Using<'settings' | 'verdicts' | 'masks'>, flow: FlowCall, job: Job) {
    this.verdicts = gateway.verdicts.of(job.callerId);
    this.job = job;
    this.endsWithStandIn = flow.endsWithData === true;
    this.gateway = gateway;
    this.flow = flow;
  }

  get own(): readonly Passage[] {
    this.knownOwn ??= [
      { source: 'system', said: [], beside: [...new Set(this.flow.ownTexts?.())] },
      { source: 'user', said: [], beside: this.dataTexts() },
    ];
    return this.knownOwn;
  }

  requestInputOf(node: PluginNode): number | undefined {
    const plugin = pluginOf(this.gateway.settings, node);
    const position = node.ports?.findIndex((port) => plugin.inputs[port]?.type === 'request') ?? -1;
    return position < 0 ? undefined : position;
  }

  looksTwice(node: PluginNode): boolean {
    return pluginOf(this.gateway.settings, node).guard !== false;
  }

  get hasMasks(): boolean {
    return this.gateway.masks.binding(this.job).length > 0;
  }

  async masked(texts: readonly string[], cancellation: Cancellation): Promise<string[]> {
    const masked = await this.gateway.masks.ahead(toJson(texts), 'data', { job: this.job, cancellation });
    return masked.items().map((text) => text.string() as string);
  }

  refuses(node: PluginNode): boolean {
    return pluginOf(this.gateway.settings, node).refuses;
  }

  /** Less those that the last message already shows as they are. */
  private dataTexts(): string[] {
    const { data, endsWithData } = this.flow;
    if (!data || (endsWithData && data.type === 'string')) return [];
    const texts = proseIn(data, 'data');
    return endsWithData ? texts.filter(needsEscapes) : texts;
  }
}
