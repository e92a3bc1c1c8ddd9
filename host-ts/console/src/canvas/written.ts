import { type Node, parseTree } from 'jsonc-parser';
import { fromPointer } from '../../../src/json/error.ts';

/** A value as its author wrote it. */
export interface Written {
  type: Node['type'];
  /** A string's content, or any other value's JSON, with its numbers as they are spelled. */
  shown: string;
  json: string;
}

function childOf(node: Node | undefined, step: string): Node | undefined {
  if (node?.type === 'array') return node.children?.[Number(step)];
  return node?.children?.findLast((member) => member.children?.[0]?.value === step)?.children?.[1];
}

function writtenAs(text: string, node: Node): Written {
  const line = text.slice(text.lastIndexOf('\n', node.offset) + 1, node.offset);
  const indent = line.slice(0, line.length - line.trimStart().length);
  const json = text.slice(node.offset, node.offset + node.length).replaceAll(`\n${indent}`, '\n');
  return { type: node.type, json, shown: node.type === 'string' ? node.value : json };
}

/** The members of the object at `pointer`; none if there is no object. */
export function membersAt(text: string, pointer: string): Map<string, Written> {
  const object = fromPointer(pointer).reduce(childOf, parseTree(text));
  const members = new Map<string, Written>();
  for (const member of (object?.type === 'object' && object.children) || []) {
    const [key, value] = member.children ?? [];
    if (key && value) members.set(key.value, writtenAs(text, value));
  }
  return members;
}
