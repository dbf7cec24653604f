// A story is some events and the commands that they lead to, each written as "5m start db n3 (node-failed)".
import { expect, test } from 'vitest';
import { formatDuration } from '../../src/contract/duration.ts';
import { event, play } from '../support/play.ts';

export const about = (type, name, more = {}) => event(type, { node: name, ...more });
export const store = (workload, spec = {}) =>
  event('deploy.requested', { workload, replicas: 1, stateful: true, resources: { cpu: 1 }, ...spec });
export const cores = (cpu, facts = {}) => ({ capacity: { cpu }, ...facts });

function line({ after, type, data }) {
  const words = [
    after > 0 && formatDuration(after),
    type,
    data.workload,
    data.node ?? (data.from && `${data.from}>${data.to}`),
  ];
  return words.filter(Boolean).join(' ') + (data.reason === 'missing' ? '' : ` (${data.reason})`);
}

/** `check` may look at the end state, and at `notices(type)`. */
export function story(title, events, commands, { check, rejects = 0, ...executor } = {}) {
  test(title, () => {
    const played = play(events, executor);
    const rejections = played.ledger.flatMap(({ entry }) => (entry.kind === 'rejection' ? [entry.message] : []));
    expect(rejections).toHaveLength(rejects);
    expect(played.commands.map(line)).toEqual(commands);
    const notices = (type) => played.steps.filter((step) => step.type === `workload.${type}`).map(({ data }) => data);
    check?.({ ...played, notices, rejections });
  });
}
