SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
CREATE FUNCTION public.dogged_apply(gate_writes text, moved bigint[], ended_alike text, fences text, all_running boolean, moves text, forgets text, new_bodies text, added_alike text, inserts text, new_labels text, wakes text) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  result text := 'applied';
  fields text[];
  found_count integer;
  found_fences text;
BEGIN
  BEGIN
    IF gate_writes IS NOT NULL THEN
      fields := string_to_array(gate_writes, E'\x1f');
      FOR i IN 0 .. cardinality(fields) - 1 BY 6 LOOP
        IF fields[i + 2] = '' THEN
          -- Only a row can be locked, so a gate that is to stay absent is made and removed.
          INSERT INTO "public"."dogged_gates" (gate, version, state, expires_at)
          VALUES (fields[i + 1], fields[i + 4], fields[i + 5], nullif(fields[i + 6], '')::bigint) ON CONFLICT DO NOTHING;
          IF FOUND AND fields[i + 3] <> 'set' THEN DELETE FROM "public"."dogged_gates" WHERE gate = fields[i + 1]; END IF;
        ELSIF fields[i + 3] = 'set' THEN
          UPDATE "public"."dogged_gates" SET version = fields[i + 4], state = fields[i + 5], expires_at = nullif(fields[i + 6], '')::bigint
          WHERE gate = fields[i + 1] AND version = fields[i + 2];
        ELSIF fields[i + 3] = 'remove' THEN
          DELETE FROM "public"."dogged_gates" WHERE gate = fields[i + 1] AND version = fields[i + 2];
        ELSE
          PERFORM FROM "public"."dogged_gates" WHERE gate = fields[i + 1] AND version = fields[i + 2] FOR SHARE;
        END IF;
        IF NOT FOUND THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_gate'; END IF;
      END LOOP;
    END IF;
    IF ended_alike IS NOT NULL THEN
      fields := string_to_array(ended_alike, E'\x1f');
      DELETE FROM "public"."dogged_running"
      WHERE seq = ANY (moved) AND holder = fields[1] AND revision = fields[2]::integer;
      GET DIAGNOSTICS found_count = ROW_COUNT;
      IF found_count < cardinality(moved) THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_job'; END IF;
      INSERT INTO "public"."dogged_ended" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT fields[i + 1]::bigint, fields[2]::integer + 1,
        fields[i + 2]::integer, fields[3], fields[4],
          fields[i + 4]::bigint, fields[i + 3]::bigint, fields[i + 4]::bigint, '', fields[i + 5]
      FROM generate_series(4, cardinality(fields) - 1, 5) AS i;
    ELSIF moved IS NOT NULL THEN
      IF all_running THEN
        WITH gone AS (DELETE FROM "public"."dogged_running" WHERE seq = ANY (moved) RETURNING seq, state, holder, revision)
        SELECT string_agg(concat_ws(' ', seq, state, holder, revision), ' ' ORDER BY seq)
        INTO found_fences FROM gone;
      ELSE
        WITH gone AS (DELETE FROM "public"."dogged_places" WHERE seq = ANY (moved) RETURNING seq, state, holder, revision)
        SELECT string_agg(concat_ws(' ', seq, state, holder, revision), ' ' ORDER BY seq)
        INTO found_fences FROM gone;
      END IF;
      IF found_fences IS DISTINCT FROM fences THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_job'; END IF;
      IF moves IS NOT NULL THEN
        fields := string_to_array(moves, E'\x1f');
        INSERT INTO "public"."dogged_places" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT fields[i + 1]::bigint, fields[i + 2]::integer, fields[i + 3]::integer, fields[i + 4], fields[i + 5],
          fields[i + 6]::bigint, fields[i + 7]::bigint, fields[i + 8]::bigint, fields[i + 9], fields[i + 10]
        FROM generate_series(0, cardinality(fields) - 1, 10) AS i;
      END IF;
      IF forgets IS NOT NULL THEN
        fields := string_to_array(forgets, E'\x1f');
        WITH gone (seq, revision, job_rank, job_at) AS (
          SELECT fields[i + 1]::bigint, fields[i + 2]::integer, fields[i + 3]::bigint, fields[i + 4]::bigint
          FROM generate_series(0, cardinality(fields) - 1, 4) AS i
        ), unlabelled AS (
          DELETE FROM "public"."dogged_labels" WHERE seq = ANY (ARRAY(SELECT seq FROM gone))
        ), emptied AS (
          UPDATE "public"."dogged_bodies" SET body = '' WHERE seq = ANY (ARRAY(SELECT seq FROM gone))
        )
        INSERT INTO "public"."dogged_forgotten" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT seq, revision, 0, 'forgotten', '',
          (SELECT remember_until FROM "public"."dogged_bodies" WHERE seq = gone.seq), job_rank, job_at, '', ''
        FROM gone;
      END IF;
      IF new_bodies IS NOT NULL THEN
        fields := string_to_array(new_bodies, E'\x1f');
        FOR i IN 0 .. cardinality(fields) - 1 BY 2 LOOP
          UPDATE "public"."dogged_bodies" SET body = fields[i + 2] WHERE seq = fields[i + 1]::bigint;
        END LOOP;
      END IF;
    END IF;
    IF added_alike IS NOT NULL THEN
      fields := string_to_array(added_alike, E'\x1f');
      WITH numbered AS (
        SELECT i, nextval('"public"."dogged_seq"') AS seq FROM generate_series(4, cardinality(fields) - 1, 2) AS i
      ), stored AS (
        INSERT INTO "public"."dogged_bodies" (seq, remember_until, id, body)
        SELECT seq, fields[4]::bigint, fields[i + 1], fields[i + 2] FROM numbered
      )
      INSERT INTO "public"."dogged_waiting" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT seq, 0, 0::integer, 'waiting', fields[1],
          fields[2]::bigint, fields[2]::bigint, fields[3]::bigint, '', ''
      FROM numbered;
    ELSIF inserts IS NOT NULL THEN
      fields := string_to_array(inserts, E'\x1f');
      WITH numbered AS (
        SELECT i, nextval('"public"."dogged_seq"') AS seq FROM generate_series(0, cardinality(fields) - 1, 11) AS i
      ), stored AS (
        INSERT INTO "public"."dogged_bodies" (seq, remember_until, id, body)
        SELECT seq, fields[i + 2]::bigint, fields[i + 1], fields[i + 3] FROM numbered
      )
      INSERT INTO "public"."dogged_places" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT seq, 0, fields[i + 4]::integer, fields[i + 5], fields[i + 6],
          fields[i + 7]::bigint, fields[i + 8]::bigint, fields[i + 9]::bigint, fields[i + 10], fields[i + 11]
      FROM numbered;
      IF new_labels IS NOT NULL THEN
        fields := string_to_array(new_labels, E'\x1f');
        INSERT INTO "public"."dogged_labels" (seq, label)
        SELECT (SELECT seq FROM "public"."dogged_bodies" WHERE id = fields[i + 1]), fields[i + 2]
        FROM generate_series(0, cardinality(fields) - 1, 2) AS i;
      END IF;
    END IF;
    IF wakes IS NOT NULL THEN
      fields := string_to_array(wakes, E'\x1f');
      WITH ready AS (
          DELETE FROM "public"."dogged_deferred" WHERE ctid = ANY (ARRAY(
            SELECT picked.ctid FROM generate_series(0, cardinality(fields) - 1, 2) AS i, LATERAL (SELECT ctid FROM "public"."dogged_deferred" WHERE state = 'parked' AND holder = fields[i + 1] ORDER BY job_rank, seq LIMIT fields[i + 2]::bigint FOR UPDATE) picked
          )) RETURNING *
        )
        INSERT INTO "public"."dogged_waiting" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT seq, revision, 0, 'waiting', queue, job_rank, job_rank, job_at, '', ledger FROM ready;
    END IF;
  EXCEPTION
    WHEN SQLSTATE 'DG001' THEN result := SQLERRM;
    WHEN unique_violation THEN
      result := 'known_id';
      -- If the transaction's snapshot hides the job, reading again would never find it.
      IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') AND NOT EXISTS (
        SELECT FROM "public"."dogged_bodies" WHERE id = ANY (CASE WHEN added_alike IS NULL THEN ARRAY(SELECT fields[i + 1] FROM generate_series(0, cardinality(fields) - 1, 11) AS i)
          ELSE ARRAY(SELECT fields[i + 1] FROM generate_series(4, cardinality(fields) - 1, 2) AS i) END)
      ) THEN
        RAISE serialization_failure USING MESSAGE = 'could not serialize access due to a concurrent dispatch';
      END IF;
  END;
  RETURN result || E'\x1f' || floor(date_part('epoch', clock_timestamp()) * 1000)::bigint::text;
END $$;
CREATE FUNCTION public.dogged_applywithin(gate_writes text, moved bigint[], ended_alike text, fences text, all_running boolean, moves text, forgets text, new_bodies text, added_alike text, inserts text, new_labels text, wakes text) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    AS $$
DECLARE
  result text := 'applied';
  fields text[];
  found_count integer;
  found_fences text;
