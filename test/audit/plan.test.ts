import { expect, test } from 'vitest';
import { planOf } from '../../src/audit/plan.ts';
import { Worker } from '../../src/worker/worker.ts';
import { deploy, node, play, stamped } from '../support/play.ts';

function plan(replicas, most) {
  const worker = new Worker();
  worker.adopt(play([node('n1')]).cluster);
  const [event] = stamped([deploy('web', { replicas })]);
  return planOf(worker, [{ ...event, id: 'planned' }], 0, most);
}

test('a plan is refused once it has more commands than the limit', () => {
  expect(plan(5, 5).steps).toHaveLength(5);
  expect(() => plan(6, 5)).toThrow('this plan has more than 5 commands');
});
