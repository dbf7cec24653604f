import { formatDuration } from '../contract/duration.ts';
import { type Entry, isCommand, isNotice } from '../contract/entries.ts';
import { because, describeCommand, describeEvent, describeNotice } from '../contract/sentences.ts';

/** Of the lines of one kind at one time, so many are told and the rest counted. */
const MOST_ALIKE = 12;

/** Tells a ledger for people, moment by moment: what happened, and what allot did about it. */
export class Story {
  /** How many commands of each type there were. */
  readonly commands = new Map<string, number>();
  events = 0;
  rejections = 0;
  #lines: string[] = [];
  #alike = new Map<string, number>();
  #began: number | undefined;
  #moment = '';

  add(entry: Entry) {
    if (entry.kind === 'rejection') {
      this.rejections++;
      this.#tell(
        entry,
        'rejections',
        () => `! ${entry.event.type ?? 'an event'} (${entry.event.id ?? 'no id'}) is rejected: ${entry.message}`,
      );
    } else if (entry.kind === 'event' && entry.event.type !== 'command.succeeded') {
      if (entry.event.type !== 'command.failed') this.events++;
      this.#tell(entry, `${entry.event.type} events`, () => `* ${describeEvent(entry.event)}`);
    }
    for (const step of entry.kind === 'decision' ? entry.steps : []) {
      if (isNotice(step)) this.#tell(entry, 'notices', () => `     ${describeNotice(step)}`);
      if (step.type === 'allocator.failed')
        this.#tell(
          entry,
          'faults',
          () => `! the allocator failed on ${step.data.workload ?? 'the cluster'}: ${step.data.error}`,
        );
      if (!isCommand(step)) continue;
      this.commands.set(step.type, (this.commands.get(step.type) ?? 0) + 1);
      const { reason } = step.data;
      const why = reason === 'missing' ? '' : `${step.replaces ? ' as a replacement' : ''}: ${because(reason)}`;
      this.#tell(entry, `${step.type} commands`, () => `  -> ${describeCommand(step)}${why}`);
    }
  }

  /** The lines told since the last call. Pass `last` after the last entry. */
  take(last = false): string[] {
    if (last) this.#closeMoment();
    const lines = this.#lines;
    this.#lines = [];
    return lines;
  }

  #tell({ time, cluster }: Entry, kind: string, line: () => string) {
    const moment = `${time} ${cluster}`;
    if (moment !== this.#moment) {
      this.#closeMoment();
      const since =
        this.#began === undefined
          ? `Start, ${time.replace('.000', '')}`
          : `After ${formatDuration(Date.parse(time) - this.#began)}`;
      this.#lines.push(...(this.#moment ? [''] : []), cluster === 'default' ? since : `${since}, cluster ${cluster}`);
      this.#began ??= Date.parse(time);
      this.#moment = moment;
    }
    const count = (this.#alike.get(kind) ?? 0) + 1;
    this.#alike.set(kind, count);
    if (count <= MOST_ALIKE) this.#lines.push(`  ${line()}`);
  }

  #closeMoment() {
    for (const [kind, count] of this.#alike)
      if (count > MOST_ALIKE) this.#lines.push(`  ... and ${count - MOST_ALIKE} more ${kind}`);
    this.#alike = new Map();
  }
}
