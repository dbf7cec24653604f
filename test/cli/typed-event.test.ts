import { expect, test } from 'vitest';
import { typedEvent } from '../../src/cli/typed-event.ts';

test.each([
  ['node.joined', 'node=7 zone=true index=7', { node: '7', zone: 'true', index: 7 }],
  [
    'node.joined',
    'node=[a] capacity.cpu=0.5 capacity.a.io/gpu=2',
    { node: '[a]', capacity: { cpu: 0.5, 'a.io/gpu': 2 } },
  ],
  ['node.joined', 'labels.ssd=true labels.rack=007 labels.n=7', { labels: { ssd: 'true', rack: '007', n: 7 } }],
  ['node.failed', 'node=a=b fenced=true', { node: 'a=b', fenced: true }],
  [
    'deploy.requested',
    'replicas=all revision=1.10 after=a,b spread=',
    { replicas: 'all', revision: '1.10', after: ['a', 'b'], spread: [] },
  ],
  [
    'deploy.requested',
    'replicas=3 revision="2" require=[{"with":"db"}]',
    { replicas: 3, revision: '2', require: [{ with: 'db' }] },
  ],
  [
    'deploy.requested',
    'payload.port=80 payload.tls=true stickiness=null',
    { payload: { port: 80, tls: true }, stickiness: null },
  ],
  [
    'policy.changed',
    'ceiling=0.90 settle=5m overcommit.cpu=1.50',
    { ceiling: 0.9, settle: '5m', overcommit: { cpu: 1.5 } },
  ],
])('%s %s', (type, line, data) => expect(typedEvent(type, line.split(' '))).toEqual({ type, data }));

test.each([
  ['node.fail', [], 'did you mean "node.failed"?'],
  ['node.failed', ['n1'], '"n1" is not field=value'],
  ['node.failed', ['node=a', 'node=b'], 'sets what is set already'],
  ['node.joined', ['capacity.cpu=1', 'capacity={}'], 'sets what is set already'],
  ['deploy.requested', ['require=[{match}]'], 'require: "[{match}]" is not JSON'],
])('%s %j is refused', (type, fields, message) => expect(() => typedEvent(type, fields)).toThrow(message));
