import { figure, times } from '../table.ts';

/** Growth past this, at ten times the size, is more than noise explains. */
const SUSPECT_GROWTH = 15;
/** Two starts of one program differ by about this share. */
const START_NOISE = 0.2;

export interface Cost {
  cpuMs: number;
  memoryMb: number;
  /** `JSON.parse` and `JSON.stringify` of the bytes that the gateway has to read. */
  jsonMs?: number;
}

export interface Row {
  name: string;
  sizes: string;
  /** One for each size. The first of three is a start, and growth is counted beyond it. */
  measure(): Promise<Cost[]>;
}

export interface Group {
  title: string;
  memory: string;
  floor: Floor;
  rows: Row[];
}

export interface Floor {
  name: string;
  cpuMs(): Promise<number>;
}

export const scaled = (name: string, size: number, unit: string, cost: (size: number) => Promise<Cost>): Row => ({
  name,
  sizes: `${size} → ${size * 10} ${unit}`,
  measure: async () => [await cost(size), await cost(size * 10)],
});

/** For a whole process, whose start would hide how its work grows. With a size of 0 there is only that start. */
export const startedRow = (name: string, size: number, unit: string, cost: (size: number) => Promise<Cost>): Row => ({
  name,
  sizes: size ? `1 → ${size} → ${size * 10} ${unit}` : '',
  async measure() {
    const start = await cost(1);
    if (!size) return [start];
    return [start, ...(await scaled(name, size, unit, cost).measure())];
  },
});

export const headerOf = ({ title, memory, floor }: Group) => [
  title,
  'sizes',
  'CPU ms',
  'growth',
  `to ${floor.name}`,
  'larger, to parse + stringify',
  memory,
  'growth',
  '',
];

export function cellsOf({ name, sizes }: Row, costs: readonly Cost[], floorMs: number): string[] {
  const [small, large] = costs.slice(-2) as [Cost, Cost?];
  const start = costs.at(-3);
  const both = (show: (cost: Cost) => string) => costs.map(show).join(' → ');
  const growth = (key: 'cpuMs' | 'memoryMb') => {
    const base = start?.[key] ?? 0;
    return large ? (large[key] - base) / Math.max(small[key] - base, base * START_NOISE) : 0;
  };
  const shown = (ratio: number) => (large ? times(ratio) : '');
  return [
    name,
    sizes,
    both(({ cpuMs }) => figure(cpuMs)),
    shown(growth('cpuMs')),
    both(({ cpuMs }) => times(cpuMs / floorMs)),
    large?.jsonMs && large.jsonMs > floorMs ? times(large.cpuMs / large.jsonMs) : '',
    both(({ memoryMb }) => figure(memoryMb)),
    shown(growth('memoryMb')),
    Math.max(growth('cpuMs'), growth('memoryMb')) > SUSPECT_GROWTH ? '**superlinear**' : '',
  ];
}
