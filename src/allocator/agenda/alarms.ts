import TinyQueue from 'tinyqueue';

/** The earliest time at which each of some things is due. */
export class Alarms<T> {
  readonly #due = new Map<T, number>();
  #heap = this.#heapOf([]);

  set(item: T, time: number) {
    if (time >= (this.#due.get(item) ?? Number.POSITIVE_INFINITY)) return;
    this.#due.set(item, time);
    this.#heap.push([item, time]);
    // Cancelled alarms stay in the heap until they surface, or until they outnumber the live ones.
    if (this.#heap.length > 2 * this.#due.size + 1024) this.#heap = this.#heapOf([...this.#due]);
  }

  delete(item: T) {
    this.#due.delete(item);
  }

  next(): number {
    for (let top = this.#heap.peek(); top; top = this.#heap.peek()) {
      if (this.#due.get(top[0]) === top[1]) return top[1];
      this.#heap.pop();
    }
    return Number.POSITIVE_INFINITY;
  }

  ring(now: number, wake: (item: T) => void) {
    while (this.next() <= now) {
      const [item] = this.#heap.pop() ?? [];
      if (item === undefined) return;
      this.#due.delete(item);
      wake(item);
    }
  }

  #heapOf(entries: [T, number][]) {
    return new TinyQueue(entries, (a, b) => a[1] - b[1]);
  }
}
