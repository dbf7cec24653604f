import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { AllotError, CommandFailed, execute } from '../../src/client/index.ts';

/** A server's open commands, and the answers that it was given. */
class FakeDesk {
  cluster = 'c';
  open = new Map();
  answers = [];
  #sequence = 0;

  issue(id, type = 'start', replica = id) {
    this.open.set(id, { id, type, sequence: String(++this.#sequence), data: { replica } });
  }

  async commands({ after = 0, id, waitSeconds }) {
    await sleep(waitSeconds ? 5 : 0);
    return [...this.open.values()].filter((one) => Number(one.sequence) > after && (!id || id.includes(one.id)));
  }

  async submit(events) {
    this.answers.push(...events);
    for (const { data } of events) this.open.delete(data.command);
    return events.map(() => ({ status: 'accepted' }));
  }

  get outcomes() {
    return this.answers.map(({ type, data }) => `${data.command} ${type.slice('command.'.length)}`).sort();
  }
}

function deskWith(...ids) {
  const desk = new FakeDesk();
  for (const id of ids) desk.issue(id);
  return desk;
}

const quick = { idleMs: 30, patienceMs: 10 };

test('commands run once each, as many at a time as allowed', async () => {
  const desk = deskWith(...'abcdefghij');
  const atOnce = [];
  let running = 0;
  async function carryOut() {
    atOnce.push(++running);
    await sleep(20);
    running--;
  }
  await execute(desk, carryOut, { ...quick, parallel: 3 });
  expect([atOnce.length, Math.max(...atOnce), desk.answers.length]).toEqual([10, 3, 10]);
});

test('a failure is answered, and an unknown outcome is run again and never guessed', async () => {
  const desk = deskWith('fails', 'crashes');
  let crashes = 2;
  async function carryOut({ id }) {
    if (id === 'fails') throw new CommandFailed(`no\0${'!'.repeat(9999)}`);
    if (crashes-- > 0) throw new Error('connection reset');
  }
  await execute(desk, carryOut, quick);
  expect(desk.outcomes).toEqual(['crashes succeeded', 'fails failed']);
  expect(desk.answers[0].data.error).toMatch(/^no\?!{997}$/);
});

test('a command that became void while it waited is not run', async () => {
  const desk = deskWith('a', 'b');
  await execute(desk, async () => void desk.open.delete('b'), { ...quick, parallel: 1 });
  expect(desk.outcomes).toEqual(['a succeeded']);
});

test("one that becomes void while it runs is ended before its replica's next begins", async () => {
  const desk = new FakeDesk();
  const story = [];
  desk.issue('1', 'retire', 'db-0');
  async function carryOut({ type }, signal) {
    story.push(type);
    if (type !== 'retire') return;
    desk.open.delete('1');
    desk.issue('2', 'unretire', 'db-0');
    await once(signal, 'abort');
    await sleep(30);
    story.push('ended');
  }
  await execute(desk, carryOut, quick);
  expect([story, desk.outcomes]).toEqual([['retire', 'ended', 'unretire'], ['2 succeeded']]);
});

test('a fence does not wait behind long copies', async () => {
  const desk = deskWith('copy');
  async function carryOut({ type }) {
    if (type === 'fence') return;
    desk.issue('fence', 'fence');
    await expect.poll(() => desk.outcomes).toEqual(['fence succeeded']);
  }
  await execute(desk, carryOut, { ...quick, parallel: 1 });
  expect(desk.answers).toHaveLength(2);
});

test('an answer is offered again, unchanged, until the server has it', async () => {
  const desk = deskWith('a');
  const offered = [];
  let runs = 0;
  desk.submit = async (events) => {
    if (offered.push(events) < 3) throw new AllotError('away', 503);
    return FakeDesk.prototype.submit.call(desk, events);
  };
  await execute(desk, async () => void runs++, quick);
  expect([runs, offered]).toEqual([1, [desk.answers, desk.answers, desk.answers]]);
});

test('a refusal ends it', async () => {
  const desk = deskWith('a');
  desk.submit = () => Promise.reject(new AllotError('no scope', 403));
  await expect(execute(desk, async () => {})).rejects.toThrow('no scope');
});

test('when stopped, it answers what finishes in time and leaves the rest open', async () => {
  const desk = deskWith('quick', 'slow', 'queued');
  const stop = new AbortController();
  async function carryOut({ id }, signal) {
    if (id === 'quick') return sleep(10);
    stop.abort();
    await once(signal, 'abort');
    throw new CommandFailed('terminated');
  }
  await execute(desk, carryOut, { signal: stop.signal, parallel: 2, graceMs: 300 });
  expect(desk.outcomes).toEqual(['quick succeeded']);
});

test('an executor with no slot is refused, rather than left to wait for ever', async () => {
  await expect(execute(deskWith('a'), async () => {}, { parallel: 0 })).rejects.toThrow('parallel must be at least 1');
});
