import { type Check, callback, checkOptions, flag, invalid, listOf, required } from '../job/checks.js';
import { coreOrRefusal, type QueueCore } from '../queue/core.js';
import type { Queue } from '../queue/queue.js';

/** `true` lets the request read and change, and `false` refuses it. A Response, such as a redirect, is sent as it is. */
export type Access = boolean | 'read-only' | Response;

export interface DashboardOptions<Incoming> {
  /** Asked for every request. There is no default. */
  authorize: (request: Incoming) => Access | Promise<Access>;
  /** Where people open the dashboard, as in `'https://admin.example.com'`. Loopback needs no entry. */
  origins?: readonly string[] | undefined;
  /** Nobody can change anything, whatever `authorize` says. */
  readOnly?: boolean | undefined;
}

export interface Settings<Incoming> {
  queue: Queue;
  core: QueueCore;
  authorize: DashboardOptions<Incoming>['authorize'];
  origins: URL[];
  readOnly: boolean;
}

export const origin: Check<URL> = (value, subject) => {
  const url = typeof value === 'string' ? URL.parse(value) : null;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` && !url.host.includes('*'))
    return url;
  throw invalid(subject, value, "which is not an origin. Write 'https://admin.example.com', with no path.");
};

export function settingsOf<Incoming>(
  subject: string,
  queue: Queue,
  options: DashboardOptions<Incoming> | undefined,
): Settings<Incoming> {
  const core = coreOrRefusal(queue, subject);
  const checks = {
    authorize: callback<Settings<Incoming>['authorize']>(),
    origins: listOf(origin),
    readOnly: flag,
  };
  const { authorize, origins = [], readOnly = false } = checkOptions(subject, options ?? {}, checks);
  const example = '{ authorize: (request) => isAdmin(request) }: the dashboard is never open by default';
  return { queue, core, authorize: required(authorize, `${subject}: authorize`, example), origins, readOnly };
}
