// What a resource's operations on one node say about it.
import type { Role } from '../../contract/rules.ts';
import type { Element } from './cib.ts';

export interface Outcome {
  /** Undefined: it is stopped. */
  role: Role | undefined;
  /** `failed`: it needs a restart. `stuck`: it would not stop, so nobody knows whether it runs. */
  health: 'well' | 'failed' | 'stuck';
  /** Where the agent said that it cannot run. */
  unable?: 'here' | 'anywhere';
  /** The node that it was last told to migrate to, with no stop since. */
  migratedTo?: string;
}

const OCF = {
  ok: 0,
  badArguments: 2,
  notInstalled: 5,
  notConfigured: 6,
  notRunning: 7,
  promoted: 8,
  failedPromoted: 9,
};
const DEGRADED = new Map([
  [190, OCF.ok],
  [191, OCF.promoted],
]);
const STATUS = { pending: -1, cancelled: 1 };
const STOPPED: Outcome = { role: undefined, health: 'well' };

function numberIn(operation: Element, attribute: string): number {
  const number = Number(operation.get(attribute) ?? 0);
  return Number.isInteger(number) ? number : operation.refuse(`${attribute} is not a whole number`);
}

function afterFailure(before: Outcome, action: string, code: number): Outcome {
  const isHard = code >= OCF.badArguments && code <= OCF.notInstalled;
  const unable = code === OCF.notConfigured ? 'anywhere' : isHard ? 'here' : undefined;
  if (action === 'probe' && (code === OCF.notInstalled || code === OCF.badArguments)) return { ...STOPPED, unable };
  const role = action === 'promote' || code === OCF.failedPromoted ? 'primary' : (before.role ?? 'standby');
  return { role, health: action === 'stop' ? 'stuck' : 'failed', unable };
}

function afterMonitor(before: Outcome, operation: Element, code: number): Outcome {
  const isProbe = Number(operation.get('interval') ?? 0) === 0;
  if (code === OCF.promoted) return { ...before, role: 'primary' };
  if (code === OCF.ok) return { ...before, role: before.role ?? 'standby' };
  // The third part of a transition key is the result that was expected.
  const expected = Number(operation.get('transition-key')?.split(':')[2] ?? OCF.ok);
  if (code === OCF.notRunning && (isProbe || expected === code)) return before.health === 'well' ? STOPPED : before;
  return afterFailure(before, isProbe ? 'probe' : 'monitor', code);
}

function after(before: Outcome, operation: Element): Outcome {
  const [action, status] = [operation.need('operation'), numberIn(operation, 'op-status')];
  if (action === 'notify' || status === STATUS.cancelled) return before;
  if (status === STATUS.pending) {
    if (action === 'promote') return { ...before, role: 'primary' };
    return action === 'start' ? { ...before, role: 'standby' } : before;
  }
  const given = numberIn(operation, 'rc-code');
  const code = DEGRADED.get(given) ?? given;
  if (action === 'monitor') return afterMonitor(before, operation, code);
  if (code !== OCF.ok) return afterFailure(before, action, code);
  switch (action) {
    case 'stop':
      return { ...STOPPED, unable: before.unable };
    case 'start':
    case 'demote':
    case 'migrate_from':
      return { role: 'standby', health: 'well' };
    case 'promote':
      return { role: 'primary', health: 'well' };
    case 'migrate_to':
      return { ...before, role: 'standby', migratedTo: operation.get('migrate_target') };
    default:
      return before;
  }
}

/** Operations are stored in no order. One that is pending has no call id yet, and comes last. */
export function outcomeOf(history: Element): Outcome {
  const turn = (operation: Element) => {
    const call = numberIn(operation, 'call-id');
    return call < 0 ? Number.MAX_SAFE_INTEGER : call;
  };
  return history
    .all('lrm_rsc_op')
    .sort((a, b) => turn(a) - turn(b))
    .reduce(after, STOPPED);
}
