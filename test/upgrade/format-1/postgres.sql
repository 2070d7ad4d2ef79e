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
INSERT INTO public.dogged_bodies VALUES (1, 1799118180147, 'completed', '{"name":"plain","dispatchedAt":1799031780147,"tags":["vip"],"operationKey":"order:1"}
"completed"');
INSERT INTO public.dogged_bodies VALUES (2, 1799118180159, 'running!', '{"name":"plain","dispatchedAt":1799031780159,"tags":["vip"]}
"running!"');
INSERT INTO public.dogged_bodies VALUES (3, 1799118180161, 'delayed', '{"name":"plain","dispatchedAt":1799031780161,"dueAt":1799033580161}
"delayed"');
INSERT INTO public.dogged_bodies VALUES (4, 1799118180162, 'cancelled', '{"name":"plain","dispatchedAt":1799031780162,"dueAt":1799033580162}
"cancelled"');
INSERT INTO public.dogged_bodies VALUES (5, 1799118180169, 'deleted', '{"name":"needless","dispatchedAt":1799031780169}
"deleted"');
INSERT INTO public.dogged_bodies VALUES (6, 1799118180170, 'backoff?', '{"name":"patient","dispatchedAt":1799031780170}
"backoff?"');
INSERT INTO public.dogged_bodies VALUES (7, 1799118180172, 'failed?', '{"name":"brittle","dispatchedAt":1799031780172}
"failed?"');
INSERT INTO public.dogged_bodies VALUES (9, 1799118180221, 'paced 1?', '{"name":"brittle","dispatchedAt":1799031780221}
"paced 1?"');
INSERT INTO public.dogged_bodies VALUES (10, 1799118180244, 'paced 2?', '{"name":"brittle","dispatchedAt":1799031780244}
"paced 2?"');
INSERT INTO public.dogged_bodies VALUES (8, 1799118180198, 'forgotten?', '');
INSERT INTO public.dogged_bodies VALUES (11, 1799118180275, 'rich', '{"name":"rich","dispatchedAt":1799031780275}
~[{"at":1,"big":2,"map":3,"long":6},["Date","1970-01-01T00:00:00.000Z"],["BigInt","1180591620717411303424"],["Map",4,5],"é","😀","xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"]');
INSERT INTO public.dogged_bodies VALUES (12, 1799118180277, 'encrypted', '{"name":"plain","dispatchedAt":1799031780277}
!4bb06f8ensMagvckHOOCxLwUgVEEFkT9NA9wy2M8dn+Xdw35yr5PuA6KRzrn');
INSERT INTO public.dogged_bodies VALUES (13, 1799118180278, 'ann 1', '{"name":"fair","dispatchedAt":1799031780278,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 1"');
INSERT INTO public.dogged_bodies VALUES (14, 1799118180281, 'ann 2', '{"name":"fair","dispatchedAt":1799031780281,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 2"');
INSERT INTO public.dogged_bodies VALUES (15, 1799118180284, 'ann 3', '{"name":"fair","dispatchedAt":1799031780284,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 3"');
INSERT INTO public.dogged_bodies VALUES (16, 1799118180286, 'bob 1', '{"name":"fair","dispatchedAt":1799031780286,"tenant":"fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL"}
"bob 1"');
INSERT INTO public.dogged_bodies VALUES (17, 1799118180287, 'unique', '{"name":"unique","dispatchedAt":1799031780287,"unique":{"gate":"unique/-aDSqcq8oibeHr2yR-gKD130DxG","until":"ended"},"dueAt":1799033580287}
"unique"');
INSERT INTO public.dogged_bodies VALUES (18, 1799118180288, 'draft 1', '{"name":"debounced","dispatchedAt":1799031780288,"dueAt":1799033580288}
"draft 1"');
INSERT INTO public.dogged_bodies VALUES (19, 1799118180289, 'draft 2', '{"name":"debounced","dispatchedAt":1799031780289,"dueAt":1799033580289}
"draft 2"');
INSERT INTO public.dogged_bodies VALUES (20, 1799118180292, 'order 1!', '{"name":"ordered","dispatchedAt":1799031780292,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 1!"');
INSERT INTO public.dogged_bodies VALUES (21, 1799118180293, 'order 2', '{"name":"ordered","dispatchedAt":1799031780293,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 2"');
INSERT INTO public.dogged_bodies VALUES (22, 1799118180294, 'order 3', '{"name":"ordered","dispatchedAt":1799031780294,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 3"');
INSERT INTO public.dogged_bodies VALUES (23, 1799118180297, 'slot 1!', '{"name":"single","dispatchedAt":1799031780297}
"slot 1!"');
INSERT INTO public.dogged_bodies VALUES (24, 1799118180319, 'slot 2', '{"name":"single","dispatchedAt":1799031780319}
"slot 2"');
INSERT INTO public.dogged_bodies VALUES (25, 1799118180320, 'grant 1', '{"name":"hourly","dispatchedAt":1799031780320}
"grant 1"');
INSERT INTO public.dogged_bodies VALUES (26, 1799118180344, 'grant 2', '{"name":"hourly","dispatchedAt":1799031780344}
"grant 2"');
INSERT INTO public.dogged_bodies VALUES (27, 1799118180345, 'grant 3', '{"name":"hourly","dispatchedAt":1799031780345}
"grant 3"');
INSERT INTO public.dogged_bodies VALUES (28, 1799118180346, 'trip?', '{"name":"guarded","dispatchedAt":1799031780346}
"trip?"');
INSERT INTO public.dogged_bodies VALUES (29, 1799118180369, 'probe', '{"name":"guarded","dispatchedAt":1799031780369}
"probe"');
INSERT INTO public.dogged_bodies VALUES (30, 1799118180370, 'pay!', '{"name":"pay","dispatchedAt":1799031780370}
"pay!"');
INSERT INTO public.dogged_bodies VALUES (31, 1799118180371, 'wire!', '{"name":"wire","dispatchedAt":1799031780371}
"wire!"');
INSERT INTO public.dogged_bodies VALUES (32, 1799118180374, 'stranded?', '{"name":"refund","dispatchedAt":1799031780374}
"stranded?"');
INSERT INTO public.dogged_bodies VALUES (33, 1799031840436, '01a2dea6-7453-733e-b2cb-82bc050c8cfa', '{"name":"plain","dispatchedAt":1799031780436,"batch":"batch"}
"member 1"');
INSERT INTO public.dogged_bodies VALUES (34, 1799031840436, '01a2dea6-7453-733e-b2cb-849beabc8331', '{"name":"plain","dispatchedAt":1799031780436,"batch":"batch"}
"member 2!"');
INSERT INTO public.dogged_bodies VALUES (35, 1799031840436, '01a2dea6-7453-733e-b2cb-8a7e60470c1e', '{"name":"plain","dispatchedAt":1799031780436,"batch":"batch","dueAt":1799033580436}
"member 3"');
INSERT INTO public.dogged_bodies VALUES (36, 1799031840439, '01a2dea6-7457-7084-946b-cca92782f804', '{"name":"plain","dispatchedAt":1799031780439,"chain":{"id":"chain","index":0}}
"link 1"');
INSERT INTO public.dogged_bodies VALUES (37, 1799031840442, '01a2dea6-745a-721a-8249-ee4066014a2f', '{"name":"brittle","dispatchedAt":1799031780442,"chain":{"id":"broken","index":0}}
"broken 1?"');
INSERT INTO public.dogged_bodies VALUES (38, 1799031840443, '01a2dea6-7457-7084-946b-d5a232e7b631', '{"name":"plain","dispatchedAt":1799031780443,"batch":"01a2dea6-7457-7084-946b-d24b209449c9"}
"link 2a"');
INSERT INTO public.dogged_bodies VALUES (39, 1799031840443, '01a2dea6-7457-7084-946b-db28d2adc685', '{"name":"plain","dispatchedAt":1799031780443,"batch":"01a2dea6-7457-7084-946b-d24b209449c9"}
"link 2b!"');
INSERT INTO public.dogged_bodies VALUES (40, 1799118180449, 'lost member?', '{"name":"brittle","dispatchedAt":1799031780449,"batch":"cancelled batch"}
"lost member?"');
INSERT INTO public.dogged_bodies VALUES (41, 1799031840449, '01a2dea6-745f-72b0-903b-881d6cc7d7dc', '{"name":"plain","dispatchedAt":1799031780449,"batch":"cancelled batch","dueAt":1799033580449}
"lost"');
INSERT INTO public.dogged_deferred VALUES (3, 1799033580161, 1799033580161, 1799033580161, 0, 0, 'scheduled', 'default', '', '');
INSERT INTO public.dogged_deferred VALUES (6, 1799033580174, 1799033580174, 1799033580174, 1, 0, 'scheduled', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780173,"endedAt":1799031780174,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"dueAt":1799033580174}');
INSERT INTO public.dogged_deferred VALUES (10, 1799033580272, 1799033580272, 1799033580272, 2, 0, 'scheduled', 'held', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780246,"endedAt":1799031780246,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"replays":[{"at":1799031780272,"afterAttempt":1,"cause":"tries"}],"dueAt":1799033580272,"replayRound":1799031780270}');
INSERT INTO public.dogged_deferred VALUES (17, 1799033580287, 1799033580287, 1799033580287, 0, 0, 'scheduled', 'default', '', '');
INSERT INTO public.dogged_deferred VALUES (19, 1799033580289, 1799033580289, 1799033580289, 0, 0, 'scheduled', 'default', '', '');
INSERT INTO public.dogged_deferred VALUES (21, 1799031780293, 1799031780293, 1799031780293, 0, 0, 'parked', 'default', 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/1', '{"orderNumber":1}');
INSERT INTO public.dogged_deferred VALUES (22, 1799031780294, 1799031780294, 1799031780294, 0, 0, 'parked', 'default', 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/2', '{"orderNumber":2}');
INSERT INTO public.dogged_deferred VALUES (24, 1799031780321, 1799031780319, 1799031780321, 1, 0, 'parked', 'default', 'limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7/default', '{"waiting":{"gate":"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7"}}');
INSERT INTO public.dogged_deferred VALUES (26, 1799035380323, 1799031780344, 1799035380323, 1, 0, 'scheduled', 'default', '', '{"waiting":{"gate":"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk"}}');
INSERT INTO public.dogged_deferred VALUES (27, 1799031780346, 1799031780345, 1799031780346, 1, 0, 'parked', 'default', 'limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk/default', '{"waiting":{"gate":"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk"}}');
INSERT INTO public.dogged_deferred VALUES (29, 1799033580350, 1799031780369, 1799033580350, 1, 0, 'scheduled', 'default', '', '{"waiting":{"gate":"limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz"}}');
INSERT INTO public.dogged_deferred VALUES (35, 1799033580436, 1799033580436, 1799033580436, 0, 0, 'scheduled', 'default', '', '');
INSERT INTO public.dogged_ended VALUES (1, 1799031780165, 1799031780147, 1799031780165, 1, 322, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780164,"endedAt":1799031780165,"outcome":"completed"}],"tries":1,"result":"!4bb06f8e3hHc+onJlyt/crgLHaZQcvi5dyJF9SMknq5aeu+3GvKFAB/Umb17nfaLGbqERIg="}');
INSERT INTO public.dogged_ended VALUES (4, 1799031780166, 1799033580162, 1799031780166, 1, 81, 'cancelled', 'default', '', '{}');
INSERT INTO public.dogged_ended VALUES (7, 1799031780174, 1799031780172, 1799031780174, 1, 0, 'failed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780173,"endedAt":1799031780174,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}');
INSERT INTO public.dogged_ended VALUES (5, 1799031780174, 1799031780169, 1799031780174, 1, 196, 'deleted', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780173,"endedAt":1799031780174,"outcome":"deleted"}],"tries":1}');
INSERT INTO public.dogged_ended VALUES (18, 1799031780289, 1799033580288, 1799031780289, 1, 105, 'deleted', 'default', '', '{"replacedBy":"draft 2"}');
INSERT INTO public.dogged_ended VALUES (25, 1799031780324, 1799031780320, 1799031780324, 1, 277, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780324,"endedAt":1799031780324,"outcome":"completed"}],"tries":1,"result":"!4bb06f8eEX7cYnO+888fUTgddjYAhoaUOQvmEi4oqrdg34aosj0tYHasunHh2jMi5bf7"}');
INSERT INTO public.dogged_ended VALUES (28, 1799031780349, 1799031780346, 1799031780349, 2, 0, 'failed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780349,"endedAt":1799031780349,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}');
INSERT INTO public.dogged_ended VALUES (32, 1799031780420, 1799031780418, 1799031780420, 5, 0, 'failed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780377,"endedAt":1799031780389,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}},{"number":2,"worker":"web-1:7949:66019549","startedAt":1799031780391,"endedAt":1799031780392,"outcome":"failed","error":{"name":"DoggedError","message":"Job \"refund\": effect \"refund\" may or may not have happened. A call with the key 4fbd4f3a-8651-5f8b-a07e-1918f1127439 began at 2027-01-04T03:03:00.378Z and left no result. Ask the provider, and run \"dogged retry\" with --effect happened or --effect not-happened.","stack":"DoggedError: Job \"refund\": effect \"refund\" may or may not have happened. A call with the key 4fbd4f3a-8651-5f8b-a07e-1918f1127439 began at 2027-01-04T03:03:00.378Z and left no result. Ask the provider, and run \"dogged retry\" with --effect happened or --effect not-happened.","code":"uncertain_effect"}},{"number":3,"worker":"web-1:7949:66019549","startedAt":1799031780414,"endedAt":1799031780418,"outcome":"threw","error":{"name":"TypeError","message":"Cannot read properties of undefined (reading ''id'')","stack":"TypeError: Cannot read properties of undefined (reading ''id'')"}},{"number":4,"worker":"web-1:7949:66019549","startedAt":1799031780419,"endedAt":1799031780420,"outcome":"threw","error":{"name":"TypeError","message":"Cannot read properties of undefined (reading ''id'')","stack":"TypeError: Cannot read properties of undefined (reading ''id'')"}}],"dueAt":1799031780418,"uncertainEffect":{"gate":"effect/A6h717Dr4D0eLkeNPNQaI5oYegl/F7925E3TiGDMkDbGig73LuuEee5","name":"refund","starts":1},"replays":[{"at":1799031780405,"afterAttempt":2,"cause":"uncertain_effect"}],"replayRound":1799031780401,"tries":2,"exceptions":2,"cause":"tries"}');
INSERT INTO public.dogged_ended VALUES (36, 1799031780442, 1799031780439, 1799031780442, 1, 308, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780442,"endedAt":1799031780442,"outcome":"completed"}],"tries":1,"result":"!4bb06f8ev8gvKoikANfuiW6QMb2Css85WH15gPHP2zKcfJ97Nl+tbN4P2SDxyeH2l7M="}');
INSERT INTO public.dogged_ended VALUES (37, 1799031780449, 1799031780442, 1799031780449, 1, 0, 'failed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780449,"endedAt":1799031780449,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}');
INSERT INTO public.dogged_ended VALUES (33, 1799031780449, 1799031780436, 1799031780449, 1, 297, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780449,"endedAt":1799031780449,"outcome":"completed"}],"tries":1,"result":"!4bb06f8epZCCsTUlG4ZOfKrFc6EYpQ24TBjlX0p0HmmYNfIHQMtJa21I5dOVIe5rp8q/6Q=="}');
INSERT INTO public.dogged_ended VALUES (38, 1799031780454, 1799031780443, 1799031780454, 1, 323, 'completed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780453,"endedAt":1799031780454,"outcome":"completed"}],"tries":1,"result":"!4bb06f8eLXmZIbFdU1NYaof1AyhZBPvUGK9Q3sZkXkByf6hR0TH83S9kU6eaOC1qpRzs"}');
INSERT INTO public.dogged_ended VALUES (40, 1799031780459, 1799031780449, 1799031780459, 1, 0, 'failed', 'default', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780459,"endedAt":1799031780459,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}');
INSERT INTO public.dogged_ended VALUES (41, 1799031780479, 1799033580449, 1799031780479, 1, 102, 'cancelled', 'default', '', '{}');
INSERT INTO public.dogged_forgotten VALUES (8, 1799118180198, 1799031780198, 1799031780268, 2, 0, 'forgotten', '', '', '');
INSERT INTO public.dogged_gates VALUES ('control', 'a845700e-8670-49aa-87da-1b4f88d8453e', '{"paused":["held"],"cancelled":[],"restartAt":0}', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/1724349b-acf4-495f-b6bc-5f089778e4ed', '1', '1', 1799031839977);
INSERT INTO public.dogged_gates VALUES ('receipt/8c0a9a10-1d3e-4dda-a6d5-c5fe84d42dae', '1', '1', 1799031840113);
INSERT INTO public.dogged_gates VALUES ('turn/history', 'f21c35d7-db34-4e37-853d-a5fb4196be4c', '1799031780108', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/544e8665-d8f0-4d09-ab42-7e4a35306d14', '1', '1', 1799031840136);
INSERT INTO public.dogged_gates VALUES ('turn/cancels', '3c097bd7-fc5d-41da-b619-25b55ece0eba', '1799031780108', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/0da6d3d9-c3c9-4648-9adc-46b3dbb1940b', '1', '1', 1799031840132);
INSERT INTO public.dogged_gates VALUES ('turn/effects', '1fdaec8d-9374-4859-b4a9-5c4702b0dd1a', '1799031780109', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/68d40a30-b038-4136-abe5-4221cc68e985', '1', '1', 1799031840140);
INSERT INTO public.dogged_gates VALUES ('schedule/KGNa_FPnJgn8egWeAe4SBClKhDn', 'bd9bd3fc-d2ed-499c-bfe6-d381759cebf9', '{"when":"every 1h","doneUntil":1799031780109}', 1801627200000);
INSERT INTO public.dogged_gates VALUES ('receipt/4616e209-65f5-4262-9227-f8a7adc1a665', '1', '1', 1799031840166);
INSERT INTO public.dogged_gates VALUES ('receipt/aa097bca-e058-4ec0-aa6a-7208078bb24a', '1', '1', 1799031840268);
INSERT INTO public.dogged_gates VALUES ('receipt/03b8fe5c-bff9-4a8f-99a1-48bf4aded24c', '1', '1', 1799031840270);
INSERT INTO public.dogged_gates VALUES ('receipt/53c16f2e-2dac-4281-88e7-12a4f722c8d4', '1', '1', 1799031840273);
INSERT INTO public.dogged_gates VALUES ('replay-pace/vXh4JWzQzftqhqeU56eJS_rHkLg', '95241b5d-830c-4ec9-92be-d92f6c3ed411', '1799035380272', 1799035380272);
INSERT INTO public.dogged_gates VALUES ('fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ/held/0', '4f113098-57ee-40d8-81b5-f333607292e9', '{"lastId":"ann 3","lastRank":1799031780277}', 1799118180284);
INSERT INTO public.dogged_gates VALUES ('fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL/held/0', 'f8d95c50-d5c7-4014-a061-f4fbdb994df4', '{"lastId":"bob 1","lastRank":1799031780273}', 1799118180286);
INSERT INTO public.dogged_gates VALUES ('unique/-aDSqcq8oibeHr2yR-gKD130DxG', 'b574817c-9007-40a2-a538-6cb65b23ef24', '{"id":"unique"}', NULL);
INSERT INTO public.dogged_gates VALUES ('debounce/Y7zgLEhERIGitYbAiR7Rm9COnnC', '4d895ba1-e494-4293-9535-7f69b4d32432', '{"firstAt":1799031780288,"latestId":"draft 2"}', 1799033580289);
INSERT INTO public.dogged_gates VALUES ('receipt/f15ae84a-a3df-457b-98cd-1b410e0d4d71', '1', '1', 1799031840402);
INSERT INTO public.dogged_gates VALUES ('order/DtL0_qQ-POCtfRuPGR_jxSR86BQ', '972f679f-d449-42b5-b016-8147907d7dca', '{"serving":0,"next":3,"gone":[]}', NULL);
INSERT INTO public.dogged_gates VALUES ('limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF', '52ab19c8-197c-4842-a959-0e15768ad9a3', '{"kind":"concurrency","rule":{"limit":1},"name":"ordered","usage":{"running":1},"lines":[]}', NULL);
INSERT INTO public.dogged_gates VALUES ('limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7', 'eec17f8d-9476-458e-b5b1-fc638c266372', '{"kind":"concurrency","rule":{"limit":1},"name":"single","usage":{"running":1},"lines":[{"queue":"default","needs":"_LQBNis7","parked":1,"called":0,"away":0}]}', NULL);
INSERT INTO public.dogged_gates VALUES ('limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk', '76925be0-6ec5-49fc-97f7-fa59039bc4b1', '{"kind":"rate","rule":{"limit":1,"per":3600000},"name":"hourly","usage":{"grants":[[1799031780323,1]],"heldUntil":0},"lines":[{"queue":"default","needs":"XV_NrOlk","parked":1,"called":1,"away":0}]}', NULL);
INSERT INTO public.dogged_gates VALUES ('limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz', '44eef782-539a-499b-a511-005ad5fe9536', '{"kind":"breaker","rule":{"failures":1,"within":60000,"cooldown":1800000},"name":"guarded","usage":{"failures":[],"probeAt":1799033580350},"lines":[{"queue":"default","needs":"0xY33Pcz","parked":0,"called":1,"away":0}]}', NULL);
INSERT INTO public.dogged_gates VALUES ('effect-review/0499756/effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', '4ff3ef6c-8b4b-444f-8707-576d5aa8a88a', '{"jobs":{"id":"pay!"}}', NULL);
INSERT INTO public.dogged_gates VALUES ('effect-review/0499756/effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', '5cef4573-2447-410a-b05f-c1a9595e5132', '{"jobs":{"id":"wire!"}}', NULL);
INSERT INTO public.dogged_gates VALUES ('effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', '5ed72186-c477-4991-92f5-8dc866ec1453', '{"name":"wire","jobName":"wire","firstStartedAt":1799031780375,"starts":1,"lastStart":{"id":"wire!","attempt":1,"worker":"web-1:7949:66019549","at":1799031780375},"hold":{"id":"wire!","attempt":1,"worker":"web-1:7949:66019549"},"usedAt":1799031780375}', NULL);
INSERT INTO public.dogged_gates VALUES ('effect-review/0499756/effect/A6h717Dr4D0eLkeNPNQaI5oYegl/F7925E3TiGDMkDbGig73LuuEee5', 'f7000327-949f-421c-9da8-c213935739a5', '{"jobs":{"id":"stranded?"}}', NULL);
INSERT INTO public.dogged_gates VALUES ('effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', '96ccca71-1dab-491b-bde5-da6008efdcd0', '{"name":"charge","jobName":"pay","firstStartedAt":1799031780375,"starts":1,"lastStart":{"id":"pay!","attempt":1,"worker":"web-1:7949:66019549","at":1799031780375},"usedAt":1799031780375,"done":{"result":"!4bb06f8ee/TW3Rytsri4t69MPlIxzBGt+8fuO27WUQvXxGbRbkL9qw==","at":1799031780378}}', NULL);
INSERT INTO public.dogged_gates VALUES ('replay-round', 'bae3dda1-d527-4845-8593-0efaca4a955c', '1799031780401', NULL);
INSERT INTO public.dogged_gates VALUES ('effect/A6h717Dr4D0eLkeNPNQaI5oYegl/F7925E3TiGDMkDbGig73LuuEee5', '44348fbe-3456-45d0-b57a-03030222a906', '{"name":"refund","jobName":"refund","firstStartedAt":1799031780378,"starts":1,"lastStart":{"id":"stranded?","attempt":1,"worker":"web-1:7949:66019549","at":1799031780378},"usedAt":1799031780378,"settled":{"at":1799031780405,"happened":true},"done":{"result":"","at":1799031780405}}', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/ad5ef839-cec3-4d8b-8ae1-8959f8da304d', '1', '1', 1799031840405);
INSERT INTO public.dogged_gates VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS/onSuccess', '4e44624c-4503-41e5-89e1-5ec68d66628c', '{"id":"01a2dea6-7453-733e-b2cb-7de10225a78d","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"gather"},"payloadText":"\"batch\""}', NULL);
INSERT INTO public.dogged_gates VALUES ('batches/8200968219563/gioNo602GOlhCP0nnWhPrQCUsoS', '0db90394-7429-42c7-94d5-ecefacfd9b93', '"batch"', NULL);
INSERT INTO public.dogged_gates VALUES ('chains/8200968219560/7J7u195y18PB6e7pyXpqNNmQNzn', '068ca0fc-fd55-4eb0-8bb8-a47ec92c3539', '"chain"', NULL);
INSERT INTO public.dogged_gates VALUES ('link/7J7u195y18PB6e7pyXpqNNmQNzn/2', '5e130fd3-5a73-474d-9584-409ffff000cd', '{"job":{"id":"01a2dea6-7457-7084-946b-dc539b1985f4","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"gather"},"payloadText":"\"link 3\""}}', NULL);
INSERT INTO public.dogged_gates VALUES ('chains/8200968219557/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', 'f93da566-531b-4040-a671-3f59a90655a0', '"broken"', NULL);
INSERT INTO public.dogged_gates VALUES ('chain/7J7u195y18PB6e7pyXpqNNmQNzn', 'd8f42d96-6dad-472c-918f-b0af009fa5a1', '{"id":"chain","state":"running","length":3,"index":1,"current":{"kind":"batch","id":"01a2dea6-7457-7084-946b-d24b209449c9"},"failures":0,"createdAt":1799031780439,"keepFor":86400000}', NULL);
INSERT INTO public.dogged_gates VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS', '989d17c4-1622-44d4-af97-225eaab61bd8', '{"id":"batch","allowFailures":false,"keepFor":86400000,"pending":2,"completed":1,"deleted":0,"failed":0,"cancelled":0,"forgotten":0,"createdAt":1799031780436,"received":3,"duplicates":0,"isOpen":false,"owed":["onSuccess"]}', NULL);
INSERT INTO public.dogged_gates VALUES ('chain/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', 'c498bac6-a714-4c13-b06a-964cd6d0fdad', '{"id":"broken","state":"failed","length":2,"index":0,"current":{"kind":"job","id":"01a2dea6-745a-721a-8249-ee4066014a2f","name":"brittle"},"failures":1,"createdAt":1799031780442,"keepFor":86400000}', NULL);
INSERT INTO public.dogged_gates VALUES ('link/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V/1', '9673c294-ba11-4acc-bca6-4e7f3f1a5d99', '{"job":{"id":"01a2dea6-745a-721a-8249-f2c49dad958c","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"plain"},"payloadText":"\"broken 2\""}}', NULL);
INSERT INTO public.dogged_gates VALUES ('batches/8200968219550/Qw7r6uy3HWiVWRySiaQxzlIO88c', '8b85db8b-5311-4f82-a6f8-6f66a5ef2eba', '"cancelled batch"', NULL);
INSERT INTO public.dogged_gates VALUES ('batch/Qw7r6uy3HWiVWRySiaQxzlIO88c', 'd3648180-b8c9-44e0-858e-9b003cbfa4e9', '{"id":"cancelled batch","allowFailures":true,"keepFor":86400000,"pending":0,"completed":0,"deleted":0,"failed":1,"cancelled":1,"forgotten":0,"createdAt":1799031780449,"received":2,"duplicates":0,"isOpen":false,"owed":[],"stoppedBy":"cancel","finishedAt":1799031780479}', NULL);
INSERT INTO public.dogged_gates VALUES ('batches/8200968219556/d_Wt5L2gPao9eppAAzdBaXrEH_b', '10461f4f-8aa4-4906-85b7-131269e66dd1', '"01a2dea6-7457-7084-946b-d24b209449c9"', NULL);
INSERT INTO public.dogged_gates VALUES ('batch/d_Wt5L2gPao9eppAAzdBaXrEH_b', '2f594ab3-6c47-42b2-95d6-1c40a211c917', '{"id":"01a2dea6-7457-7084-946b-d24b209449c9","allowFailures":true,"keepFor":86400000,"chain":{"id":"chain","index":1},"pending":1,"completed":1,"deleted":0,"failed":0,"cancelled":0,"forgotten":0,"createdAt":1799031780443,"received":0,"duplicates":0,"isOpen":false,"owed":[]}', NULL);
INSERT INTO public.dogged_gates VALUES ('receipt/a34791c7-af34-4848-aaf2-9349e07c01d8', '1', '1', 1799031840476);
INSERT INTO public.dogged_gates VALUES ('receipt/0067b2de-1239-4cbe-a4a8-3de4b8b8b4f5', '1', '1', 1799031840480);
INSERT INTO public.dogged_gates VALUES ('turn/metrics', 'a9c0b23e-5162-4634-ae4b-545717ad5ca5', '1799031780677', NULL);
INSERT INTO public.dogged_gates VALUES ('metrics/day/*/1799031600000', '40e0177a-310c-4385-86b5-0ea62c050621', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":96,"runMs":23,"waits":[0,2,4,4,2,0,0,1,0,3,0,1,0,1],"runs":[9,7,0,0,1,0,0,0,0,0,1]}', 1799118000000);
INSERT INTO public.dogged_gates VALUES ('metrics/day/default/1799031600000', '4997b361-c894-42e7-a39d-be7c8d745a47', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":96,"runMs":23,"waits":[0,2,4,4,2,0,0,1,0,3,0,1,0,1],"runs":[9,7,0,0,1,0,0,0,0,0,1]}', 1799118000000);
INSERT INTO public.dogged_gates VALUES ('metrics/hour/*/1799031780000', '997fe7b9-7bff-48dd-b041-9c2686c6d3d2', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":96,"runMs":23,"waits":[0,2,4,4,2,0,0,1,0,3,0,1,0,1],"runs":[9,7,0,0,1,0,0,0,0,0,1]}', 1799035380000);
INSERT INTO public.dogged_gates VALUES ('metrics/hour/default/1799031780000', 'ade2e585-3fe1-46a3-904b-72f14400cba1', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":96,"runMs":23,"waits":[0,2,4,4,2,0,0,1,0,3,0,1,0,1],"runs":[9,7,0,0,1,0,0,0,0,0,1]}', 1799035380000);
INSERT INTO public.dogged_gates VALUES ('metrics/total/default', '4cb443b1-1145-46d6-9e9d-45be78b95e92', '{"tally":{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":96,"runMs":23,"waits":[0,2,4,4,2,0,0,1,0,3,0,1,0,1],"runs":[9,7,0,0,1,0,0,0,0,0,1]},"lastAt":1799031780165,"attempts":[[1799031780165,18]],"failures":[[1799031780165,9]]}', 1799636580679);
INSERT INTO public.dogged_gates VALUES ('metrics/week/*/1799028000000', 'b3ac3912-3271-45e8-bdbc-e8e055b7bd10', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":96,"runMs":23,"waits":[0,2,4,4,2,0,0,1,0,3,0,1,0,1],"runs":[9,7,0,0,1,0,0,0,0,0,1]}', 1799632800000);
INSERT INTO public.dogged_gates VALUES ('metrics/week/default/1799028000000', '66383ce5-2d4e-4b93-a9e7-8caf949b2cc3', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":96,"runMs":23,"waits":[0,2,4,4,2,0,0,1,0,3,0,1,0,1],"runs":[9,7,0,0,1,0,0,0,0,0,1]}', 1799632800000);
INSERT INTO public.dogged_labels VALUES (1, 'operation/f-KIMLfpCAgyOgoOKoMnXHlkN9k');
INSERT INTO public.dogged_labels VALUES (1, 'tag/xSK65n2by_AwmXbhSW0XSKqzmcx');
INSERT INTO public.dogged_labels VALUES (2, 'tag/xSK65n2by_AwmXbhSW0XSKqzmcx');
INSERT INTO public.dogged_labels VALUES (33, 'member/gioNo602GOlhCP0nnWhPrQCUsoS');
INSERT INTO public.dogged_labels VALUES (34, 'member/gioNo602GOlhCP0nnWhPrQCUsoS');
INSERT INTO public.dogged_labels VALUES (35, 'member/gioNo602GOlhCP0nnWhPrQCUsoS');
INSERT INTO public.dogged_labels VALUES (38, 'member/d_Wt5L2gPao9eppAAzdBaXrEH_b');
INSERT INTO public.dogged_labels VALUES (39, 'member/d_Wt5L2gPao9eppAAzdBaXrEH_b');
INSERT INTO public.dogged_labels VALUES (40, 'member/Qw7r6uy3HWiVWRySiaQxzlIO88c');
INSERT INTO public.dogged_labels VALUES (41, 'member/Qw7r6uy3HWiVWRySiaQxzlIO88c');
INSERT INTO public.dogged_lanes VALUES ('web-1:7949:66019549', 1, 0, 'applied');
INSERT INTO public.dogged_lanes VALUES ('web-1:7949:66019549', 2, 0, 'applied');
INSERT INTO public.dogged_lanes VALUES ('web-1:7949:66019549', 0, 53, 'applied');
INSERT INTO public.dogged_leases VALUES ('web-1:7949:66019549', 1799031788102, 0, '{"host":"web-1","pid":7949,"kind":"in-process","startedAt":1799031779995,"clockSkew":0,"queues":[{"name":"default","weight":1},{"name":"held","weight":1}],"concurrency":20,"lease":6000,"grace":25000,"flags":{},"jobs":{"plain":"1d29264defd4","brittle":"870d11c2cc52","patient":"e1b2f3176c20","needless":"0599e4a8ed6e","unique":"4d575a89041d","ordered":"66ab51903160","single":"6223f8fe7d50","hourly":"ed92987ea193","guarded":"7ea177663d49","debounced":"e0d68f3cb435","fair":"849203f067c5","rich":"e627c2bcc8d5","pay":"9e528db513d8","refund":"714497ab4d12","gather":"a7c92701e3eb","wire":"cb47de850de4"}}');
INSERT INTO public.dogged_meta VALUES (1);
INSERT INTO public.dogged_once VALUES ('once/PS_dtSu7VcEix_qTQ7cjkgH7TGv', 'pay', 'pay!', 1799031780403);
INSERT INTO public.dogged_running VALUES (2, -9, 1799031780159, 1799031780161, 0, 0, 'running', 'default', 'web-1:7949:66019549', '');
INSERT INTO public.dogged_running VALUES (20, 1799031780299, 1799031780292, 1799031780299, 1, 0, 'running', 'default', 'web-1:7949:66019549', '{"orderNumber":0,"holds":[{"gate":"limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF","kind":"concurrency","rule":{"limit":1},"name":"ordered"}]}');
INSERT INTO public.dogged_running VALUES (23, 1799031780299, 1799031780297, 1799031780299, 1, 0, 'running', 'default', 'web-1:7949:66019549', '{"holds":[{"gate":"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7","kind":"concurrency","rule":{"limit":1},"name":"single"}]}');
INSERT INTO public.dogged_running VALUES (30, 1799031780370, 1799031780370, 1799031780370, 1, 0, 'running', 'default', 'web-1:7949:66019549', '{"checkpoint":"!4bb06f8e7p47Ibpf8JJYuJjjdZYYnbFLLxh6agFHLuYgDys="}');
INSERT INTO public.dogged_running VALUES (31, -99, 1799031780371, 1799031780372, 0, 2, 'running', 'default', 'web-1:7949:66019549', '');
INSERT INTO public.dogged_running VALUES (34, -138, 1799031780436, 1799031780441, 0, 0, 'running', 'default', 'web-1:7949:66019549', '');
INSERT INTO public.dogged_running VALUES (39, -141, 1799031780443, 1799031780446, 0, 0, 'running', 'default', 'web-1:7949:66019549', '');
INSERT INTO public.dogged_waiting VALUES (9, 1799031780272, 1799031780272, 1799031780272, 2, 0, 'waiting', 'held', '', '{"attempts":[{"number":1,"worker":"web-1:7949:66019549","startedAt":1799031780223,"endedAt":1799031780223,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"replays":[{"at":1799031780272,"afterAttempt":1,"cause":"tries"}],"dueAt":1799031780272,"replayRound":1799031780270}');
INSERT INTO public.dogged_waiting VALUES (11, 1799031780275, 1799031780275, 1799031780275, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (12, 1799031780277, 1799031780277, 1799031780277, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (13, 1799031780273, 1799031780273, 1799031780278, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (14, 1799031780275, 1799031780275, 1799031780281, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (15, 1799031780277, 1799031780277, 1799031780284, 0, 0, 'waiting', 'held', '', '');
INSERT INTO public.dogged_waiting VALUES (16, 1799031780273, 1799031780273, 1799031780286, 0, 0, 'waiting', 'held', '', '');
SELECT pg_catalog.setval('public.dogged_seq', 41, true);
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