BEGIN
  BEGIN
    IF gate_writes IS NOT NULL THEN
      fields := string_to_array(gate_writes, E'\x1f');
      FOR i IN 0 .. cardinality(fields) - 1 BY 6 LOOP
        IF fields[i + 2] = '' THEN
          -- Only a row can be locked, so a gate that is to stay absent is made and removed.
          INSERT INTO "public"."dogged_gates" (gate, version, state, expires_at)
          VALUES (fields[i + 1], fields[i + 4], fields[i + 5], nullif(fields[i + 6], '')::bigint) ON CONFLICT DO NOTHING;
          IF FOUND AND fields[i + 3] <> 'set' THEN DELETE FROM "public"."dogged_gates" WHERE gate = fields[i + 1]; END IF;
        ELSIF fields[i + 3] = 'set' THEN
          UPDATE "public"."dogged_gates" SET version = fields[i + 4], state = fields[i + 5], expires_at = nullif(fields[i + 6], '')::bigint
          WHERE gate = fields[i + 1] AND version = fields[i + 2];
        ELSIF fields[i + 3] = 'remove' THEN
          DELETE FROM "public"."dogged_gates" WHERE gate = fields[i + 1] AND version = fields[i + 2];
        ELSE
          PERFORM FROM "public"."dogged_gates" WHERE gate = fields[i + 1] AND version = fields[i + 2] FOR SHARE;
        END IF;
        IF NOT FOUND THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_gate'; END IF;
      END LOOP;
    END IF;
    IF ended_alike IS NOT NULL THEN
      fields := string_to_array(ended_alike, E'\x1f');
      DELETE FROM "public"."dogged_running"
      WHERE seq = ANY (moved) AND holder = fields[1] AND revision = fields[2]::integer;
      GET DIAGNOSTICS found_count = ROW_COUNT;
      IF found_count < cardinality(moved) THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_job'; END IF;
      INSERT INTO "public"."dogged_ended" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT fields[i + 1]::bigint, fields[2]::integer + 1,
        fields[i + 2]::integer, fields[3], fields[4],
          fields[i + 4]::bigint, fields[i + 3]::bigint, fields[i + 4]::bigint, '', fields[i + 5]
      FROM generate_series(4, cardinality(fields) - 1, 5) AS i;
    ELSIF moved IS NOT NULL THEN
      IF all_running THEN
        WITH gone AS (DELETE FROM "public"."dogged_running" WHERE seq = ANY (moved) RETURNING seq, state, holder, revision)
        SELECT string_agg(concat_ws(' ', seq, state, holder, revision), ' ' ORDER BY seq)
        INTO found_fences FROM gone;
      ELSE
        WITH gone AS (DELETE FROM "public"."dogged_places" WHERE seq = ANY (moved) RETURNING seq, state, holder, revision)
        SELECT string_agg(concat_ws(' ', seq, state, holder, revision), ' ' ORDER BY seq)
        INTO found_fences FROM gone;
      END IF;
      IF found_fences IS DISTINCT FROM fences THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_job'; END IF;
      IF moves IS NOT NULL THEN
        fields := string_to_array(moves, E'\x1f');
        INSERT INTO "public"."dogged_places" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT fields[i + 1]::bigint, fields[i + 2]::integer, fields[i + 3]::integer, fields[i + 4], fields[i + 5],
          fields[i + 6]::bigint, fields[i + 7]::bigint, fields[i + 8]::bigint, fields[i + 9], fields[i + 10]
        FROM generate_series(0, cardinality(fields) - 1, 10) AS i;
      END IF;
      IF forgets IS NOT NULL THEN
        fields := string_to_array(forgets, E'\x1f');
        WITH gone (seq, revision, job_rank, job_at) AS (
          SELECT fields[i + 1]::bigint, fields[i + 2]::integer, fields[i + 3]::bigint, fields[i + 4]::bigint
          FROM generate_series(0, cardinality(fields) - 1, 4) AS i
        ), unlabelled AS (
          DELETE FROM "public"."dogged_labels" WHERE seq = ANY (ARRAY(SELECT seq FROM gone))
        ), emptied AS (
          UPDATE "public"."dogged_bodies" SET body = '' WHERE seq = ANY (ARRAY(SELECT seq FROM gone))
        )
        INSERT INTO "public"."dogged_forgotten" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT seq, revision, 0, 'forgotten', '',
          (SELECT remember_until FROM "public"."dogged_bodies" WHERE seq = gone.seq), job_rank, job_at, '', ''
        FROM gone;
      END IF;
      IF new_bodies IS NOT NULL THEN
        fields := string_to_array(new_bodies, E'\x1f');
        FOR i IN 0 .. cardinality(fields) - 1 BY 2 LOOP
          UPDATE "public"."dogged_bodies" SET body = fields[i + 2] WHERE seq = fields[i + 1]::bigint;
        END LOOP;
      END IF;
    END IF;
    IF added_alike IS NOT NULL THEN
      fields := string_to_array(added_alike, E'\x1f');
      WITH numbered AS (
        SELECT i, nextval('"public"."dogged_seq"') AS seq FROM generate_series(4, cardinality(fields) - 1, 2) AS i
      ), stored AS (
        INSERT INTO "public"."dogged_bodies" (seq, remember_until, id, body)
        SELECT seq, fields[4]::bigint, fields[i + 1], fields[i + 2] FROM numbered
      )
      INSERT INTO "public"."dogged_waiting" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT seq, 0, 0::integer, 'waiting', fields[1],
          fields[2]::bigint, fields[2]::bigint, fields[3]::bigint, '', ''
      FROM numbered;
    ELSIF inserts IS NOT NULL THEN
      fields := string_to_array(inserts, E'\x1f');
      WITH numbered AS (
        SELECT i, nextval('"public"."dogged_seq"') AS seq FROM generate_series(0, cardinality(fields) - 1, 11) AS i
      ), stored AS (
        INSERT INTO "public"."dogged_bodies" (seq, remember_until, id, body)
        SELECT seq, fields[i + 2]::bigint, fields[i + 1], fields[i + 3] FROM numbered
      )
      INSERT INTO "public"."dogged_places" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT seq, 0, fields[i + 4]::integer, fields[i + 5], fields[i + 6],
          fields[i + 7]::bigint, fields[i + 8]::bigint, fields[i + 9]::bigint, fields[i + 10], fields[i + 11]
      FROM numbered;
      IF new_labels IS NOT NULL THEN
        fields := string_to_array(new_labels, E'\x1f');
        INSERT INTO "public"."dogged_labels" (seq, label)
        SELECT (SELECT seq FROM "public"."dogged_bodies" WHERE id = fields[i + 1]), fields[i + 2]
        FROM generate_series(0, cardinality(fields) - 1, 2) AS i;
      END IF;
    END IF;
    IF wakes IS NOT NULL THEN
      fields := string_to_array(wakes, E'\x1f');
      WITH ready AS (
          DELETE FROM "public"."dogged_deferred" WHERE ctid = ANY (ARRAY(
            SELECT picked.ctid FROM generate_series(0, cardinality(fields) - 1, 2) AS i, LATERAL (SELECT ctid FROM "public"."dogged_deferred" WHERE state = 'parked' AND holder = fields[i + 1] ORDER BY job_rank, seq LIMIT fields[i + 2]::bigint FOR UPDATE) picked
          )) RETURNING *
        )
        INSERT INTO "public"."dogged_waiting" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT seq, revision, 0, 'waiting', queue, job_rank, job_rank, job_at, '', ledger FROM ready;
    END IF;
  EXCEPTION
    WHEN SQLSTATE 'DG001' THEN result := SQLERRM;
    WHEN unique_violation THEN
      result := 'known_id';
      -- If the transaction's snapshot hides the job, reading again would never find it.
      IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') AND NOT EXISTS (
        SELECT FROM "public"."dogged_bodies" WHERE id = ANY (CASE WHEN added_alike IS NULL THEN ARRAY(SELECT fields[i + 1] FROM generate_series(0, cardinality(fields) - 1, 11) AS i)
          ELSE ARRAY(SELECT fields[i + 1] FROM generate_series(4, cardinality(fields) - 1, 2) AS i) END)
      ) THEN
        RAISE serialization_failure USING MESSAGE = 'could not serialize access due to a concurrent dispatch';
      END IF;
  END;
  RETURN result || E'\x1f' || floor(date_part('epoch', clock_timestamp()) * 1000)::bigint::text;
END $$;
CREATE FUNCTION public.dogged_checkwithin(gate_writes text, moved bigint[], ended_alike text, fences text, all_running boolean, moves text, forgets text, new_bodies text, added_alike text, inserts text, new_labels text, wakes text) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    AS $$
DECLARE
  result text := 'applied';
  fields text[];
  found_count integer;
  found_fences text;
