/** Reads a document into rules, and reports all its faults on the way. */
import { quote } from '../../errors.ts';
import { readWhen } from './conditions.ts';
import type { Members } from './members.ts';
import type { Branch, RouteLogic, Rule, Target } from './rules.ts';
import {
  BRANCH,
  CHOICE,
  type DOCUMENT,
  INPUT,
  MAX_STEPS,
  NODE,
  NODES,
  PROTOCOLS,
  type Shape,
  TARGET,
} from './schema.ts';
import { namesTarget, type Protocol, type TargetReader } from './targets.ts';

type Document = Members<typeof DOCUMENT>;

const hasItems = (owner: Members<Shape>, name: string) => owner.values.get(name)?.isEmpty === false;
const takesAll = (rule: Rule, kind: Rule['kind']) => rule.kind === kind && 'targets' in rule && !!rule.targets;

export class DocumentReader {
  private readonly targets: TargetReader;

  constructor(targets: TargetReader) {
    this.targets = targets;
  }

  read(document: Document): RouteLogic {
    document.optional('version');
    document.optional('operation');
    const mode = document.optional('routingMode');
    const own = hasItems(document, 'flowNodes') ? this.nodes(document, 'flowNodes') : this.derived(document, mode);
    const last = this.lastResort(document, 'defaultBranch', 'generate');
    const embed = own?.filter((rule) => rule.kind === 'embed') ?? [];

    const complete = (rules: Rule[] | undefined, list: string): Rule[] => {
      if (!rules) return [];
      const all = [...rules, ...last, ...embed];
      const kinds = new Set(all.map((rule) => rule.kind));
      const onlyEmbeds = kinds.has('embed') && !kinds.has('generate');
      if (!onlyEmbeds && !all.some((rule) => takesAll(rule, 'generate'))) {
        document.fault('defaultBranch', `"defaultBranch" needs a target, for the requests that ${list} take`);
      }
      return all;
    };

    const protocolRules = new Map<string, Rule[]>();
    const protocols = document.object('protocolFlowNodes', {});
    for (const id of [...(protocols?.values.keys() ?? [])].sort()) {
      if (!protocols || !hasItems(protocols, id)) continue;
      if (!PROTOCOLS.some((known) => known === id)) protocols.unknown(id, 'access protocol', id, PROTOCOLS);
      protocolRules.set(id, complete(this.nodes(protocols, id), `the nodes for ${quote(id)} do not`));
    }
    return { rules: complete(own, 'the other branches do not'), protocolRules, promptTemplate: readTemplate(document) };
  }

  /** Without `flowNodes`, the mode tells which members count. */
  private derived(document: Document, mode: string | undefined): Rule[] {
    const { origin } = document;
    const branches = mode === 'single' ? [] : this.branches(document, 'branches');
    const hasChain = (mode === 'flow' || mode === undefined) && hasItems(document, 'flowChain');
    const targets = hasChain ? this.steps(document, 'flowChain') : undefined;
    const embed = this.lastResort(document, 'embedBranch', 'embed');
    return branches.length > 0 || targets ? [{ kind: 'generate', origin, branches, targets }, ...embed] : embed;
  }

  /** Undefined when a node cannot be read at all, so that nothing is known of what the list takes. */
  private nodes(owner: Members<Shape>, name: string): Rule[] | undefined {
    const nodes = owner.objects(name, NODE).map((node) => ({ node, rule: this.node(node) }));
    const rules = nodes.flatMap(({ rule }) => rule ?? []);
    const embedIndex = nodes.findIndex(({ rule }) => rule?.kind === 'embed');
    // The conditions under which an earlier node takes the request; '' stands for all.
    const taken = new Set<string>();
    for (const [index, { node, rule }] of nodes.entries()) {
      if (rule?.kind === 'generate') {
        if (rule.targets) taken.add('');
        for (const { when, targets } of rule.branches) if (when && targets) taken.add(JSON.stringify(when));
      } else if (rule?.kind === 'deny' && index > embedIndex) {
        if (taken.has('') || taken.has(JSON.stringify(rule.when))) {
          node.fault(undefined, 'this "deny" is never reached: an earlier node takes every request that it matches');
        }
      }
    }
    return rules.length > 0 && rules.length === nodes.length ? rules : undefined;
  }

