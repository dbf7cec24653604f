// One PostgreSQL server. Its directory holds its data, its log and its socket; it listens on no port.
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** PGHOST, PGDATA and the like could point these programs at some other server. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('PG')));

const literal = (text) => `'${text.replace(/[\\']/g, '\\$&')}'`;

export class Server {
  constructor(directory) {
    this.directory = directory;
    this.data = join(directory, 'data');
  }

  #run(program, ...args) {
    return execFileSync(program, args, { cwd: '/', env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] }).trim();
  }

  /** Undefined while the server does not answer. */
  ask(query) {
    try {
      return this.#run('psql', '-XAt', '-h', this.directory, '-U', 'postgres', '-c', query);
    } catch (error) {
      if (error.status === 2) return undefined;
      throw error;
    }
  }

  get role() {
    return { t: 'standby', f: 'primary' }[this.ask('SELECT pg_is_in_recovery()')];
  }

  get hasData() {
    return existsSync(this.data);
  }

  /** Whether it was the primary when it last ran. PostgreSQL deletes this file on promotion. */
  get wasPrimary() {
    return this.hasData && !existsSync(join(this.data, 'standby.signal'));
  }

  /** Makes the data anew, empty or as a copy. What it had is kept until the new is whole. */
  fill(source, primaryAddress) {
    const fresh = `${this.data}.new`;
    rmSync(fresh, { recursive: true, force: true });
    mkdirSync(this.directory, { recursive: true });
    if (source) this.#run('pg_basebackup', '-D', fresh, '-h', source.directory, '-U', 'postgres', '--checkpoint=fast');
    else this.#run('initdb', '-D', fresh, '-U', 'postgres', '-E', 'UTF8', '--no-locale', '--auth=trust');
    const settings = {
      listen_addresses: '',
      unix_socket_directories: this.directory,
      // During a hand-over the address still leads to the former primary, which a standby must not follow.
      primary_conninfo: `host=${literal(primaryAddress)} user=postgres target_session_attrs=primary`,
      // A commit returns only once a standby has it, so a failover loses none.
      synchronous_standby_names: '*',
      wal_retrieve_retry_interval: '200ms',
      wal_keep_size: '64MB',
    };
    const lines = Object.entries(settings).map(([name, value]) => `${name} = ${literal(value)}\n`);
    appendFileSync(join(fresh, 'postgresql.auto.conf'), lines.join(''));
    writeFileSync(join(fresh, 'standby.signal'), '');
    this.deleteData();
    renameSync(fresh, this.data);
  }

  /** It never starts as a primary: only `promote` makes one. */
  startAsStandby() {
    writeFileSync(join(this.data, 'standby.signal'), '');
    this.#run('pg_ctl', 'start', '-D', this.data, '-l', join(this.directory, 'log'));
  }

  promote() {
    this.#run('pg_ctl', 'promote', '-D', this.data);
  }

  get #isRunning() {
    try {
      return this.hasData && Boolean(this.#run('pg_ctl', 'status', '-D', this.data));
    } catch (error) {
      if (error.status === 3) return false;
      throw error;
    }
  }

  /** `fast` first sends the standbys all that was written. `immediate` is like pulling the plug. */
  stop(mode) {
    try {
      this.#run('pg_ctl', 'stop', '-D', this.data, '-m', mode);
    } catch (error) {
      // pg_ctl also fails for a server that was stopped or killed before.
      if (this.#isRunning) throw error;
    }
  }

  deleteData() {
    rmSync(this.data, { recursive: true, force: true });
  }
}
