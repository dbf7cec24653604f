import type { Node } from '../../cluster/node.ts';

/** The nodes that changed lately. Each reader keeps a cursor, and pays for changes only when it is asked something. */
export class ChangeLog {
  #nodes: Node[] = [];
  #dropped = 0;
  /** No reader has seen the entries from here on. */
  #unread = 0;

  get end(): number {
    return this.#dropped + this.#nodes.length;
  }

  /** `keep`: a reader that is further behind than this does better to start afresh. */
  add(node: Node, keep: number) {
    if (this.#nodes.at(-1) === node && this.end > this.#unread) return;
    this.#nodes.push(node);
    if (this.#nodes.length < 2 * keep) return;
    this.#nodes = this.#nodes.slice(keep);
    this.#dropped += keep;
  }

  /** The place from which to read next time. */
  cursor(): number {
    this.#unread = this.end;
    return this.end;
  }

  /** The changes since a cursor, with repeats; or nothing if there are more than `most`, or they are forgotten. */
  since(cursor: number, most = Number.POSITIVE_INFINITY): Node[] | undefined {
    return cursor < this.#dropped || this.end - cursor > most ? undefined : this.#nodes.slice(cursor - this.#dropped);
  }
}