BEGIN
  BEGIN
    IF gate_writes IS NOT NULL THEN
      fields := string_to_array(gate_writes, E'\x1f');
      FOR i IN 0 .. cardinality(fields) - 1 BY 6 LOOP
        IF fields[i + 2] = '' THEN
          -- Only a row can be locked, so a gate that is to stay absent is made and removed.
          INSERT INTO "public"."dogged_gates" (gate, version, state, expires_at)
          VALUES (fields[i + 1], fields[i + 4], fields[i + 5], nullif(fields[i + 6], '')::bigint) ON CONFLICT DO NOTHING;
          IF FOUND AND fields[i + 3] <> 'set' THEN DELETE FROM "public"."dogged_gates" WHERE gate = fields[i + 1]; END IF;
        ELSIF fields[i + 3] = 'set' THEN
          UPDATE "public"."dogged_gates" SET version = fields[i + 4], state = fields[i + 5], expires_at = nullif(fields[i + 6], '')::bigint
          WHERE gate = fields[i + 1] AND version = fields[i + 2];
        ELSIF fields[i + 3] = 'remove' THEN
          DELETE FROM "public"."dogged_gates" WHERE gate = fields[i + 1] AND version = fields[i + 2];
        ELSE
          PERFORM FROM "public"."dogged_gates" WHERE gate = fields[i + 1] AND version = fields[i + 2] FOR SHARE;
        END IF;
        IF NOT FOUND THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_gate'; END IF;
      END LOOP;
    END IF;
    RAISE SQLSTATE 'DG001' USING MESSAGE = 'applied';
  EXCEPTION
    WHEN SQLSTATE 'DG001' THEN result := SQLERRM;
  END;
  RETURN result || E'\x1f' || floor(date_part('epoch', clock_timestamp()) * 1000)::bigint::text;
END $$;
CREATE PROCEDURE public.dogged_commit(IN gate_writes text, IN moved bigint[], IN ended_alike text, IN fences text, IN all_running boolean, IN moves text, IN forgets text, IN new_bodies text, IN added_alike text, IN inserts text, IN new_labels text, IN wakes text, IN channel text, IN news text, INOUT reply text)
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT current_setting('transaction_isolation') = 'read committed' THEN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  END IF;
  reply := "public"."dogged_apply"(gate_writes, moved, ended_alike, fences, all_running, moves, forgets, new_bodies, added_alike, inserts, new_labels, wakes);
  IF news IS NOT NULL THEN
    COMMIT;
    PERFORM pg_notify(channel, news);
  END IF;
END $$;
CREATE PROCEDURE public.dogged_exchange(IN gate_writes text, IN moved bigint[], IN ended_alike text, IN fences text, IN all_running boolean, IN moves text, IN forgets text, IN new_bodies text, IN added_alike text, IN inserts text, IN new_labels text, IN wakes text, IN worker_id text, IN lane_number integer, IN exchange_number bigint, IN guard_key text, IN guard_version text, IN wants text, IN room integer, IN given_time bigint, IN channel text, IN news text, INOUT reply text)
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT current_setting('transaction_isolation') = 'read committed' THEN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  END IF;
  reply := "public"."dogged_settleandclaim"(gate_writes, moved, ended_alike, fences, all_running, moves, forgets, new_bodies, added_alike, inserts, new_labels, wakes, worker_id, lane_number, exchange_number, guard_key, guard_version, wants, room, given_time);
  IF news IS NOT NULL THEN
    COMMIT;
    PERFORM pg_notify(channel, news);
  END IF;
END $$;
CREATE FUNCTION public.dogged_settleandclaim(gate_writes text, moved bigint[], ended_alike text, fences text, all_running boolean, moves text, forgets text, new_bodies text, added_alike text, inserts text, new_labels text, wakes text, worker_id text, lane_number integer, exchange_number bigint, guard_key text, guard_version text, wants text, room integer, given_time bigint) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  result text := 'applied';
  fields text[];
  found_count integer;
  found_fences text;
  last_number bigint;
  found_guard text;
  now_ms bigint := coalesce(given_time, floor(date_part('epoch', clock_timestamp()) * 1000)::bigint);
  due_at bigint;
  next_due_at bigint;
  jobs text;
  more_jobs text;
