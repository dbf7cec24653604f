import { setImmediate as settle } from 'node:timers/promises';
import TinyQueue from 'tinyqueue';

/** Replaces the global timers and clock. Between two timers every promise settles, so a seed decides the whole run. */
export function virtualClock() {
  const real = { setTimeout, clearTimeout, setImmediate };
  const realNow = Date.now;
  const timers = new TinyQueue([], (a, b) => a.at - b.at || a.order - b.order);
  let now = Date.UTC(2030, 0, 1);
  let order = 0;

  function after(callback, delayMs = 0) {
    const timer = { at: now + Math.ceil(delayMs), order: order++, callback };
    timers.push(timer);
    return timer;
  }
  const cancel = (timer) => timer && Object.assign(timer, { callback: undefined });
  Object.assign(globalThis, {
    setTimeout: after,
    clearTimeout: cancel,
    setImmediate: (callback) => after(callback, 1),
  });
  Date.now = () => now;

  return {
    sleep: (delayMs) => new Promise((resolve) => after(resolve, delayMs)),
    /** As if the process had been paused: time passes, and no timer fires until the next `run`. */
    jump(durationMs) {
      now += durationMs;
    },
    async run(durationMs) {
      const until = now + durationMs;
      await settle();
      while (timers.length > 0 && timers.peek().at <= until) {
        const { at, callback } = timers.pop();
        if (!callback) continue;
        now = Math.max(now, at);
        callback();
        await settle();
      }
      now = until;
    },
    restore() {
      Object.assign(globalThis, real);
      Date.now = realNow;
    },
  };
}
