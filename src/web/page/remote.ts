// Reads the API. The token is kept for this tab only, and never put in a URL.
import { useEffect, useRef, useState } from 'preact/hooks';
import { queryOf } from './address.tsx';

const TOKEN = 'allot-token';
const RETRY_MS = 2000;

export interface Failure {
  /** 0 if the server did not answer. */
  status: number;
  message: string;
}

export type Remote<T> = { value?: T; failure?: Failure };

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const keepToken = (token: string) => sessionStorage.setItem(TOKEN, token);

export const clusterUrl = (cluster: string, path: string, query: Parameters<typeof queryOf>[0]) =>
  `v1/clusters/${encodeURIComponent(cluster)}/${path}${queryOf(query)}`;

const isPassing = ({ failure }: Remote<unknown>) => failure && (failure.status === 0 || failure.status >= 500);

async function get<T>(url: string): Promise<Remote<T>> {
  const token = sessionStorage.getItem(TOKEN);
  try {
    const response = await fetch(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });
    const body = await response.json();
    return response.ok ? { value: body } : { failure: { status: response.status, message: String(body.detail) } };
  } catch {
    return { failure: { status: 0, message: 'the server does not answer' } };
  }
}

/**
 * What the URL answers, asked again whenever `version` changes. One request runs at a time and only the newest wish
 * follows it, so a drag along the timeline costs no more than the server can give. The last answer stays meanwhile.
 */
export function useRemote<T>(url: string | undefined, version?: unknown): Remote<T> {
  const [remote, setRemote] = useState<Remote<T>>({});
  const [attempt, setAttempt] = useState(0);
  const queue = useRef<{ next?: string; isBusy: boolean }>({ isBusy: false }).current;

  async function work() {
    queue.isBusy = true;
    for (let wanted = queue.next; wanted !== undefined; wanted = queue.next) {
      queue.next = undefined;
      const answer = await get<T>(wanted);
      setRemote(({ value }) => (isPassing(answer) ? { value, ...answer } : answer));
    }
    queue.isBusy = false;
  }

  useEffect(() => {
    queue.next = url;
    if (!queue.isBusy) void work();
  }, [url, version, attempt]);
  useEffect(() => {
    const timer = isPassing(remote) ? setTimeout(() => setAttempt(attempt + 1), RETRY_MS) : undefined;
    return () => clearTimeout(timer);
  }, [remote]);
  return url === undefined ? {} : remote;
}

/** Counts up while the tab can be seen. */
export function usePulse(everyMs: number): number {
  const [pulse, setPulse] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setPulse((count) => count + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return pulse;
}
