// Who may ask what. Without tokens the server trusts whoever is on this machine, but not a page in their browser.
import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIPv4 } from 'node:net';
import { SetupError } from '../ledger/ledger.ts';
import { Refusal } from './refusal.ts';

export const SCOPES = ['read', 'publish', 'execute', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

const SHORTEST_SECRET = 16;

export interface Caller {
  /** The name of its token, for the ledger. */
  actor?: string;
  scopes: readonly Scope[];
}

/** By the digest of the secret, so that the time a look-up takes tells nothing about one. */
export type Tokens = Map<string, Caller>;

const digest = (secret: string) => hash('sha256', secret);

/** Reads `actor:scope+scope:secret`, with commas or line ends between. No message quotes any of it. */
export function parseTokens(text: string): Tokens {
  const tokens: Tokens = new Map();
  const items = text.replace(/^\s*#.*$/gm, '').split(/[,\n]/);
  for (const item of items.map((one) => one.trim()).filter(Boolean)) {
    const fault = (cause: string) => new SetupError(`token ${tokens.size + 1} ${cause}`);
    const [, actor, listed, secret] = /^([\w.@/-]{1,100}):([a-z+]+):([!-~]+)$/.exec(item) ?? [];
    if (!actor || !listed || !secret) throw fault('must look like actor:read+publish:secret, with no spaces');
    const named = new Set(listed.split('+'));
    const scopes = SCOPES.filter((scope) => named.has(scope));
    if (scopes.length < named.size) throw fault(`has an unknown scope; there are ${SCOPES.join(', ')}`);
    if (secret.length < SHORTEST_SECRET) throw fault(`needs a secret of at least ${SHORTEST_SECRET} characters`);
    if (tokens.has(digest(secret))) throw fault('has the same secret as an earlier one');
    tokens.set(digest(secret), { actor, scopes: scopes.includes('admin') ? SCOPES : scopes });
  }
  if (tokens.size === 0) throw new SetupError('tokens are set, but the list holds none');
  return tokens;
}

export const isLoopback = (host: string) =>
  ['localhost', '::1', '[::1]'].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith('127.'));

/** Another site reaches a loopback port under its own name, by changing its DNS, or under ours, by a plain request. */
function refuseOtherSites({ host = '', origin, ...headers }: IncomingHttpHeaders, isPublic: boolean) {
  if (!isLoopback(host.replace(/:\d+$/, ''))) {
    throw new Refusal(403, 'without tokens, allot answers only to the host names localhost, 127.0.0.1 and [::1]');
  }
  const site = headers['sec-fetch-site'] ?? 'none';
  const isForeign =
    (origin !== undefined && origin !== `http://${host}`) || !(site === 'none' || site === 'same-origin');
  if (isForeign && !isPublic) throw new Refusal(403, "another site's page may not use this API");
}

export function identify(headers: IncomingHttpHeaders, tokens: Tokens | undefined, isPublic: boolean): Caller {
  if (!tokens) {
    refuseOtherSites(headers, isPublic);
    return { scopes: SCOPES };
  }
  // A browser never adds this header by itself, so no other site can borrow it.
  const [, secret] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '') ?? [];
  const caller = secret && tokens.get(digest(secret));
  if (caller) return caller;
  if (isPublic) return { scopes: [] };
  throw new Refusal(
    401,
    secret ? 'the token is not known' : 'a token is needed: set ALLOT_TOKEN, or send "Authorization: Bearer TOKEN"',
  );
}

export function requireScope({ actor, scopes }: Caller, anyOf: Scope[], what: string) {
  if (anyOf.some((scope) => scopes.includes(scope))) return;
  throw new Refusal(
    403,
    `${what} needs the scope ${anyOf.join(' or ')}; the token of ${actor} has ${scopes.join('+')}`,
  );
}
