import type { StoreDriver } from '../store.js';
import { RedisConnection } from './connection.js';
import { RedisStore } from './store.js';
import { targetOf } from './target.js';

export const redisDriver: StoreDriver = {
  open: async (settings) => new RedisStore(await RedisConnection.open(await targetOf(settings))),
};
