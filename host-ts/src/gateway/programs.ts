/** Admitted documents, compiled once for each entry of the admission cache. */
import type { Admission, Core } from '../core/core.ts';
import type { AdmittedFlow, AdmittedTerm, Fault, Fields, FlowPlan, PlanNode } from '../core/types.ts';
import { Failure, quote } from '../errors.ts';
import { toPointer } from '../json/error.ts';
import { compilePolicy } from '../policy/compile.ts';
import type { Policy } from '../policy/types.ts';
import { transformFault } from '../router/parameters.ts';
import { isTimeZone } from './facts.ts';

export interface Program {
  identity: string;
  fingerprint: string;
  plan: FlowPlan;
  /** Beside `plan.policies`. */
  policies: readonly Policy[];
  /** Whether it only forwards the request, which may then ask for several choices. */
  onlyForwards: boolean;
}

const knownPrograms = new WeakMap<AdmittedFlow, Program>();
const knownPolicies = new WeakMap<AdmittedTerm, Policy>();

/** The failure for a document at fault. Its `param` leads from the request member to the first fault. */
export function refusal(code: 'invalid_flow' | 'invalid_policy', faults: readonly Fault[]): Failure {
  const member = code === 'invalid_flow' ? 'flow_ir' : 'policy_ir';
  const [{ message, path, node }] = faults as [Fault];
  const more = faults.length > 1 ? ` (and ${faults.length - 1} more in "faults")` : '';
  return new Failure(code, `${member}${path}: ${message}${more}`, { param: member + path, node, faults });
}

export function admitted<Document>(admission: Admission<Document>): Document & { identity: string } {
  if (!admission.ok) throw refusal(admission.error.code, admission.error.faults);
  return admission;
}

export async function admitProgram(core: Core, document: Buffer, fields: Fields, caller?: string): Promise<Program> {
  const flow = admitted(await core.admitFlow(document, fields, caller));
  const known = knownPrograms.get(flow);
  if (known) return known;
  const { identity, fingerprint, plan } = flow;
  const policies = plan.policies.map((policy) => compilePolicy(policy, fields));
  const faults = plan.policies.flatMap(({ path }, index) => hostFaults(policies[index] as Policy, path));
  for (const node of plan.nodes) {
    if (node.kind !== 'context' || node.timezone === undefined || isTimeZone(node.timezone)) continue;
    faults.push(faultAt(node, 'timezone', `${quote(node.timezone)} is not an IANA time zone, such as "Europe/Paris"`));
  }
  if (faults.length > 0) throw refusal('invalid_flow', faults);
  const program = { identity, fingerprint, plan, policies, onlyForwards: !!plan.forwards && policies.length === 0 };
  knownPrograms.set(flow, program);
  return program;
}

/** For a flow that a caller sent. */
export function refuseOperatorsNodes({ plan }: Program): void {
  const plugin = plan.forwards && plan.nodes.find(({ kind }) => kind === 'plugin');
  if (plugin) throw refusal('invalid_flow', [faultAt(plugin, 'kind', "only the operator's routes may call a plugin")]);
}

function faultAt({ label }: PlanNode, option: string, message: string): Fault {
  return { message, node: label, path: toPointer([1, label, option]) };
}

export async function admitPolicy(core: Core, document: Buffer, fields: Fields, caller?: string): Promise<Policy> {
  const term = admitted(await core.admitTerm(document, fields, 'Policy', caller));
  const known = knownPolicies.get(term);
  if (known) return known;
  const policy = compilePolicy(term, fields);
  const faults = hostFaults(policy, '');
  if (faults.length > 0) throw refusal('invalid_policy', faults);
  knownPolicies.set(term, policy);
  return policy;
}

/** What the IR allows but this host does not run. */
function hostFaults(policy: Policy, path: string): Fault[] {
  const message = transformFault(policy.transform);
  return message === undefined ? [] : [{ message, path: `${path}/4` }];
}
