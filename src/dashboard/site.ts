import type { QueueCore } from '../queue/core.js';
import type { Queue } from '../queue/queue.js';
import type { Previews } from './previews.js';
import type { Readings } from './readings.js';

/** What one request works with. */
export interface Site {
  queue: Queue;
  core: QueueCore;
  /** Shared by all who look. */
  readings: Readings;
  previews: Previews;
  readOnly: boolean;
  /** The result that a person gives for an effect. It comes in a header, because URLs are logged. */
  resultJson: string | undefined;
}
