/**
 * `{ ...base, ...fields }`, for what is done to every job. On Node 20 a spread that goes on to add a field gives
 * each object a hidden class of its own, which slows every later read and lives until a full collection.
 */
export function withFields<Base extends object>(base: Base, fields: Partial<NoInfer<Base>>): Base {
  return Object.assign({}, base, fields);
}
