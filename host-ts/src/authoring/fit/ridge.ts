import type { Output } from '../../base/text-model/text-model.ts';
import type { Row } from '../../base/text-model/vocabulary.ts';

const MAX_STEPS = 60;
const TOLERANCE = 1e-5;

function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/** How far the search with the least penalty went, and how much of its direction it kept. */
interface Step {
  stride: number;
  turn: number;
}

/** The search for a penalty that is `shift` above the least. */
class Search {
  readonly solution: Float64Array;
  readonly direction: Float64Array;
  /** Of its residual to that of the least penalty. */
  scale = 1;
  #shrinking = 1;
  readonly #shift: number;

  constructor(residual: Float64Array, shift: number) {
    this.solution = new Float64Array(residual.length);
    this.direction = residual.slice();
    this.#shift = shift;
  }

  advance(residual: Float64Array, { stride, turn }: Step, last: Step): void {
    const { solution, direction } = this;
    const shrinking = 1 / (1 + this.#shift * stride + ((stride * last.turn) / last.stride) * (1 - this.#shrinking));
    this.#shrinking = shrinking;
    this.scale *= shrinking;
    for (let row = 0; row < residual.length; row++) {
      (solution[row] as number) += stride * shrinking * (direction[row] as number);
      direction[row] = this.scale * (residual[row] as number) + turn * shrinking ** 2 * (direction[row] as number);
    }
  }
}

/** Ridge regression over sparse rows, solved by conjugate gradients. */
export class Ridge {
  readonly #width: number;
  readonly #ends: Uint32Array;
  readonly #columns: Uint32Array;
  readonly #values: Float32Array;

  constructor(rows: readonly Row[], width: number) {
    let size = 0;
    this.#width = width;
    this.#ends = Uint32Array.from(rows, ({ columns }) => {
      size += columns.length;
      return size;
    });
    this.#columns = new Uint32Array(size);
    this.#values = new Float32Array(size);
    for (const [at, { columns, values }] of rows.entries()) {
      this.#columns.set(columns, this.#ends[at - 1] ?? 0);
      this.#values.set(values, this.#ends[at - 1] ?? 0);
    }
  }

  /**
   * It solves for one weight a row, since there are far fewer rows than columns. The residuals of all penalties are multiples
   * of the least one's, so the others need no pass over the rows: this is the multi-shift form of the method.
   */
  solve(targets: readonly number[], penalties: readonly number[]): Output[] {
    const bias = targets.reduce((sum, target) => sum + target) / targets.length;
    const residual = Float64Array.from(targets, (target) => target - bias);
    const least = Math.min(...penalties);
    const searches = penalties.map((penalty) => new Search(residual, penalty - least));
    const { direction } = searches[penalties.indexOf(least)] as Search;
    let squares = dot(residual, residual);
    let open = searches;
    let last: Step = { stride: 1, turn: 0 };
    const enough = squares * TOLERANCE;
    for (let count = 0; count < MAX_STEPS && squares > enough; count++) {
      const image = this.#image(direction, least);
      const stride = squares / dot(direction, image);
      for (let row = 0; row < image.length; row++) (residual[row] as number) -= stride * (image[row] as number);
      const before = squares;
      squares = dot(residual, residual);
      const step = { stride, turn: squares / before };
      open = open.filter(({ scale }) => scale ** 2 * before > enough);
      for (const search of open) search.advance(residual, step, last);
      last = step;
    }
    return searches.map(({ solution }) => ({ bias, weights: Float32Array.from(this.#sumOfRows(solution)) }));
  }

  #sumOfRows(factors: Float64Array): Float64Array {
    const [columns, values] = [this.#columns, this.#values];
    const sum = new Float64Array(this.#width);
    for (let row = 0, at = 0; row < factors.length; row++) {
      const factor = factors[row] as number;
      for (const end = this.#ends[row] as number; at < end; at++)
        (sum[columns[at] as number] as number) += factor * (values[at] as number);
    }
    return sum;
  }

  #image(factors: Float64Array, penalty: number): Float64Array {
    const [columns, values] = [this.#columns, this.#values];
    const weights = this.#sumOfRows(factors);
    const image = new Float64Array(factors.length);
    for (let row = 0, at = 0; row < factors.length; row++) {
      let sum = penalty * (factors[row] as number);
      for (const end = this.#ends[row] as number; at < end; at++)
        sum += (weights[columns[at] as number] as number) * (values[at] as number);
      image[row] = sum;
    }
    return image;
  }
}
