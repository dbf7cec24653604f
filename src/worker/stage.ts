import { Bell } from '../ledger/bell.ts';

/**
 * One step of a pipeline. It handles its items in order, all that have gathered at once, so batches grow with the
 * load and nothing waits for a timer. After an error it handles no more.
 */
export class Stage<Item> {
  readonly #handle: (items: Item[]) => Promise<void>;
  readonly #fail: (error: unknown) => void;
  readonly #progress = new Bell();
  #waiting: Item[] = [];
  #load = 0;
  #state: 'idle' | 'busy' | 'failed' = 'idle';

  constructor(handle: (items: Item[]) => Promise<void>, fail: (error: unknown) => void) {
    this.#handle = handle;
    this.#fail = fail;
  }

  push(item: Item, weight = 0): void {
    if (this.#state === 'failed') return;
    this.#waiting.push(item);
    this.#load += weight;
    if (this.#state === 'idle') void this.#run();
  }

  /** Resolves once the items that wait weigh no more than this, or the stage has failed. */
  async below(load: number): Promise<void> {
    while (this.#state === 'busy' && this.#load > load) await this.#progress.wait();
  }

  /** Resolves once every item is handled, or the stage has failed. */
  drained(): Promise<void> {
    return this.below(-1);
  }

  async #run(): Promise<void> {
    this.#state = 'busy';
    try {
      while (this.#waiting.length > 0) {
        const items = this.#waiting;
        [this.#waiting, this.#load] = [[], 0];
        this.#progress.ring();
        await this.#handle(items);
      }
      this.#state = 'idle';
    } catch (error) {
      this.#state = 'failed';
      this.#fail(error);
    }
    this.#progress.ring();
  }
}
