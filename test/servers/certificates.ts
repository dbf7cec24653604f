import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A new authority, and a certificate from it for 127.0.0.1, as files under a directory. */
export function certificates(parent) {
  const directory = mkdtempSync(join(parent, 'pki-'));
  const path = (name) => join(directory, name);
  const create = (name, ...args) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', path(`${name}.key`)];
    const request = ['req', '-x509', '-days', '2', '-subj', `/CN=${name}`, '-out', path(`${name}.pem`)];
    execFileSync('openssl', [...request, ...key, ...args], { stdio: 'pipe' });
  };
  create('ca');
  const extensions = ['-addext', 'subjectAltName=IP:127.0.0.1', '-addext', 'basicConstraints=CA:FALSE'];
  create('leaf', '-CA', path('ca.pem'), '-CAkey', path('ca.key'), ...extensions);
  const files = { ca: path('ca.pem'), cert: path('leaf.pem'), key: path('leaf.key') };
  return { files, cert: readFileSync(files.cert, 'utf8'), key: readFileSync(files.key, 'utf8') };
}