  private node(node: Members<typeof NODE>): Rule | undefined {
    const { origin } = node;
    const kind = node.required('kind');
    if (kind && kind !== 'deny' && node.values.get('when')?.get('type')?.string()) {
      node.fault('when', `a ${quote(kind)} node takes no "when"; a branch does`);
    }
    switch (kind) {
      case undefined:
        return undefined;
      case 'deny': {
        const deny = node.as(NODES.deny);
        const label = node.values.get('label')?.string();
        return { kind, origin, when: readWhen(deny), message: deny.optional('message'), label };
      }
      case 'single':
        return { kind: 'generate', origin, branches: [], targets: [this.targets.read(node.as(TARGET), 'chat')] };
      case 'embed':
        return { kind, origin, branches: [], targets: [this.targets.read(node.as(TARGET), 'embeddings')] };
      case 'fallback':
        return { kind: 'generate', origin, branches: [], targets: this.steps(node.as(NODES.fallback), 'steps') };
      default:
        return { kind: 'generate', origin, ...this.choice(node.as(CHOICE)) };
    }
  }

  private choice(node: Members<Shape>): Pick<Branch, 'branches' | 'targets'> {
    const [cases, branches] = [this.branches(node, 'cases'), this.branches(node, 'branches')];
    const [byDefault, otherwise] = [this.optional(node, 'defaultBranch'), this.optional(node, 'elseBranch')];
    if (cases.length > 0 && branches.length > 0) node.fault('cases', 'give "cases" or "branches", not both');
    if (byDefault && otherwise) node.fault('defaultBranch', 'give "defaultBranch" or "elseBranch", not both');
    return { branches: [...cases, ...branches], targets: byDefault ?? otherwise };
  }

  private branches(owner: Members<Shape>, name: string): Branch[] {
    return owner.objects(name, BRANCH).map((branch) => {
      const isShort = branch.values.has('format') && !branch.values.has('when');
      const when = isShort ? ({ type: 'format', format: branch.optional('format') ?? '' } as const) : readWhen(branch);
      const branches = this.branches(branch, 'nested');
      const hasOwnTarget = namesTarget(branch) || !hasItems(branch, 'nested');
      const otherwise = branches.length > 0 ? this.optional(branch, 'elseBranch') : undefined;
      const targets = otherwise ?? (hasOwnTarget ? [this.targets.read(branch, 'chat')] : undefined);
      return { origin: branch.origin, when, branches, targets };
    });
  }

  private steps(owner: Members<Shape>, name: string): Target[] {
    const steps = owner.objects(name, TARGET).map((step) => this.targets.read(step, 'chat'));
    if (!hasItems(owner, name) || steps.length > MAX_STEPS) {
      owner.fault(name, `${quote(name)} must list 1 to ${MAX_STEPS} targets`);
    }
    return steps;
  }

  /** A target that an editor may have left with nothing filled in. */
  private optional(owner: Members<Shape>, name: string, protocol: Protocol = 'chat'): Target[] | undefined {
    const target = owner.object(name, TARGET);
    return target && namesTarget(target) ? [this.targets.read(target, protocol)] : undefined;
  }

  private lastResort(document: Document, name: string, kind: 'generate' | 'embed'): Rule[] {
    const targets = this.optional(document, name, kind === 'embed' ? 'embeddings' : 'chat');
    return targets ? [{ kind, origin: { path: document.pathOf(name) }, branches: [], targets }] : [];
  }
}

function readTemplate(document: Document): string | undefined {
  const input = document.object('input', INPUT);
  const template = input?.optional('promptTemplate');
  if (template === undefined || template === '{{prompt}}') return undefined;
  // A slip here would drop the caller's text from every request.
  const slip = template.includes('{{prompt}}') ? undefined : /\{\{[^{}]*\}\}/.exec(template)?.[0];
  if (slip) input?.unknown('promptTemplate', 'placeholder', slip, ['{{prompt}}']);
  return template;
}
