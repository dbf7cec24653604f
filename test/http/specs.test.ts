import asyncApiSchemas from '@asyncapi/specs';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { readEventFiles } from '../../src/cli/event-files.ts';
import { outgoing } from '../../src/contract/outgoing.ts';
import { specs } from '../../src/http/specs/specs.ts';
import { Simulation } from '../../src/simulator/simulation.ts';
import { QUICK_START } from '../support/examples.ts';

const options = { strict: false, validateFormats: false };
const spec = (name) =>
  JSON.parse(
    JSON.stringify(
      specs(() => [])
        .find((one) => one.name === name)
        .make(),
    ),
  );
const validator = (name) => new Ajv2020(options).compile(spec(name));

test('the AsyncAPI document is valid', () => {
  const validate = new Ajv({ ...options, meta: false, validateSchema: false }).compile(
    asyncApiSchemas.schemas['3.0.0'],
  );
  validate(spec('asyncapi'));
  expect(validate.errors).toBeNull();
});

test('what goes in and comes out fits the schemas, and a misspelt field does not', async () => {
  const events = await readEventFiles(QUICK_START);
  const sent = [...new Simulation({}).run(events)].flat().flatMap(outgoing);
  const [isEvent, isCommand, isNotice] = ['event', 'command', 'notice'].map(validator);
  expect(events.filter((event) => !isEvent(event))).toEqual([]);
  expect(sent.length).toBeGreaterThan(10);
  expect(sent.filter((one) => !('sequence' in one ? isCommand : isNotice)(JSON.parse(JSON.stringify(one))))).toEqual(
    [],
  );
  expect(isEvent({ ...events[0], data: { statefullGrace: '0s' } })).toBe(false);
  expect(validator('event-file')(events.map(({ type, data }) => ({ type, data })))).toBe(true);
});
