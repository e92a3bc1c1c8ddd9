/** A model reads through `\u00e9`, wherever it stands: in JSON, in JSON Lines, in a log or in code. */

const ESCAPE = /\\{1,8}u([\da-fA-F]{4})/g;

export interface Unescaped {
  text: string;
  /** Where a place in `text` lies in the text as it was written. */
  placeOf(index: number): number;
}

export function unescaped(written: string): Unescaped {
  /** Where each decoded character stands, and how much longer the written text is after it. */
  const places: number[] = [];
  const excesses: number[] = [];
  const decode = (spelling: string, digits: string, index: number) => {
    const excess = excesses.at(-1) ?? 0;
    places.push(index - excess);
    excesses.push(excess + spelling.length - 1);
    return String.fromCharCode(Number.parseInt(digits, 16));
  };
  const placeOf = (index: number) => {
    let [low, high] = [0, places.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((places[middle] as number) < index) low = middle + 1;
      else high = middle;
    }
    return index + (excesses[low - 1] ?? 0);
  };
  return { text: written.includes('\\u') ? written.replace(ESCAPE, decode) : written, placeOf };
}
