// A throw-away PostgreSQL server on loopback, from the programs installed on this machine.
import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { daemon, freePorts, Missing } from './daemon.mjs';

const DEBIAN = '/usr/lib/postgresql';

export function programDirectory() {
  // Debian keeps the server's programs off the PATH.
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const places = [...(process.env.PATH ?? '').split(delimiter), ...versions.map((v) => join(DEBIAN, v, 'bin'))];
  const found = places.find((place) => existsSync(join(place, 'initdb')) && existsSync(join(place, 'postgres')));
  if (found) return dirname(realpathSync(join(found, 'initdb')));
  throw new Missing('PostgreSQL is not installed (apt-get install postgresql; brew install postgresql).');
}

/** PostgreSQL refuses to run as root. */
function account() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** With `tls`, a certificate and its key in PEM, the server also speaks TLS. */
export async function startPostgres({ tls } = {}) {
  const programs = programDirectory();
  const directory = mkdtempSync(join(tmpdir(), 'allot-postgres-'));
  const options = { ...account(), cwd: directory, env: { ...process.env, LC_ALL: 'C' } };
  const handOver = (path) => options.uid !== undefined && chownSync(path, options.uid, options.gid);
  const privateFile = (name, text) => {
    writeFileSync(join(directory, name), text, { mode: 0o600 });
    handOver(join(directory, name));
    return join(directory, name);
  };
  handOver(directory);

  const password = randomBytes(12).toString('hex');
  const [port] = await freePorts(1);
  const settings = ['listen_addresses=127.0.0.1', `port=${port}`, 'unix_socket_directories=', 'max_connections=200'];
  if (tls) {
    const [cert, key] = [privateFile('cert.pem', tls.cert), privateFile('key.pem', tls.key)];
    settings.push('ssl=on', `ssl_cert_file=${cert}`, `ssl_key_file=${key}`);
  }
  const server = daemon({
    command: join(programs, 'postgres'),
    args: ['-D', 'data', ...settings.flatMap((setting) => ['-c', setting])],
    options,
    logFile: join(directory, 'server.log'),
    ready: 'ready to accept connections',
    stopSignal: 'SIGQUIT',
  });
  const stop = async () => {
    await server.stop();
    rmSync(directory, { recursive: true, force: true });
  };
  try {
    const login = ['-U', 'allot', '-A', 'scram-sha-256', `--pwfile=${privateFile('password', password)}`];
    await promisify(execFile)(join(programs, 'initdb'), ['-D', 'data', '-E', 'UTF8', '--no-sync', ...login], options);
    await server.start();
  } catch (error) {
    await stop();
    throw error;
  }
  return { url: `postgres://allot:${password}@127.0.0.1:${port}/postgres`, programs, server, stop };
}
