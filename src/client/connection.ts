// Requests to a running `allot serve`, and what goes wrong with them.

export const DEFAULT_PORT = 7411;

export interface ConnectionOptions {
  /** By default `http://127.0.0.1:7411`. */
  url?: string;
  token?: string;
}

export type Query = Record<string, string | number | boolean | undefined>;

export interface Call {
  query?: Query;
  /** Sent as JSON, with POST. */
  body?: unknown;
  contentType?: string;
  signal?: AbortSignal;
}

/** The server refused a request, or could not be reached, in which case there is no `status`. */
export class AllotError extends Error {
  readonly status: number | undefined;

  constructor(message: string, status?: number, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
  }

  /** No connection was made, so the request had no effect. */
  get isUnsent(): boolean {
    const code = this.cause instanceof Error && 'code' in this.cause ? this.cause.code : undefined;
    return code === 'ECONNREFUSED' || code === 'ENOTFOUND';
  }

  /** The same request may succeed later. */
  get isPassing(): boolean {
    return this.status === undefined || [408, 429, 502, 503, 504].includes(this.status);
  }
}

async function refusalIn(response: Response): Promise<AllotError> {
  const body: unknown = await response.json().catch(() => undefined);
  const detail = typeof body === 'object' && body !== null && 'detail' in body ? String(body.detail) : undefined;
  return new AllotError(detail ?? `the server answered ${response.status} ${response.statusText}`, response.status);
}

export class Connection {
  readonly url: URL;
  readonly #headers: Record<string, string> = {};

  // No message quotes the address or the token: a misplaced secret must not reach a log.
  constructor({ url = `http://127.0.0.1:${DEFAULT_PORT}`, token }: ConnectionOptions = {}) {
    if (!/^https?:\/\/[^@]*$/.test(url) || !URL.canParse(url)) {
      throw new AllotError("the server's address must look like http://host:port, with no user or password", 400);
    }
    if (token && !/^[!-~]+$/.test(token)) throw new AllotError('the token must be ASCII, with no spaces', 400);
    this.url = new URL(url.endsWith('/') ? url : `${url}/`);
    if (token) this.#headers.authorization = `Bearer ${token}`;
  }

  /** A successful response, with its body still unread. `path` is relative, as in `v1/clusters`. */
  async fetch(path: string, { query = {}, body, contentType = 'application/json', signal }: Call = {}) {
    const url = new URL(path, this.url);
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, `${value}`);
    const request: RequestInit =
      body === undefined
        ? { headers: this.#headers }
        : { method: 'POST', headers: { ...this.#headers, 'content-type': contentType }, body: JSON.stringify(body) };
    const response = await fetch(url, { ...request, signal, redirect: 'manual' }).catch(this.#lost(signal));
    if (!response.ok) throw await refusalIn(response);
    return response;
  }

  async json<T>(path: string, call: Call = {}): Promise<T> {
    const response = await this.fetch(path, call);
    const text = await response.text().catch(this.#lost(call.signal));
    if (response.headers.get('content-type')?.includes('json')) return JSON.parse(text);
    throw new AllotError(`what answers at ${this.url.origin} is not allot`, response.status);
  }

  #lost(signal: AbortSignal | undefined) {
    return (error: Error): never => {
      signal?.throwIfAborted();
      const cause = error.cause instanceof Error ? error.cause : error;
      const why = 'code' in cause ? cause.code : cause.message;
      const hint = why === 'ECONNREFUSED' ? '; start `allot serve`, or set ALLOT_URL' : '';
      throw new AllotError(`no answer from ${this.url.origin} (${why})${hint}`, undefined, { cause });
    };
  }
}

export const clusterPath = (cluster: string, rest: string) => `v1/clusters/${encodeURIComponent(cluster)}/${rest}`;
