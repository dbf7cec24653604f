import { describe, expect, test } from 'vitest';
import { deploy, later, node, nodes, on, play } from '../support/play.ts';
import { about, store, story } from './story.ts';

const labelled = (name, labels) => node(name, { labels });

describe('rules', () => {
  const racks = [
    labelled('x1', { rack: 'x', age: 1 }),
    labelled('x2', { rack: 'x', age: 7 }),
    labelled('y1', { rack: 'y' }),
  ];
  test.each([
    [{ match: { age: { gte: 2 } } }, ['x2', 'x2', 'x2']],
    [{ match: [{ node: 'x1' }, { age: { exists: false } }] }, ['x1', 'y1', 'y1']],
    [{ avoid: { rack: ['x', 'z'] } }, ['y1', 'y1', 'y1']],
    [{ with: 'db' }, ['x1', 'x1', 'x1']],
    [{ with: { kind: 'store' }, per: 'rack' }, ['x1', 'x2', 'x2']],
    [{ apart: 'db' }, ['x2', 'x2', 'y1']],
    [{ apart: 'db', per: 'rack' }, ['y1', 'y1', 'y1']],
    [{ limit: 1, per: 'rack' }, ['x2', 'y1']],
    [{ spread: 'rack' }, ['x1', 'x2', 'y1']],
    [{ together: 'rack' }, ['x1', 'x2', 'x2']],
  ])('%j puts three replicas on %j', (rule, expected) => {
    const { commands } = play([
      racks,
      deploy('db', { labels: { kind: 'store' } }),
      on('db', 'x1'),
      deploy('web', { replicas: 3, require: [rule] }),
    ]);
    expect(commands.map(({ data }) => data.node).sort()).toEqual(expected);
  });

  story(
    'a workload avoids the nodes to which its follower could not come',
    [
      node('n1'),
      labelled('n2', { gpu: 1 }),
      deploy('cache'),
      deploy('model', { require: [{ with: 'cache' }, { match: { gpu: 1 } }] }),
    ],
    ['start cache n2', 'start model n2'],
  );

  story(
    'the first of replicas that must be together picks a domain for all',
    [
      labelled('a1', { rack: 'a' }),
      nodes('b', 2, { labels: { rack: 'b' } }),
      store('db', { replicas: 2, require: [{ together: 'rack' }] }),
    ],
    ['start db b1', 'start db b2'],
  );

  story(
    'only as many leave as a new limit takes, the highest index first',
    [racks, deploy('web', { replicas: 2, spread: [], require: [{ limit: 1, per: 'rack' }] }), on('web', 'x1', 'x2')],
    ['move web x2>y1 (breaks-rule)'],
  );

  story(
    'a required spread is mended when a domain appears',
    [
      racks.slice(0, 2),
      deploy('web', { replicas: 2, spread: [], require: [{ spread: 'rack' }] }),
      on('web', 'x1', 'x2'),
      later('1m'),
      racks[2],
    ],
    ['1m move web x2>y1 (breaks-rule)'],
  );

  story(
    'an evicted replica is stopped if it has nowhere to go',
    [node('n1'), deploy('web', { require: [{ match: { os: 'bsd' }, evict: true }] }), on('web', 'n1')],
    ['stop web n1 (breaks-rule)'],
  );

  story(
    'a score moves a replica only above its stickiness, and only to a settled node',
    [
      node('n1'),
      labelled('n2', { fast: 1 }),
      [4, 5].map((stickiness) => [
        deploy(`w${stickiness}`, { stickiness, scores: [{ match: { fast: 1 }, weight: 5 }] }),
        on(`w${stickiness}`, 'n1'),
      ]),
    ],
    ['5m move w4 n1>n2 (score)'],
  );

  story(
    '"all" follows the nodes',
    [
      node('n1'),
      deploy('agent', { replicas: 'all' }),
      later('1m'),
      node('n2'),
      about('drain.requested', 'n1'),
      later('1m'),
      about('node.failed', 'n2'),
    ],
    ['start agent n1', '1m stop agent n1 (drain)', '1m start agent n2'],
  );
});
