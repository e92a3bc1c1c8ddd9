import { figure, times } from '../table.ts';

/** Growth past this, at ten times the size, is more than noise explains. */
const SUSPECT_GROWTH = 15;

export interface Cost {
  cpuMs: number;
  memoryMb: number;
  /** `JSON.parse` and `JSON.stringify` of the bytes that the gateway has to read. */
  jsonMs?: number;
}

export interface Row {
  name: string;
  /** What the two sizes are, where there are two. */
  sizes: string;
  measure(): Promise<Cost[]>;
}

export interface Group {
  title: string;
  memory: string;
  rows: Row[];
}

export const headerOf = ({ title, memory }: Group) => [
  title,
  'sizes',
  'CPU ms',
  'growth',
  'to a small chat',
  'larger, to parse + stringify',
  memory,
  'growth',
  '',
];

export function cellsOf({ name, sizes }: Row, costs: readonly Cost[], chatMs: number): string[] {
  const [small, large] = costs as [Cost, Cost?];
  const both = (show: (cost: Cost) => string) => costs.map(show).join(' → ');
  const growth = (key: 'cpuMs' | 'memoryMb') => (large ? large[key] / small[key] : 0);
  const shown = (ratio: number) => (large ? times(ratio) : '');
  return [
    name,
    sizes,
    both(({ cpuMs }) => figure(cpuMs)),
    shown(growth('cpuMs')),
    both(({ cpuMs }) => times(cpuMs / chatMs)),
    large?.jsonMs && large.jsonMs > chatMs ? times(large.cpuMs / large.jsonMs) : '',
    both(({ memoryMb }) => figure(memoryMb)),
    shown(growth('memoryMb')),
    Math.max(growth('cpuMs'), growth('memoryMb')) > SUSPECT_GROWTH ? '**superlinear**' : '',
  ];
}
