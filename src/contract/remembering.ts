const MOST_REMEMBERED = 4096;
const LONGEST_KEY = 100;

/** Reads each text once. Clusters repeat a few quantities, durations and times many thousands of times. */
export function remembering<T extends NonNullable<unknown>>(read: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    let value = known.get(text);
    if (value !== undefined) return value;
    value = read(text);
    if (known.size >= MOST_REMEMBERED) known.clear();
    if (text.length <= LONGEST_KEY) known.set(text, value);
    return value;
  };
}
