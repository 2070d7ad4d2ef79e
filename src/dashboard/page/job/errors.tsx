import type { VNode } from 'preact';
import { listCodes } from '../../../job/error-codes.js';
import type { StoredError } from '../../../job/stored-error.js';
import { Card } from '../parts/frame.js';
import type { Job } from './job-page.js';

/** The latest first, and open. */
export function Errors({ job }: { job: Job }): VNode | null {
  const errors = job.attempts
    .flatMap(({ number, error }) => (error ? [{ label: `#${number}`, error }] : []))
    .reverse();
  if (job.error && job.error.message !== errors[0]?.error.message)
    errors.unshift({ label: 'Last', error: job.error });
  if (errors.length === 0) return null;
  return (
    <Card title="Errors">
      {errors.map(({ label, error }, index) => (
        <details key={label} class="thrown" open={index === 0}>
          <summary>
            <strong>{label}</strong> <span class="mono error">{headline(error)}</span>
          </summary>
          <pre tabIndex={0}>{inFull(error)}</pre>
        </details>
      ))}
    </Card>
  );
}

function headline(error: StoredError): string {
  const codes = listCodes(error);
  return `${error.name}: ${error.message}${codes.length > 0 ? ` (${codes.join(', ')})` : ''}`;
}

function inFull(error: StoredError): string {
  return (error.stack ?? headline(error)) + (error.cause ? `\n\nCaused by ${inFull(error.cause)}` : '');
}
