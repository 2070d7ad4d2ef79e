import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { unprivileged } from './server-process.js';

/** Makes a self-signed certificate in a server's folder, for names such as `IP:127.0.0.1`. Gives the files. */
export function makeCertificate(folder: string, names: string) {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test';
  const output = `-addext subjectAltName=${names} -keyout key.pem -out cert.pem`;
  execFileSync('openssl', `${request} ${output}`.split(' '), {
    cwd: folder,
    stdio: 'pipe',
    ...unprivileged(),
  });
  return { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
}
