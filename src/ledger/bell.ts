/** Wakes whoever waits for a condition to change. They look at the condition again on waking. */
export class Bell {
  readonly #sleepers = new Set<() => void>();

  ring(): void {
    for (const wake of this.#sleepers) wake();
  }

  /** Resolves at the next ring, when the signal aborts, or after the timeout. */
  wait(signal?: AbortSignal, timeoutMs?: number): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = () => {
        this.#sleepers.delete(wake);
        signal?.removeEventListener('abort', wake);
        clearTimeout(timer);
        resolve();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(wake, timeoutMs);
      this.#sleepers.add(wake);
      signal?.addEventListener('abort', wake);
    });
  }
}

/** Resolves when the signal aborts, or after the timeout. Unlike Node's own sleep, it never rejects. */
export const pause = (signal?: AbortSignal, timeoutMs?: number) => new Bell().wait(signal, timeoutMs);