BEGIN
  -- Recorded even if nothing happens, or a copy that was held up on its way could still claim.
  -- The row's lock makes a repeat, and a retirement, wait for an exchange in flight.
  UPDATE "public"."dogged_lanes" SET exchange = exchange_number, outcome = result
  WHERE worker = worker_id AND lane = lane_number AND exchange < exchange_number
  RETURNING (SELECT version FROM "public"."dogged_gates" WHERE gate = guard_key) INTO found_guard;
  IF NOT FOUND THEN
    next_due_at := now_ms;
    SELECT exchange, outcome INTO last_number, result FROM "public"."dogged_lanes" WHERE worker = worker_id AND lane = lane_number;
    IF NOT FOUND THEN
      result := 'retired';
    ELSIF exchange_number < last_number THEN
      result := 'applied';
    ELSE
      SELECT string_agg(concat_ws(E'\x1f', bytes, seq, queue, job_rank, revision, E'\x1f' || E'\x1f'), E'\x1f') INTO jobs
      FROM "public"."dogged_running" WHERE holder = worker_id AND position = -(exchange_number * 3 + lane_number);
    END IF;
  ELSE
    IF coalesce(found_guard, '') <> guard_version THEN
      result := 'stale_gate';
    ELSIF coalesce(gate_writes, added_alike, inserts, wakes) IS NOT NULL OR moved IS NOT NULL THEN
  BEGIN
    IF gate_writes IS NOT NULL THEN
      fields := string_to_array(gate_writes, E'\x1f');
      FOR i IN 0 .. cardinality(fields) - 1 BY 6 LOOP
        IF fields[i + 2] = '' THEN
          -- Only a row can be locked, so a gate that is to stay absent is made and removed.
          INSERT INTO "public"."dogged_gates" (gate, version, state, expires_at)
          VALUES (fields[i + 1], fields[i + 4], fields[i + 5], nullif(fields[i + 6], '')::bigint) ON CONFLICT DO NOTHING;
          IF FOUND AND fields[i + 3] <> 'set' THEN DELETE FROM "public"."dogged_gates" WHERE gate = fields[i + 1]; END IF;
        ELSIF fields[i + 3] = 'set' THEN
          UPDATE "public"."dogged_gates" SET version = fields[i + 4], state = fields[i + 5], expires_at = nullif(fields[i + 6], '')::bigint
          WHERE gate = fields[i + 1] AND version = fields[i + 2];
        ELSIF fields[i + 3] = 'remove' THEN
          DELETE FROM "public"."dogged_gates" WHERE gate = fields[i + 1] AND version = fields[i + 2];
        ELSE
          PERFORM FROM "public"."dogged_gates" WHERE gate = fields[i + 1] AND version = fields[i + 2] FOR SHARE;
        END IF;
        IF NOT FOUND THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_gate'; END IF;
      END LOOP;
    END IF;
    IF ended_alike IS NOT NULL THEN
      fields := string_to_array(ended_alike, E'\x1f');
      DELETE FROM "public"."dogged_running"
      WHERE seq = ANY (moved) AND holder = fields[1] AND revision = fields[2]::integer;
      GET DIAGNOSTICS found_count = ROW_COUNT;
      IF found_count < cardinality(moved) THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_job'; END IF;
      INSERT INTO "public"."dogged_ended" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT fields[i + 1]::bigint, fields[2]::integer + 1,
        fields[i + 2]::integer, fields[3], fields[4],
          fields[i + 4]::bigint, fields[i + 3]::bigint, fields[i + 4]::bigint, '', fields[i + 5]
      FROM generate_series(4, cardinality(fields) - 1, 5) AS i;
    ELSIF moved IS NOT NULL THEN
      IF all_running THEN
        WITH gone AS (DELETE FROM "public"."dogged_running" WHERE seq = ANY (moved) RETURNING seq, state, holder, revision)
        SELECT string_agg(concat_ws(' ', seq, state, holder, revision), ' ' ORDER BY seq)
        INTO found_fences FROM gone;
      ELSE
        WITH gone AS (DELETE FROM "public"."dogged_places" WHERE seq = ANY (moved) RETURNING seq, state, holder, revision)
        SELECT string_agg(concat_ws(' ', seq, state, holder, revision), ' ' ORDER BY seq)
        INTO found_fences FROM gone;
      END IF;
      IF found_fences IS DISTINCT FROM fences THEN RAISE SQLSTATE 'DG001' USING MESSAGE = 'stale_job'; END IF;
      IF moves IS NOT NULL THEN
        fields := string_to_array(moves, E'\x1f');
        INSERT INTO "public"."dogged_places" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT fields[i + 1]::bigint, fields[i + 2]::integer, fields[i + 3]::integer, fields[i + 4], fields[i + 5],
          fields[i + 6]::bigint, fields[i + 7]::bigint, fields[i + 8]::bigint, fields[i + 9], fields[i + 10]
        FROM generate_series(0, cardinality(fields) - 1, 10) AS i;
      END IF;
      IF forgets IS NOT NULL THEN
        fields := string_to_array(forgets, E'\x1f');
        WITH gone (seq, revision, job_rank, job_at) AS (
          SELECT fields[i + 1]::bigint, fields[i + 2]::integer, fields[i + 3]::bigint, fields[i + 4]::bigint
          FROM generate_series(0, cardinality(fields) - 1, 4) AS i
        ), unlabelled AS (
          DELETE FROM "public"."dogged_labels" WHERE seq = ANY (ARRAY(SELECT seq FROM gone))
        ), emptied AS (
          UPDATE "public"."dogged_bodies" SET body = '' WHERE seq = ANY (ARRAY(SELECT seq FROM gone))
        )
        INSERT INTO "public"."dogged_forgotten" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT seq, revision, 0, 'forgotten', '',
          (SELECT remember_until FROM "public"."dogged_bodies" WHERE seq = gone.seq), job_rank, job_at, '', ''
        FROM gone;
      END IF;
      IF new_bodies IS NOT NULL THEN
        fields := string_to_array(new_bodies, E'\x1f');
        FOR i IN 0 .. cardinality(fields) - 1 BY 2 LOOP
          UPDATE "public"."dogged_bodies" SET body = fields[i + 2] WHERE seq = fields[i + 1]::bigint;
        END LOOP;
      END IF;
    END IF;
    IF added_alike IS NOT NULL THEN
      fields := string_to_array(added_alike, E'\x1f');
      WITH numbered AS (
        SELECT i, nextval('"public"."dogged_seq"') AS seq FROM generate_series(4, cardinality(fields) - 1, 2) AS i
      ), stored AS (
        INSERT INTO "public"."dogged_bodies" (seq, remember_until, id, body)
        SELECT seq, fields[4]::bigint, fields[i + 1], fields[i + 2] FROM numbered
      )
      INSERT INTO "public"."dogged_waiting" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT seq, 0, 0::integer, 'waiting', fields[1],
          fields[2]::bigint, fields[2]::bigint, fields[3]::bigint, '', ''
      FROM numbered;
    ELSIF inserts IS NOT NULL THEN
      fields := string_to_array(inserts, E'\x1f');
      WITH numbered AS (
        SELECT i, nextval('"public"."dogged_seq"') AS seq FROM generate_series(0, cardinality(fields) - 1, 11) AS i
      ), stored AS (
        INSERT INTO "public"."dogged_bodies" (seq, remember_until, id, body)
        SELECT seq, fields[i + 2]::bigint, fields[i + 1], fields[i + 3] FROM numbered
      )
      INSERT INTO "public"."dogged_places" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
      SELECT seq, 0, fields[i + 4]::integer, fields[i + 5], fields[i + 6],
          fields[i + 7]::bigint, fields[i + 8]::bigint, fields[i + 9]::bigint, fields[i + 10], fields[i + 11]
      FROM numbered;
      IF new_labels IS NOT NULL THEN
        fields := string_to_array(new_labels, E'\x1f');
        INSERT INTO "public"."dogged_labels" (seq, label)
        SELECT (SELECT seq FROM "public"."dogged_bodies" WHERE id = fields[i + 1]), fields[i + 2]
        FROM generate_series(0, cardinality(fields) - 1, 2) AS i;
      END IF;
    END IF;
    IF wakes IS NOT NULL THEN
      fields := string_to_array(wakes, E'\x1f');
      WITH ready AS (
          DELETE FROM "public"."dogged_deferred" WHERE ctid = ANY (ARRAY(
            SELECT picked.ctid FROM generate_series(0, cardinality(fields) - 1, 2) AS i, LATERAL (SELECT ctid FROM "public"."dogged_deferred" WHERE state = 'parked' AND holder = fields[i + 1] ORDER BY job_rank, seq LIMIT fields[i + 2]::bigint FOR UPDATE) picked
          )) RETURNING *
        )
        INSERT INTO "public"."dogged_waiting" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT seq, revision, 0, 'waiting', queue, job_rank, job_rank, job_at, '', ledger FROM ready;
    END IF;
  EXCEPTION
    WHEN SQLSTATE 'DG001' THEN result := SQLERRM;
    WHEN unique_violation THEN
      result := 'known_id';
      -- If the transaction's snapshot hides the job, reading again would never find it.
      IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') AND NOT EXISTS (
        SELECT FROM "public"."dogged_bodies" WHERE id = ANY (CASE WHEN added_alike IS NULL THEN ARRAY(SELECT fields[i + 1] FROM generate_series(0, cardinality(fields) - 1, 11) AS i)
          ELSE ARRAY(SELECT fields[i + 1] FROM generate_series(4, cardinality(fields) - 1, 2) AS i) END)
      ) THEN
        RAISE serialization_failure USING MESSAGE = 'could not serialize access due to a concurrent dispatch';
      END IF;
  END;
    END IF;
    IF result = 'applied' THEN
      fields := string_to_array(wants, E'\x1f');
      FOR i IN 0 .. cardinality(fields) - 1 BY 2 LOOP
        EXIT WHEN room <= 0;
        SELECT position INTO due_at FROM "public"."dogged_deferred"
        WHERE state = 'scheduled' AND queue = fields[i + 1] ORDER BY position LIMIT 1;
        IF due_at <= now_ms THEN
        WITH ready AS (
          DELETE FROM "public"."dogged_deferred" WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM "public"."dogged_deferred" WHERE state = 'scheduled' AND queue = fields[i + 1] AND position <= now_ms
            ORDER BY position, seq LIMIT 1000 FOR UPDATE SKIP LOCKED
          )) RETURNING *
        )
        INSERT INTO "public"."dogged_waiting" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT seq, revision, 0, 'waiting', queue, job_rank, job_rank, job_at, '', ledger FROM ready;
        SELECT position INTO due_at FROM "public"."dogged_deferred"
        WHERE state = 'scheduled' AND queue = fields[i + 1] ORDER BY position LIMIT 1;
        END IF;
        next_due_at := least(next_due_at, due_at);
        WITH taken AS (
          DELETE FROM "public"."dogged_waiting" WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM "public"."dogged_waiting" WHERE queue = fields[i + 1] ORDER BY position, seq
            LIMIT least(fields[i + 2]::integer, room) FOR UPDATE SKIP LOCKED
          )) RETURNING seq, revision, queue, job_rank, ledger
        ), held AS (
          INSERT INTO "public"."dogged_running" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
          SELECT seq, revision, i, 'running', queue, -(exchange_number * 3 + lane_number), job_rank, now_ms, worker_id, ledger FROM taken
        )
        SELECT room - count(*), string_agg(concat_ws(E'\x1f', i, seq, queue, job_rank, revision, coalesce((
          SELECT concat_ws(E'\x1f', id, ledger, body) FROM "public"."dogged_bodies"
          WHERE seq = taken.seq AND octet_length(ledger) + octet_length(body) <= 32768
        ), E'\x1f' || E'\x1f')), E'\x1f')
        INTO room, more_jobs FROM taken;
        jobs := coalesce(jobs || E'\x1f' || more_jobs, jobs, more_jobs);
      END LOOP;
    ELSE
      UPDATE "public"."dogged_lanes" SET outcome = result WHERE worker = worker_id AND lane = lane_number;
    END IF;
    -- No copy outlives the server, so the lane's record alone need not wait for the disk.
    IF jobs IS NULL AND NOT (coalesce(gate_writes, added_alike, inserts, wakes) IS NOT NULL OR moved IS NOT NULL) THEN
      PERFORM set_config('synchronous_commit', 'off', true);
    END IF;
  END IF;
  RETURN concat_ws(E'\x1f', result, now_ms, coalesce(next_due_at::text, ''), jobs);
END $$;
CREATE FUNCTION public.dogged_sweep(now_ms bigint, most bigint) RETURNS boolean
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  ids bigint;
  expired bigint;
BEGIN
  WITH gone AS (
    DELETE FROM "public"."dogged_forgotten" WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM "public"."dogged_forgotten" WHERE position <= now_ms
      ORDER BY position LIMIT most FOR UPDATE SKIP LOCKED
    )) RETURNING seq
  )
  DELETE FROM "public"."dogged_bodies" WHERE seq = ANY (ARRAY(SELECT seq FROM gone));
  GET DIAGNOSTICS ids = ROW_COUNT;
  DELETE FROM "public"."dogged_gates" WHERE gate = ANY (ARRAY(
    SELECT gate FROM "public"."dogged_gates" WHERE expires_at <= now_ms ORDER BY expires_at LIMIT most FOR UPDATE SKIP LOCKED
  ));
  GET DIAGNOSTICS expired = ROW_COUNT;
  RETURN ids = most OR expired = most;
END $$;
CREATE FUNCTION public.dogged_trim(list_state text, list_queue text, ended_by bigint, most bigint) RETURNS bigint
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  trimmed bigint;
BEGIN
  WITH gone AS (
    DELETE FROM "public"."dogged_ended" WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM "public"."dogged_ended"
      WHERE state = list_state AND queue = list_queue AND position <= ended_by
      ORDER BY position, seq LIMIT most FOR UPDATE SKIP LOCKED
    )) RETURNING seq, revision, job_rank, job_at
  ), unlabelled AS (
          DELETE FROM "public"."dogged_labels" WHERE seq = ANY (ARRAY(SELECT seq FROM gone))
        ), emptied AS (
          UPDATE "public"."dogged_bodies" SET body = '' WHERE seq = ANY (ARRAY(SELECT seq FROM gone))
        )
        INSERT INTO "public"."dogged_forgotten" (seq, revision, bytes, state, queue, position, job_rank, job_at, holder, ledger)
        SELECT seq, revision, 0, 'forgotten', '',
          (SELECT remember_until FROM "public"."dogged_bodies" WHERE seq = gone.seq), job_rank, job_at, '', ''
        FROM gone;
  GET DIAGNOSTICS trimmed = ROW_COUNT;
  RETURN trimmed;
