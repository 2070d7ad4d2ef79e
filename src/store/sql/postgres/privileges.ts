// PL/pgSQL that keeps Dogged's objects to their owner, and to the roles that someone has granted them by name.
// Default privileges are meant for the application's tables: on Supabase they reach anonymous visitors.

/** Each query gives an object's name as GRANT takes it, its owner and its access list. */
export function relationsWhere(condition: string): string {
  return `SELECT 'TABLE ' || oid::regclass, relowner, coalesce(relacl, acldefault('r', relowner))
      FROM pg_class WHERE ${condition}`;
}

export function routinesWhere(condition: string): string {
  return `SELECT 'ROUTINE ' || oid::regprocedure, proowner, coalesce(proacl, acldefault('f', proowner))
      FROM pg_proc WHERE ${condition}`;
}

/** Makes the schema if it is missing. CREATE SCHEMA IF NOT EXISTS asks for the privilege even if it is not. */
export function makeSchema(schema: string): string {
  const itself = `SELECT 'SCHEMA "${schema}"', nspowner, nspacl FROM pg_namespace WHERE nspname = '${schema}'`;
  return `IF to_regnamespace('"${schema}"') IS NULL THEN
  CREATE SCHEMA "${schema}";
  ${revokeDefaults(itself, [])};
END IF`;
}

/** Takes these objects from PUBLIC, and from each role that has default privileges in these schemas or in all. */
export function revokeDefaults(objects: string, schemas: readonly string[]): string {
  const reach = ['0', ...schemas].join(', ');
  return executeEach(`SELECT DISTINCT format('REVOKE ALL ON %s FROM %s CASCADE', name,
      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM (${objects}) AS objects (name, owner, list), aclexplode(list)
    WHERE grantee <> owner AND (grantee = 0 OR grantee IN (
      SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl WHERE defaclnamespace IN (${reach})
    ))`);
}

/** Whoever may use the table also gets what is needed to reach it: its schema, and these routines. */
export function grantReach(table: string, routines: readonly string[] = []): string {
  const execute = routines.length > 0 ? `; GRANT EXECUTE ON ROUTINE ${routines.join(', ')} TO %2$s` : '';
  return executeEach(`SELECT DISTINCT format('GRANT USAGE ON SCHEMA %1$s TO %2$s${execute}',
      relnamespace::regnamespace, grantee::regrole)
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
    WHERE oid = ${table} AND pg_get_userbyid(grantee) <> current_user`);
}

/** Runs each statement that the query gives. */
export function executeEach(query: string): string {
  return `DECLARE command text; BEGIN
  FOR command IN ${query}
  LOOP EXECUTE command; END LOOP;
END`;
}
