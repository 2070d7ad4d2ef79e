import { isUnavailable } from '../../errors.js';
import { ensureFormat } from '../migration.js';
import { ServerClock } from '../server-clock.js';
import { failureOf } from './failures.js';
import { Link } from './link.js';
import { migratable } from './migration.js';
import { refuseUnfitServer } from './server-info.js';
import type { Address, Target } from './target.js';

type ClusterNode = [host: string | null, port: number, id: string];
type SlotRange = [first: number, last: number, primary: ClusterNode, ...replicas: ClusterNode[]];

/**
 * Finds the one server that holds the namespace, and checks that it is fit. A Cluster gets a plain link to that
 * node too: the client's Cluster class sends a request again when its reply is lost, and cannot say if it was sent.
 */
export class Primary {
  readonly clock = new ServerClock();
  readonly #target: Target;
  /** The nodes that last held the namespace. They know who took over, even if every seed is down. */
  #shard: Address[] = [];

  constructor(target: Target) {
    this.#target = target;
  }

  /** Asks at every known address at once, so that a dead node costs no time. */
  async connect(): Promise<Link> {
    const known = new Map([...this.#target.seeds, ...this.#shard].map((each) => [textOf(each), each]));
    const attempts = Array.from(known.values(), (address) => this.#connectThrough(address));
    try {
      const link = await Promise.any(attempts);
      for (const attempt of attempts) {
        attempt.then(
          (other) => other !== link && other.close(),
          () => {},
        );
      }
      return link;
    } catch (error) {
      const failures = (error as AggregateError).errors.map((each) => failureOf(this.#target, each, false));
      throw failures.find((failure) => !isUnavailable(failure)) ?? failures[0];
    }
  }

  async #connectThrough(address: Address): Promise<Link> {
    let link = await Link.open(this.#target, address);
    try {
      let info = await link.info();
      const owner = info.cluster_enabled === '1' ? await this.#otherOwner(link, address) : undefined;
      if (owner) {
        link.close();
        link = await Link.open(this.#target, owner);
        info = await link.info();
      }
      refuseUnfitServer(this.#target.name, info);
      // At each connection, because a failover can bring back a namespace as it was before its upgrade.
      await ensureFormat(migratable(this.#target, link, this.clock), this.#target);
      return link;
    } catch (error) {
      link.close();
      throw error;
    }
  }

  /** The node that serves the namespace's slot, unless that is the one asked, or none does. */
  async #otherOwner(link: Link, asked: Address): Promise<Address | undefined> {
    const [ownId, slot, ranges] = await link.request((client) =>
      Promise.all([
        client.cluster('MYID'),
        client.cluster('KEYSLOT', this.#target.prefix),
        client.cluster('SLOTS'),
      ]),
    );
    const range = (ranges as unknown as SlotRange[]).find(([first, last]) => first <= slot && slot <= last);
    if (!range) return undefined;
    const [, , ...nodes] = range;
    this.#shard = nodes.map(([host, port]) => this.#throughNat({ host: host || asked.host, port }));
    return nodes[0][2] === ownId ? undefined : this.#shard[0];
  }

  #throughNat(address: Address): Address {
    const natMap = this.#target.options.natMap as Record<string, Address> | null | undefined;
    return natMap?.[textOf(address)] ?? address;
  }
}

function textOf({ host, port }: Address): string {
  return `${host}:${port}`;
}
