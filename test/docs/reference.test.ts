// The manual's tables, held against the schemas and lists that they describe.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { GROUNDS } from '../../src/allocator/needs/reasons.ts';
import { LIFE_CYCLE } from '../../src/cluster/replica.ts';
import { COMMANDS, NOTICES, rejectionReason } from '../../src/contract/commands.ts';
import { readEvent } from '../../src/contract/envelope.ts';
import { EVENTS } from '../../src/contract/events.ts';
import { DEFAULT_POLICY } from '../../src/contract/policy.ts';
import { workloadSpec } from '../../src/contract/workload.ts';

const [contract, placement] = ['contract', 'placement'].map((page) => readFileSync(`docs/${page}.md`, 'utf8'));

const codeIn = (cell) => [...cell.matchAll(/`([^`]+)`/g)].map(([, code]) => code);

/** The rows of the tables whose first column has this heading. A cell is the list of the code in it. */
function rowsUnder(heading, page = contract) {
  const tables = page.match(/(^\|.*\n)+/gm).map((table) => table.match(/.+/g).map((row) => row.split('|').slice(1)));
  return tables
    .filter(([[first]]) => first.trim() === heading)
    .flatMap((rows) => rows.slice(2).map((row) => row.map(codeIn)));
}

const secondColumn = (heading) => Object.fromEntries(rowsUnder(heading).map(([[name], second]) => [name, second]));
const namesUnder = (heading, page) => rowsUnder(heading, page).map(([[name]]) => name);
const blockOf = (language, page) => new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms').exec(page)[1];
const jsonSchema = (schema) => z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });

function fieldsOf(schema) {
  const { properties, required = [] } = jsonSchema(schema);
  return Object.keys(properties).map((field) => (required.includes(field) ? field : `${field}?`));
}

function expectFields(heading, messages, omitted) {
  const listed = Object.entries(secondColumn(heading)).map(([type, fields]) => [type, fields.sort()]);
  const real = messages.map(({ type, data }) => [
    type,
    fieldsOf(data)
      .filter((field) => !omitted?.(type, field))
      .sort(),
  ]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(real));
}

test('every event, command and notice is listed with its fields', () => {
  expectFields('type', EVENTS, (type) => type === 'deploy.requested' || type === 'policy.changed');
  const common = (type) =>
    type === 'provision' ? ['reason'] : ['reason', 'workload', 'replica', 'index', 'revision?', 'payload?'];
  expectFields('command', COMMANDS, (type, field) => common(type).includes(field));
  expectFields('notice', NOTICES);
});

test('every workload field and policy setting is listed with its default', () => {
  expect(namesUnder('field')).toEqual(Object.keys(jsonSchema(workloadSpec).properties));
  const defaults = (heading) =>
    Object.fromEntries(rowsUnder(heading).flatMap(([[name], shown]) => shown.map((json) => [name, JSON.parse(json)])));
  const { workload, owner, maxPerNode, maxDisrupted, ...plain } = workloadSpec.parse({ workload: 'w' });
  expect(defaults('field')).toEqual(plain);
  expect(defaults('setting')).toEqual(DEFAULT_POLICY);
});

test('every key of a rule is listed, and each example is valid', () => {
  const { require, scores } = jsonSchema(workloadSpec).properties;
  const rules = rowsUnder('rule');
  const listed = [...rules.flatMap(([kind, options]) => [...kind, ...options]), ...namesUnder('addition')];
  expect(new Set(listed)).toEqual(new Set(Object.keys({ ...require.items.properties, ...scores.items.properties })));
  const envelope = JSON.parse(blockOf('json', contract));
  const deploys = [
    { workload: 'w', require: rules.map(([, , [example]]) => parse(example)) },
    parse(blockOf('yaml', contract)).data,
    parse(blockOf('yaml', placement)),
  ];
  for (const event of [envelope, ...deploys.map((data) => ({ ...envelope, type: 'deploy.requested', data }))]) {
    expect(readEvent(event)).toMatchObject({ ok: true });
  }
});

test('every reason is listed, and those for leaving in their order', () => {
  const reasons = rowsUnder('occasion').flatMap(([, some]) => some);
  expect(reasons.sort()).toEqual(COMMANDS[0].data.shape.reason.options.toSorted());
  expect(namesUnder('hindrance')).toEqual(NOTICES[1].data.shape.reason.options);
  expect(namesUnder('rejection')).toEqual(rejectionReason.options);
  expect(namesUnder('reason', placement)).toEqual([...new Set(GROUNDS.map(({ reason }) => reason))]);
});

test.each(Object.entries(LIFE_CYCLE))('the diagram draws %s', (type, { issued, succeeded }) => {
  const diagram = blockOf('mermaid', placement);
  const [passing, reached = '[*]'] = [issued, succeeded].map(({ state, role }) => state ?? role);
  expect(diagram).toMatch(new RegExp(`--> ${passing}: .*\\b${type}\\b`));
  expect(diagram).toContain(`${passing} --> ${reached}: succeeded`);
});
