import { show, suggest } from '../job/checks.js';
import { ACTIONS, READS } from './api/index.js';
import { queryOf } from './api/query.js';
import { DOCUMENT, SAFE_HEADERS } from './document.js';
import type { Settings } from './options.js';
import { Previews } from './previews.js';
import { progressLines } from './progress.js';
import { Readings } from './readings.js';
import { Refusal, refusalFor } from './refusal.js';
import { refuseForeignHost, refuseForeignPage } from './same-site.js';
import type { Site } from './site.js';

// The dashboard is one URL. Without `api` in its query that is the page; with it, a GET reads and a POST acts.
// No request has a body, so the application's body parsers cannot be in the way.

export type Respond<Incoming> = (request: Request, incoming: Incoming) => Promise<Response>;

export function responder<Incoming>(settings: Settings<Incoming>): Respond<Incoming> {
  const { queue, core, origins } = settings;
  const readings = new Readings(core);
  const previews = new Previews(core);

  async function respond(request: Request, incoming: Incoming): Promise<Response> {
    const { searchParams } = new URL(request.url);
    const isPage = !searchParams.has('api');
    refuseForeignHost(request, origins);
    if (!isPage) refuseForeignPage(request, origins);

    const access: unknown = await settings.authorize(incoming);
    if (isResponse(access)) return access;
    if (access !== true && access !== 'read-only') throw new Refusal(403, denialOf(access));

    if (isPage) {
      requireMethod(request, 'GET');
      return answer(DOCUMENT, 'text/html');
    }
    const readOnly = settings.readOnly || access !== true;
    const result = request.headers.get('x-dogged-result');
    const resultJson = result === null ? undefined : Buffer.from(result, 'base64').toString();
    return call({ queue, core, readings, previews, readOnly, resultJson }, request, searchParams);
  }

  return (request, incoming) =>
    respond(request, incoming).catch((error: unknown) => {
      const { status, message } = refusalFor(core, error);
      return answer(message, 'text/plain', status);
    });
}

async function call(site: Site, request: Request, parameters: URLSearchParams): Promise<Response> {
  const { api = '', ...query } = queryOf(parameters);
  if (Object.hasOwn(READS, api)) {
    requireMethod(request, 'GET');
    const startedAt = performance.now();
    const data = await READS[api as keyof typeof READS](site, query);
    const tookMs = Math.round(performance.now() - startedAt);
    return answer(JSON.stringify({ data, now: site.core.now(), tookMs }), 'application/json');
  }
  if (!Object.hasOwn(ACTIONS, api)) {
    throw new Refusal(
      400,
      `There is no api ${show(api)}. ${suggest(api, Object.keys({ ...READS, ...ACTIONS }))}`,
    );
  }
  requireMethod(request, 'POST');
  // No form can set a header, and no other origin's script can without asking first.
  if (!request.headers.has('x-dogged')) throw new Refusal(403, 'A change needs the header "X-Dogged: 1".');
  if (site.readOnly) throw new Refusal(403, 'This dashboard is read-only.');

  const lines = await progressLines(site.core, request.signal, async (progress) => {
    try {
      return await ACTIONS[api as keyof typeof ACTIONS](site, query, progress);
    } finally {
      if (query.dryRun !== 'true') site.readings.expire();
    }
  });
  return answer(lines, 'application/x-ndjson');
}

function requireMethod({ method }: Request, wanted: 'GET' | 'POST'): void {
  if ((method === 'HEAD' ? 'GET' : method) !== wanted)
    throw new Refusal(405, `Use ${wanted}, not ${method}.`);
}

// By tag, because a server's adapter may have replaced the global class since the response was made.
function isResponse(value: unknown): value is Response {
  return Object.prototype.toString.call(value) === '[object Response]';
}

function denialOf(access: unknown): string {
  const hint = ` (authorize gave a value of type ${typeof access}, and only true or 'read-only' lets a request in)`;
  return `You may not use this dashboard${access ? hint : ''}.`;
}

function answer(body: string | ReadableStream, type: string, status = 200): Response {
  return new Response(body, {
    status,
    headers: { ...SAFE_HEADERS, 'content-type': `${type}; charset=utf-8` },
  });
}