END $$;
CREATE TABLE public.dogged_bodies (
    seq bigint NOT NULL,
    remember_until bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05', vacuum_truncate='false');
CREATE TABLE public.dogged_places (
    seq bigint NOT NULL,
    "position" bigint NOT NULL,
    job_rank bigint NOT NULL,
    job_at bigint NOT NULL,
    revision integer NOT NULL,
    bytes integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    ledger text NOT NULL
)
PARTITION BY LIST (state);
CREATE TABLE public.dogged_deferred (
    seq bigint NOT NULL,
    "position" bigint NOT NULL,
    job_rank bigint NOT NULL,
    job_at bigint NOT NULL,
    revision integer NOT NULL,
    bytes integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    ledger text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='true', vacuum_truncate='false');
CREATE TABLE public.dogged_ended (
    seq bigint NOT NULL,
    "position" bigint NOT NULL,
    job_rank bigint NOT NULL,
    job_at bigint NOT NULL,
    revision integer NOT NULL,
    bytes integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    ledger text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05', vacuum_truncate='false');
CREATE TABLE public.dogged_forgotten (
    seq bigint NOT NULL,
    "position" bigint NOT NULL,
    job_rank bigint NOT NULL,
    job_at bigint NOT NULL,
    revision integer NOT NULL,
    bytes integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    ledger text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05', vacuum_truncate='false');
CREATE TABLE public.dogged_gates (
    gate text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    expires_at bigint
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='true', vacuum_truncate='false');
CREATE VIEW public.dogged_jobs AS
 SELECT dogged_places.seq,
    dogged_bodies.id,
    dogged_places.queue,
    dogged_places.state,
    dogged_places."position",
    dogged_places.job_rank,
    dogged_places.job_at,
    dogged_places.holder,
    dogged_places.revision,
    dogged_places.ledger,
    dogged_bodies.body
   FROM (public.dogged_places
     JOIN public.dogged_bodies USING (seq));
CREATE TABLE public.dogged_labels (
    seq bigint NOT NULL,
    label text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.05', vacuum_truncate='false');
CREATE TABLE public.dogged_lanes (
    worker text NOT NULL COLLATE pg_catalog."C",
    lane integer NOT NULL,
    exchange bigint DEFAULT 0 NOT NULL,
    outcome text DEFAULT 'applied'::text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='true', vacuum_truncate='false');
CREATE TABLE public.dogged_leases (
    worker text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    retired integer NOT NULL,
    info text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='true', vacuum_truncate='false');
CREATE TABLE public.dogged_meta (
    format integer NOT NULL
);
CREATE TABLE public.dogged_once (
    marker text NOT NULL COLLATE pg_catalog."C",
    job_name text NOT NULL COLLATE pg_catalog."C",
    job_id text NOT NULL COLLATE pg_catalog."C",
    finished_at bigint
);
CREATE TABLE public.dogged_running (
    seq bigint NOT NULL,
    "position" bigint NOT NULL,
    job_rank bigint NOT NULL,
    job_at bigint NOT NULL,
    revision integer NOT NULL,
    bytes integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    ledger text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='true', vacuum_truncate='false');
CREATE SEQUENCE public.dogged_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.dogged_seq OWNED BY public.dogged_bodies.seq;
CREATE TABLE public.dogged_waiting (
    seq bigint NOT NULL,
    "position" bigint NOT NULL,
    job_rank bigint NOT NULL,
    job_at bigint NOT NULL,
    revision integer NOT NULL,
    bytes integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    ledger text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='true', vacuum_truncate='false');
ALTER TABLE ONLY public.dogged_places ATTACH PARTITION public.dogged_deferred FOR VALUES IN ('scheduled', 'parked');
ALTER TABLE ONLY public.dogged_places ATTACH PARTITION public.dogged_ended FOR VALUES IN ('completed', 'deleted', 'cancelled', 'failed');
ALTER TABLE ONLY public.dogged_places ATTACH PARTITION public.dogged_forgotten FOR VALUES IN ('forgotten');
ALTER TABLE ONLY public.dogged_places ATTACH PARTITION public.dogged_running FOR VALUES IN ('running');
ALTER TABLE ONLY public.dogged_places ATTACH PARTITION public.dogged_waiting FOR VALUES IN ('waiting');
INSERT INTO public.dogged_bodies VALUES (1, 1799117201141, 'completed', '{"name":"plain","dispatchedAt":1799030801141,"tags":["vip"],"operationKey":"order:1"}
"completed"');
INSERT INTO public.dogged_bodies VALUES (2, 1799117201159, 'running!', '{"name":"plain","dispatchedAt":1799030801159,"tags":["vip"]}
"running!"');
INSERT INTO public.dogged_bodies VALUES (3, 1799117201165, 'delayed', '{"name":"plain","dispatchedAt":1799030801165,"dueAt":1799032601165}
"delayed"');
INSERT INTO public.dogged_bodies VALUES (4, 1799117201167, 'cancelled', '{"name":"plain","dispatchedAt":1799030801167,"dueAt":1799032601167}
"cancelled"');
INSERT INTO public.dogged_bodies VALUES (5, 1799117201171, 'deleted', '{"name":"needless","dispatchedAt":1799030801171}
"deleted"');
INSERT INTO public.dogged_bodies VALUES (6, 1799117201176, 'backoff?', '{"name":"patient","dispatchedAt":1799030801176}
"backoff?"');
INSERT INTO public.dogged_bodies VALUES (7, 1799117201180, 'failed?', '{"name":"brittle","dispatchedAt":1799030801180}
"failed?"');
INSERT INTO public.dogged_bodies VALUES (9, 1799117201230, 'paced 1?', '{"name":"brittle","dispatchedAt":1799030801230}
"paced 1?"');
INSERT INTO public.dogged_bodies VALUES (10, 1799117201234, 'paced 2?', '{"name":"brittle","dispatchedAt":1799030801234}
"paced 2?"');
INSERT INTO public.dogged_bodies VALUES (8, 1799117201206, 'forgotten?', '');
INSERT INTO public.dogged_bodies VALUES (11, 1799117201268, 'rich', '{"name":"rich","dispatchedAt":1799030801268}
~[{"at":1,"big":2,"map":3,"long":6},["Date","1970-01-01T00:00:00.000Z"],["BigInt","1180591620717411303424"],["Map",4,5],"é","😀","xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"]');
INSERT INTO public.dogged_bodies VALUES (12, 1799117201270, 'encrypted', '{"name":"plain","dispatchedAt":1799030801270}
!4bb06f8ezP+cIkFPEiLWFX7mkE9LjWZrYC0ZyBH7f0Rqrd1Yp4F4gq1xj24G');
INSERT INTO public.dogged_bodies VALUES (13, 1799117201273, 'ann 1', '{"name":"fair","dispatchedAt":1799030801273,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 1"');
INSERT INTO public.dogged_bodies VALUES (14, 1799117201279, 'ann 2', '{"name":"fair","dispatchedAt":1799030801279,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 2"');
INSERT INTO public.dogged_bodies VALUES (15, 1799117201283, 'ann 3', '{"name":"fair","dispatchedAt":1799030801283,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 3"');
INSERT INTO public.dogged_bodies VALUES (16, 1799117201286, 'bob 1', '{"name":"fair","dispatchedAt":1799030801286,"tenant":"fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL"}
"bob 1"');
INSERT INTO public.dogged_bodies VALUES (17, 1799117201288, 'unique', '{"name":"unique","dispatchedAt":1799030801288,"unique":{"gate":"unique/-aDSqcq8oibeHr2yR-gKD130DxG","until":"ended"},"dueAt":1799032601288}
"unique"');
INSERT INTO public.dogged_bodies VALUES (18, 1799117201289, 'draft 1', '{"name":"debounced","dispatchedAt":1799030801289,"dueAt":1799032601289}
"draft 1"');
INSERT INTO public.dogged_bodies VALUES (19, 1799117201290, 'draft 2', '{"name":"debounced","dispatchedAt":1799030801290,"dueAt":1799032601290}
"draft 2"');
INSERT INTO public.dogged_bodies VALUES (20, 1799117201293, 'order 1!', '{"name":"ordered","dispatchedAt":1799030801293,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 1!"');
INSERT INTO public.dogged_bodies VALUES (21, 1799117201295, 'order 2', '{"name":"ordered","dispatchedAt":1799030801295,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 2"');
INSERT INTO public.dogged_bodies VALUES (22, 1799117201301, 'order 3', '{"name":"ordered","dispatchedAt":1799030801301,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 3"');
INSERT INTO public.dogged_bodies VALUES (23, 1799117201302, 'slot 1!', '{"name":"single","dispatchedAt":1799030801302}
"slot 1!"');
INSERT INTO public.dogged_bodies VALUES (24, 1799117201326, 'slot 2', '{"name":"single","dispatchedAt":1799030801326}
"slot 2"');
INSERT INTO public.dogged_bodies VALUES (25, 1799117201328, 'grant 1', '{"name":"hourly","dispatchedAt":1799030801328}
"grant 1"');
INSERT INTO public.dogged_bodies VALUES (26, 1799117201353, 'grant 2', '{"name":"hourly","dispatchedAt":1799030801353}
"grant 2"');
INSERT INTO public.dogged_bodies VALUES (27, 1799117201356, 'grant 3', '{"name":"hourly","dispatchedAt":1799030801356}
"grant 3"');
INSERT INTO public.dogged_bodies VALUES (28, 1799117201357, 'trip?', '{"name":"guarded","dispatchedAt":1799030801357}
"trip?"');
INSERT INTO public.dogged_bodies VALUES (29, 1799117201383, 'probe', '{"name":"guarded","dispatchedAt":1799030801383}
"probe"');
INSERT INTO public.dogged_bodies VALUES (30, 1799117201384, 'pay!', '{"name":"pay","dispatchedAt":1799030801384}
"pay!"');
INSERT INTO public.dogged_bodies VALUES (31, 1799117201385, 'wire!', '{"name":"wire","dispatchedAt":1799030801385}
"wire!"');
INSERT INTO public.dogged_bodies VALUES (32, 1799030861387, '01a2de97-83ea-732b-bf5f-f27c47de0931', '{"name":"plain","dispatchedAt":1799030801387,"batch":"batch"}
"member 1"');
INSERT INTO public.dogged_bodies VALUES (33, 1799030861387, '01a2de97-83ea-732b-bf5f-f41ef39979f6', '{"name":"plain","dispatchedAt":1799030801387,"batch":"batch"}
"member 2!"');
INSERT INTO public.dogged_bodies VALUES (34, 1799030861387, '01a2de97-83ea-732b-bf5f-fbc7188da23e', '{"name":"plain","dispatchedAt":1799030801387,"batch":"batch","dueAt":1799032601387}
"member 3"');
INSERT INTO public.dogged_bodies VALUES (35, 1799030861394, '01a2de97-83f1-704d-8b47-88ca5c9df4a6', '{"name":"plain","dispatchedAt":1799030801394,"chain":{"id":"chain","index":0}}
"link 1"');
INSERT INTO public.dogged_bodies VALUES (36, 1799030861398, '01a2de97-83f5-7179-839c-1d255fe828e4', '{"name":"brittle","dispatchedAt":1799030801398,"chain":{"id":"broken","index":0}}
"broken 1?"');
INSERT INTO public.dogged_bodies VALUES (37, 1799030861400, '01a2de97-83f1-704d-8b47-925e41ad26de', '{"name":"plain","dispatchedAt":1799030801400,"batch":"01a2de97-83f1-704d-8b47-8eb811d2e3b6"}
"link 2a"');
INSERT INTO public.dogged_bodies VALUES (38, 1799030861400, '01a2de97-83f1-704d-8b47-9405471b784f', '{"name":"plain","dispatchedAt":1799030801400,"batch":"01a2de97-83f1-704d-8b47-8eb811d2e3b6"}
"link 2b!"');
INSERT INTO public.dogged_deferred VALUES (3, 1799032601165, 1799032601165, 1799032601165, 0, 0, 'scheduled', 'default', '', '');
INSERT INTO public.dogged_deferred VALUES (6, 1799032601184, 1799032601184, 1799032601184, 1, 0, 'scheduled', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801183,"endedAt":1799030801184,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"dueAt":1799032601184}');
INSERT INTO public.dogged_deferred VALUES (10, 1799032601264, 1799032601264, 1799032601264, 2, 0, 'scheduled', 'held', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801247,"endedAt":1799030801247,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"replays":[{"at":1799030801264,"afterAttempt":1,"cause":"tries"}],"dueAt":1799032601264,"replayRound":1799030801262}');
INSERT INTO public.dogged_deferred VALUES (17, 1799032601288, 1799032601288, 1799032601288, 0, 0, 'scheduled', 'default', '', '');
INSERT INTO public.dogged_deferred VALUES (19, 1799032601290, 1799032601290, 1799032601290, 0, 0, 'scheduled', 'default', '', '');
INSERT INTO public.dogged_deferred VALUES (21, 1799030801295, 1799030801295, 1799030801295, 0, 0, 'parked', 'default', 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/1', '{"orderNumber":1}');
INSERT INTO public.dogged_deferred VALUES (22, 1799030801301, 1799030801301, 1799030801301, 0, 0, 'parked', 'default', 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/2', '{"orderNumber":2}');
INSERT INTO public.dogged_deferred VALUES (24, 1799030801328, 1799030801326, 1799030801328, 1, 0, 'parked', 'default', 'limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7/default', '{"waiting":{"gate":"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7"}}');
INSERT INTO public.dogged_deferred VALUES (26, 1799034401330, 1799030801353, 1799034401330, 1, 0, 'scheduled', 'default', '', '{"waiting":{"gate":"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk"}}');
INSERT INTO public.dogged_deferred VALUES (27, 1799030801357, 1799030801356, 1799030801357, 1, 0, 'parked', 'default', 'limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk/default', '{"waiting":{"gate":"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk"}}');
INSERT INTO public.dogged_deferred VALUES (34, 1799032601387, 1799032601387, 1799032601387, 0, 0, 'scheduled', 'default', '', '');
INSERT INTO public.dogged_deferred VALUES (29, 1799032601363, 1799030801383, 1799032601363, 1, 0, 'scheduled', 'default', '', '{"waiting":{"gate":"limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz"}}');
INSERT INTO public.dogged_ended VALUES (1, 1799030801163, 1799030801141, 1799030801163, 1, 322, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801162,"endedAt":1799030801163,"outcome":"completed"}],"tries":1,"result":"!4bb06f8e+oSiQEXw6n1MTVpjy1vr7SobB9CfVqYQesLp4TEhnXk0Q3e5dzeU+HqC9ncNFNU="}');
INSERT INTO public.dogged_ended VALUES (4, 1799030801170, 1799032601167, 1799030801170, 1, 81, 'cancelled', 'default', '', '{}');
INSERT INTO public.dogged_ended VALUES (5, 1799030801176, 1799030801171, 1799030801176, 1, 196, 'deleted', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801176,"endedAt":1799030801176,"outcome":"deleted"}],"tries":1}');
INSERT INTO public.dogged_ended VALUES (7, 1799030801184, 1799030801180, 1799030801184, 1, 0, 'failed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801184,"endedAt":1799030801184,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}');
INSERT INTO public.dogged_ended VALUES (18, 1799030801290, 1799032601289, 1799030801290, 1, 105, 'deleted', 'default', '', '{"replacedBy":"draft 2"}');
INSERT INTO public.dogged_ended VALUES (25, 1799030801332, 1799030801328, 1799030801332, 1, 277, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801332,"endedAt":1799030801332,"outcome":"completed"}],"tries":1,"result":"!4bb06f8e9BOJphVlKaUmWOLXDgixN4omqf3CuX72JBez03vRJa2NNtoM+3sduWcJg28S"}');
INSERT INTO public.dogged_ended VALUES (28, 1799030801363, 1799030801357, 1799030801363, 2, 0, 'failed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801363,"endedAt":1799030801363,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}');
INSERT INTO public.dogged_ended VALUES (35, 1799030801400, 1799030801394, 1799030801400, 1, 308, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801400,"endedAt":1799030801400,"outcome":"completed"}],"tries":1,"result":"!4bb06f8euZow3NukrLzFKHxcIIgRcRCOR1Hy0pQGb8JyRj90K/p3FBeMFRCRFzBDarM="}');
INSERT INTO public.dogged_ended VALUES (32, 1799030801400, 1799030801387, 1799030801400, 1, 297, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801400,"endedAt":1799030801400,"outcome":"completed"}],"tries":1,"result":"!4bb06f8eC5L/xXNssHngQHjG1mup+QlKPVYTxXx15pYBxN4dPog+9nFMSnusTWzIY8d/5Q=="}');
INSERT INTO public.dogged_ended VALUES (36, 1799030801405, 1799030801398, 1799030801405, 1, 0, 'failed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801404,"endedAt":1799030801405,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}');
INSERT INTO public.dogged_ended VALUES (37, 1799030801417, 1799030801400, 1799030801417, 1, 323, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801416,"endedAt":1799030801417,"outcome":"completed"}],"tries":1,"result":"!4bb06f8e7pwCV/mtComnexQBOZfh3oFFSU3IsbqeOZVcB+lyW86qXO3nWFw6ju8KKszm"}');
INSERT INTO public.dogged_forgotten VALUES (8, 1799117201206, 1799030801206, 1799030801259, 2, 0, 'forgotten', '', '', '');
INSERT INTO public.dogged_gates VALUES ('control', '577cea1d-0699-458f-b38b-648885077f99', '{"paused":["held"],"cancelled":[],"restartAt":0}', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/a0b5d4a8-8596-472e-a276-daaf3d0d348f', '1', '1', 1799030860953);
INSERT INTO public.dogged_gates VALUES ('receipt/e8faa3b5-fbd6-40d5-9c0a-150367357fd0', '1', '1', 1799030861103);
INSERT INTO public.dogged_gates VALUES ('turn/history', '117173ab-a470-4546-be28-20d286b8c4b4', '1799030801088', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/49014f4d-cc0d-431b-bc86-681821c77cf0', '1', '1', 1799030861126);
INSERT INTO public.dogged_gates VALUES ('schedule/KGNa_FPnJgn8egWeAe4SBClKhDn', '77c58307-6842-4289-a578-3f074b615c2c', '{"when":"every 1h","doneUntil":1799030801088}', 1801623600000);
INSERT INTO public.dogged_gates VALUES ('receipt/40639198-87ac-4bf4-a64f-fdc276707396', '1', '1', 1799030861132);
INSERT INTO public.dogged_gates VALUES ('turn/cancels', '1079e893-c991-498c-87f5-3a2568e6c87d', '1799030801088', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/d3bd76f6-b3e4-4080-87aa-620aa0a064c2', '1', '1', 1799030861132);
INSERT INTO public.dogged_gates VALUES ('turn/effects', '84111a1b-3f46-4aa4-a53f-73c799a5a79e', '1799030801088', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/83c8dcb3-6952-4b9a-9f97-7ad1a73def07', '1', '1', 1799030861170);
INSERT INTO public.dogged_gates VALUES ('receipt/012aca02-0a3b-4f84-87e6-e50e7f1c8c6d', '1', '1', 1799030861259);
INSERT INTO public.dogged_gates VALUES ('receipt/6596801b-bb22-4cc0-97fd-c3812f8ab3f1', '1', '1', 1799030861262);
INSERT INTO public.dogged_gates VALUES ('replay-round', 'de4f3f26-a59b-46de-8f83-f708ec21a8cc', '1799030801262', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/1a904447-5757-4d9a-be75-9a21becc11a3', '1', '1', 1799030861265);
INSERT INTO public.dogged_gates VALUES ('replay-pace/vXh4JWzQzftqhqeU56eJS_rHkLg', '611c104c-6f19-4d92-966d-b26a0df45145', '1799034401264', 1799034401264);
INSERT INTO public.dogged_gates VALUES ('fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ/held/0', '12a1fe3c-e473-40be-a237-54335dff7b71', '{"lastId":"ann 3","lastRank":1799030801269}', 1799117201283);
INSERT INTO public.dogged_gates VALUES ('fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL/held/0', '396e6297-f403-4bd0-b349-3606dfd82297', '{"lastId":"bob 1","lastRank":1799030801265}', 1799117201286);
INSERT INTO public.dogged_gates VALUES ('unique/-aDSqcq8oibeHr2yR-gKD130DxG', '8975c4a7-1c42-4c54-8061-ff244d1e0d4d', '{"id":"unique"}', NULL);
INSERT INTO public.dogged_gates VALUES ('debounce/Y7zgLEhERIGitYbAiR7Rm9COnnC', '0da366c1-f3a8-46c7-8389-342b785ea011', '{"firstAt":1799030801289,"latestId":"draft 2"}', 1799032601290);
INSERT INTO public.dogged_gates VALUES ('effect-review/0499755/effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', '661ec47e-7d29-49af-a2ed-7c869c155a9e', '{"jobs":{"id":"pay!"}}', NULL);
INSERT INTO public.dogged_gates VALUES ('order/DtL0_qQ-POCtfRuPGR_jxSR86BQ', '59cbb498-b571-43b5-82b1-39ca76225c55', '{"serving":0,"next":3,"gone":[]}', NULL);
INSERT INTO public.dogged_gates VALUES ('limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF', 'e66db1ca-929e-4bd2-90ac-ead7952a2ea3', '{"kind":"concurrency","rule":{"limit":1},"name":"ordered","usage":{"running":1},"lines":[]}', NULL);
INSERT INTO public.dogged_gates VALUES ('limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7', '8819ecac-cb10-4fc2-839d-a81f87ae26bc', '{"kind":"concurrency","rule":{"limit":1},"name":"single","usage":{"running":1},"lines":[{"queue":"default","needs":"_LQBNis7","parked":1,"called":0,"away":0}]}', NULL);
INSERT INTO public.dogged_gates VALUES ('limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk', '8e935872-26fb-487c-bc94-f47cedab0e9e', '{"kind":"rate","rule":{"limit":1,"per":3600000},"name":"hourly","usage":{"grants":[[1799030801330,1]],"heldUntil":0},"lines":[{"queue":"default","needs":"XV_NrOlk","parked":1,"called":1,"away":0}]}', NULL);
INSERT INTO public.dogged_gates VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS/onSuccess', 'b39a4638-286c-4e25-a971-0461d9b93b84', '{"id":"01a2de97-83e9-7391-ab36-ebe61d6f3119","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"plain"},"payloadText":"\"batch succeeded\""}', NULL);
INSERT INTO public.dogged_gates VALUES ('batches/8200969198612/gioNo602GOlhCP0nnWhPrQCUsoS', 'fece9c6a-8e17-4603-b696-ddde0961d569', '"batch"', NULL);
INSERT INTO public.dogged_gates VALUES ('effect-review/0499755/effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', 'dc50d464-b098-44e9-af9b-f7dc06edab87', '{"jobs":{"id":"wire!"}}', NULL);
INSERT INTO public.dogged_gates VALUES ('effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', 'f757adef-5cd6-4ac5-a8e1-d65966eff1c4', '{"name":"wire","jobName":"wire","firstStartedAt":1799030801390,"starts":1,"lastStart":{"id":"wire!","attempt":1,"worker":"web-1:5686:bca6e346","at":1799030801390},"hold":{"id":"wire!","attempt":1,"worker":"web-1:5686:bca6e346"},"usedAt":1799030801390}', NULL);
INSERT INTO public.dogged_gates VALUES ('limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz', '8bae6787-55bc-4c8b-ab28-2536376f489c', '{"kind":"breaker","rule":{"failures":1,"within":60000,"cooldown":1800000},"name":"guarded","usage":{"failures":[],"probeAt":1799032601363},"lines":[{"queue":"default","needs":"0xY33Pcz","parked":0,"called":1,"away":0}]}', NULL);
INSERT INTO public.dogged_gates VALUES ('chains/8200969198605/7J7u195y18PB6e7pyXpqNNmQNzn', '09f9c4f7-d1c6-4458-b9d0-43206f6231c2', '"chain"', NULL);
INSERT INTO public.dogged_gates VALUES ('link/7J7u195y18PB6e7pyXpqNNmQNzn/2', 'daa61172-3973-48cf-bbbc-b02dd69d1f73', '{"job":{"id":"01a2de97-83f1-704d-8b47-9a4e538e1333","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"plain"},"payloadText":"\"link 3\""}}', NULL);
INSERT INTO public.dogged_gates VALUES ('chains/8200969198601/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', 'd785ad7f-3cfe-4045-953c-6abd5c1946af', '"broken"', NULL);
INSERT INTO public.dogged_gates VALUES ('link/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V/1', 'ab455ce2-f193-4b04-b5ed-d582178b840b', '{"job":{"id":"01a2de97-83f5-7179-839c-224c15c94e79","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"plain"},"payloadText":"\"broken 2\""}}', NULL);
INSERT INTO public.dogged_gates VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS', '938cd8a6-a053-4fab-b230-dd6004a44f20', '{"id":"batch","allowFailures":false,"keepFor":86400000,"pending":2,"completed":1,"deleted":0,"failed":0,"cancelled":0,"forgotten":0,"createdAt":1799030801387,"received":3,"duplicates":0,"isOpen":false,"owed":["onSuccess"]}', NULL);
INSERT INTO public.dogged_gates VALUES ('chain/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', 'cca8916e-3daf-4732-a7d5-2000db48b557', '{"id":"broken","state":"failed","length":2,"index":0,"current":{"kind":"job","id":"01a2de97-83f5-7179-839c-1d255fe828e4","name":"brittle"},"failures":1,"createdAt":1799030801398,"keepFor":86400000}', NULL);
INSERT INTO public.dogged_gates VALUES ('batch/t0lMqGZ-76DGIrR5tuNdDuQjPCy', '8bea5d1f-64d7-4cb9-bb6f-b0bfd806cfb4', '{"id":"01a2de97-83f1-704d-8b47-8eb811d2e3b6","allowFailures":true,"keepFor":86400000,"chain":{"id":"chain","index":1},"pending":1,"completed":1,"deleted":0,"failed":0,"cancelled":0,"forgotten":0,"createdAt":1799030801400,"received":0,"duplicates":0,"isOpen":false,"owed":[]}', NULL);
INSERT INTO public.dogged_gates VALUES ('batches/8200969198599/t0lMqGZ-76DGIrR5tuNdDuQjPCy', '693a7554-9d53-446c-886e-dbb021fb180e', '"01a2de97-83f1-704d-8b47-8eb811d2e3b6"', NULL);
INSERT INTO public.dogged_gates VALUES ('chain/7J7u195y18PB6e7pyXpqNNmQNzn', '8a8a6bea-fe36-49be-ac18-cf83c7397f26', '{"id":"chain","state":"running","length":3,"index":1,"current":{"kind":"batch","id":"01a2de97-83f1-704d-8b47-8eb811d2e3b6"},"failures":0,"createdAt":1799030801394,"keepFor":86400000}', NULL);
INSERT INTO public.dogged_gates VALUES ('effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', 'd01901d0-9927-44ca-8d27-b6511cc64087', '{"name":"charge","jobName":"pay","firstStartedAt":1799030801397,"starts":1,"lastStart":{"id":"pay!","attempt":1,"worker":"web-1:5686:bca6e346","at":1799030801397},"usedAt":1799030801397,"done":{"result":"!4bb06f8eMk6iPxg7b8JPjyL1FiprzZZ7oE1fzwvx6rHhsUa2kO7SSg==","at":1799030801400}}', NULL);
INSERT INTO public.dogged_gates VALUES ('turn/metrics', '2b132668-429b-487f-8bed-46bade44f572', '1799030801691', NULL);
INSERT INTO public.dogged_gates VALUES ('metrics/day/*/1799030700000', 'e2f36964-9579-487f-97a7-4e512bea66bc', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":105,"runMs":4,"waits":[0,0,2,0,2,1,3,1,0,0,0,2,1,0,1],"runs":[9,4]}', 1799117100000);
INSERT INTO public.dogged_gates VALUES ('metrics/day/default/1799030700000', 'd69bfddd-ce43-4106-98ae-ed5c33472579', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":105,"runMs":4,"waits":[0,0,2,0,2,1,3,1,0,0,0,2,1,0,1],"runs":[9,4]}', 1799117100000);
INSERT INTO public.dogged_gates VALUES ('metrics/hour/*/1799030760000', 'cdba2492-1386-4d21-b701-781c98e07cf0', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":105,"runMs":4,"waits":[0,0,2,0,2,1,3,1,0,0,0,2,1,0,1],"runs":[9,4]}', 1799034360000);
INSERT INTO public.dogged_gates VALUES ('metrics/hour/default/1799030760000', 'cfe02c2e-00e7-4d4c-bfd3-00c53f9a079b', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":105,"runMs":4,"waits":[0,0,2,0,2,1,3,1,0,0,0,2,1,0,1],"runs":[9,4]}', 1799034360000);
INSERT INTO public.dogged_gates VALUES ('metrics/total/default', '6a537fd7-9d47-48cd-8b4c-22450157d70b', '{"tally":{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":105,"runMs":4,"waits":[0,0,2,0,2,1,3,1,0,0,0,2,1,0,1],"runs":[9,4]},"lastAt":1799030801163,"attempts":[[1799030801163,13]],"failures":[[1799030801163,6]]}', 1799635601695);
INSERT INTO public.dogged_gates VALUES ('metrics/week/*/1799028000000', 'f98f2516-43ca-457a-9081-7da43fbf3a3b', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":105,"runMs":4,"waits":[0,0,2,0,2,1,3,1,0,0,0,2,1,0,1],"runs":[9,4]}', 1799632800000);
INSERT INTO public.dogged_gates VALUES ('metrics/week/default/1799028000000', '8f2eedf3-a190-4946-88eb-4c60c2cf67d3', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":105,"runMs":4,"waits":[0,0,2,0,2,1,3,1,0,0,0,2,1,0,1],"runs":[9,4]}', 1799632800000);
INSERT INTO public.dogged_labels VALUES (1, 'operation/f-KIMLfpCAgyOgoOKoMnXHlkN9k');
INSERT INTO public.dogged_labels VALUES (1, 'tag/xSK65n2by_AwmXbhSW0XSKqzmcx');
INSERT INTO public.dogged_labels VALUES (2, 'tag/xSK65n2by_AwmXbhSW0XSKqzmcx');
INSERT INTO public.dogged_labels VALUES (32, 'member/gioNo602GOlhCP0nnWhPrQCUsoS');
INSERT INTO public.dogged_labels VALUES (33, 'member/gioNo602GOlhCP0nnWhPrQCUsoS');
INSERT INTO public.dogged_labels VALUES (34, 'member/gioNo602GOlhCP0nnWhPrQCUsoS');
INSERT INTO public.dogged_labels VALUES (37, 'member/t0lMqGZ-76DGIrR5tuNdDuQjPCy');
INSERT INTO public.dogged_labels VALUES (38, 'member/t0lMqGZ-76DGIrR5tuNdDuQjPCy');
INSERT INTO public.dogged_lanes VALUES ('web-1:5686:bca6e346', 1, 0, 'applied');
INSERT INTO public.dogged_lanes VALUES ('web-1:5686:bca6e346', 2, 0, 'applied');
INSERT INTO public.dogged_lanes VALUES ('web-1:5686:bca6e346', 0, 42, 'applied');
INSERT INTO public.dogged_leases VALUES ('web-1:5686:bca6e346', 1799030809080, 0, '{"host":"web-1","pid":5686,"kind":"in-process","startedAt":1799030800971,"clockSkew":0,"queues":[{"name":"default","weight":1},{"name":"held","weight":1}],"concurrency":20,"lease":6000,"grace":25000,"flags":{},"jobs":{"plain":"1d29264defd4","brittle":"870d11c2cc52","patient":"e1b2f3176c20","needless":"0599e4a8ed6e","unique":"4d575a89041d","ordered":"66ab51903160","single":"6223f8fe7d50","hourly":"ed92987ea193","guarded":"7ea177663d49","debounced":"e0d68f3cb435","fair":"849203f067c5","rich":"e627c2bcc8d5","pay":"9e528db513d8","wire":"16a2dcc5ea31"}}');
INSERT INTO public.dogged_meta VALUES (1);
INSERT INTO public.dogged_once VALUES ('once/PS_dtSu7VcEix_qTQ7cjkgH7TGv', 'pay', 'pay!', 1799030801431);
INSERT INTO public.dogged_running VALUES (2, -12, 1799030801159, 1799030801165, 0, 0, 'running', 'default', 'web-1:5686:bca6e346', '');
INSERT INTO public.dogged_running VALUES (20, 1799030801303, 1799030801293, 1799030801303, 1, 0, 'running', 'default', 'web-1:5686:bca6e346', '{"orderNumber":0,"holds":[{"gate":"limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF","kind":"concurrency","rule":{"limit":1},"name":"ordered"}]}');
INSERT INTO public.dogged_running VALUES (23, 1799030801303, 1799030801302, 1799030801303, 1, 0, 'running', 'default', 'web-1:5686:bca6e346', '{"holds":[{"gate":"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7","kind":"concurrency","rule":{"limit":1},"name":"single"}]}');
INSERT INTO public.dogged_running VALUES (31, -105, 1799030801385, 1799030801386, 0, 0, 'running', 'default', 'web-1:5686:bca6e346', '');
INSERT INTO public.dogged_running VALUES (30, 1799030801386, 1799030801384, 1799030801386, 1, 0, 'running', 'default', 'web-1:5686:bca6e346', '{"checkpoint":"!4bb06f8eqY+UlZZXXOnjK6+VI97B6fA8GIqSHpjRLlPCLCo="}');
INSERT INTO public.dogged_running VALUES (33, -108, 1799030801387, 1799030801393, 0, 0, 'running', 'default', 'web-1:5686:bca6e346', '');
INSERT INTO public.dogged_running VALUES (38, -114, 1799030801400, 1799030801403, 0, 0, 'running', 'default', 'web-1:5686:bca6e346', '');
INSERT INTO public.dogged_waiting VALUES (9, 1799030801264, 1799030801264, 1799030801264, 2, 0, 'waiting', 'held', '', '{"attempts":[{"number":1,"worker":"web-1:5686:bca6e346","startedAt":1799030801232,"endedAt":1799030801232,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"replays":[{"at":1799030801264,"afterAttempt":1,"cause":"tries"}],"dueAt":1799030801264,"replayRound":1799030801262}');
INSERT INTO public.dogged_waiting VALUES (11, 1799030801268, 1799030801268, 1799030801268, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (12, 1799030801270, 1799030801270, 1799030801270, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (13, 1799030801265, 1799030801265, 1799030801273, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (14, 1799030801267, 1799030801267, 1799030801279, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (15, 1799030801269, 1799030801269, 1799030801283, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (16, 1799030801265, 1799030801265, 1799030801286, 0, 0, 'waiting', 'held', '', '');
SELECT pg_catalog.setval('public.dogged_seq', 38, true);
ALTER TABLE ONLY public.dogged_bodies
    ADD CONSTRAINT dogged_bodies_id_key UNIQUE (id);
ALTER TABLE ONLY public.dogged_bodies
    ADD CONSTRAINT dogged_bodies_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.dogged_deferred
    ADD CONSTRAINT dogged_deferred_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.dogged_ended
    ADD CONSTRAINT dogged_ended_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.dogged_forgotten
    ADD CONSTRAINT dogged_forgotten_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.dogged_gates
    ADD CONSTRAINT dogged_gates_pkey PRIMARY KEY (gate);
ALTER TABLE ONLY public.dogged_labels
    ADD CONSTRAINT dogged_labels_pkey PRIMARY KEY (label, seq);
ALTER TABLE ONLY public.dogged_lanes
    ADD CONSTRAINT dogged_lanes_pkey PRIMARY KEY (worker, lane);
ALTER TABLE ONLY public.dogged_leases
    ADD CONSTRAINT dogged_leases_pkey PRIMARY KEY (worker);
ALTER TABLE ONLY public.dogged_meta
    ADD CONSTRAINT dogged_meta_pkey PRIMARY KEY (format);
ALTER TABLE ONLY public.dogged_once
    ADD CONSTRAINT dogged_once_pkey PRIMARY KEY (marker);
ALTER TABLE ONLY public.dogged_running
    ADD CONSTRAINT dogged_running_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.dogged_waiting
    ADD CONSTRAINT dogged_waiting_pkey PRIMARY KEY (seq);
CREATE INDEX dogged_deferredlists ON public.dogged_deferred USING btree (state, queue, "position", seq);
CREATE INDEX dogged_endedlists ON public.dogged_ended USING btree (state, queue, "position", seq);
CREATE INDEX dogged_expiring ON public.dogged_gates USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX dogged_labelled ON public.dogged_labels USING btree (seq);
CREATE INDEX dogged_lots ON public.dogged_deferred USING btree (holder, job_rank, seq) WHERE (state = 'parked'::text);
CREATE INDEX dogged_remembered ON public.dogged_forgotten USING btree ("position");
CREATE INDEX dogged_waitinglists ON public.dogged_waiting USING btree (queue, "position", seq);
