// The command lines that a status offers. Names come from publishers, so each word is quoted for the shell.
import type { Remedy } from '../../contract/api/status.ts';
import type { EventType } from '../../contract/events.ts';

const shellWord = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

export class Remedies {
  readonly #cluster: string[];

  constructor(cluster: string) {
    this.#cluster = cluster === 'default' ? [] : [`--cluster=${cluster}`];
  }

  send(when: string, type: EventType, data: Record<string, string | number | boolean> = {}): Remedy {
    const fields = Object.entries(data).map(([field, value]) => `${field}=${value}`);
    return this.run(when, 'send', type, ...fields);
  }

  run(when: string, verb: string, ...words: string[]): Remedy {
    const endOfOptions = words.some((word) => word.startsWith('-')) ? ['--'] : [];
    return { when, run: ['allot', verb, ...this.#cluster, ...endOfOptions, ...words].map(shellWord).join(' ') };
  }
}
