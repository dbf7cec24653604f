import type { Command } from 'commander';
import { readSoundEvents } from '../event-files.ts';
import { faultAt } from '../files.ts';
import { showPlan } from '../planning.ts';
import { type ReadingOptions, withReadingOptions } from '../reading.ts';
import type { Locate } from '../views/plan.ts';

export function declare(command: Command) {
  withReadingOptions(command)
    .argument('<file...>', 'JSON Lines, a JSON array or YAML; "-" is standard input')
    .action(async (paths: string[], options: ReadingOptions) => {
      const placed = await readSoundEvents(paths, { cluster: options.cluster, idPrefix: 'plan' });
      const byId = new Map(placed.map((one) => [one.id, one]));
      const locate: Locate = (id, cause) => {
        const place = byId.get(id ?? '');
        return place ? faultAt(place.path, place.line, cause).message : cause;
      };
      const events = placed.map(({ event }) => event);
      await showPlan(events, { ...options, cluster: options.cluster || placed[0]?.cluster }, locate);
    });
}
