CREATE TABLE "dogged_jobs" (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  queue TEXT NOT NULL,
  state TEXT NOT NULL,
  position INTEGER NOT NULL,
  job_rank INTEGER NOT NULL,
  job_at INTEGER NOT NULL,
  holder TEXT NOT NULL DEFAULT '',
  revision INTEGER NOT NULL DEFAULT 0,
  remember_until INTEGER NOT NULL,
  ledger TEXT NOT NULL DEFAULT '',
  body TEXT NOT NULL
);
CREATE INDEX "dogged_lists" ON "dogged_jobs" (state, queue, position);
CREATE INDEX "dogged_lots" ON "dogged_jobs" (holder, job_rank) WHERE state = 'parked';
CREATE TABLE "dogged_bodies" (seq INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TRIGGER "dogged_rebodied" AFTER UPDATE OF body ON "dogged_jobs"
  WHEN old.body = '' BEGIN DELETE FROM "dogged_bodies" WHERE seq = old.seq; END;
CREATE VIEW "dogged_records" AS
  SELECT seq, id, queue, state, position, job_rank, job_at, holder, revision, ledger,
    coalesce(nullif(body, ''), (SELECT body FROM "dogged_bodies" WHERE seq = job.seq), '') AS body
  FROM "dogged_jobs" AS job;
CREATE TABLE "dogged_labels" (
  label TEXT NOT NULL,
  seq INTEGER NOT NULL,
  PRIMARY KEY (label, seq)
) WITHOUT ROWID;
CREATE INDEX "dogged_labelled" ON "dogged_labels" (seq);
CREATE TABLE "dogged_gates" (
  gate TEXT PRIMARY KEY,
  version TEXT NOT NULL,
  state TEXT NOT NULL,
  expires_at INTEGER
);
CREATE INDEX "dogged_expiring" ON "dogged_gates" (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE "dogged_lanes" (
  worker TEXT NOT NULL,
  lane INTEGER NOT NULL,
  PRIMARY KEY (worker, lane)
) WITHOUT ROWID;
CREATE TABLE "dogged_meta" (format INTEGER NOT NULL);
CREATE TABLE "dogged_once" (
  marker TEXT NOT NULL PRIMARY KEY,
  job_name TEXT NOT NULL,
  job_id TEXT NOT NULL,
  finished_at BIGINT
) WITHOUT ROWID;
INSERT INTO "dogged_jobs" VALUES (1, 'completed', 'default', 'completed', 1799031776129, 1799031776124, 1799031776129, '', 1, 1799118176124, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776129,"endedAt":1799031776129,"outcome":"completed"}],"tries":1,"result":"!4bb06f8erwbXGI7JdKUAGR5UHt9Potgg04HqIBVqJufIkMH3LUZBXfBgG8Ur8RpxkfQXtEQ="}', '{"name":"plain","dispatchedAt":1799031776124,"tags":["vip"],"operationKey":"order:1"}
"completed"');
INSERT INTO "dogged_jobs" VALUES (2, 'running!', 'default', 'running', 1799031776128, 1799031776127, 1799031776128, 'web-1:7849:3dc91e55', 0, 1799118176127, '', '{"name":"plain","dispatchedAt":1799031776127,"tags":["vip"]}
"running!"');
INSERT INTO "dogged_jobs" VALUES (3, 'delayed', 'default', 'scheduled', 1799033576127, 1799033576127, 1799033576127, '', 0, 1799118176127, '', '{"name":"plain","dispatchedAt":1799031776127,"dueAt":1799033576127}
"delayed"');
INSERT INTO "dogged_jobs" VALUES (4, 'cancelled', 'default', 'cancelled', 1799031776131, 1799033576130, 1799031776131, '', 1, 1799118176130, '{}', '{"name":"plain","dispatchedAt":1799031776130,"dueAt":1799033576130}
"cancelled"');
INSERT INTO "dogged_jobs" VALUES (5, 'deleted', 'default', 'deleted', 1799031776149, 1799031776133, 1799031776149, '', 1, 1799118176133, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776148,"endedAt":1799031776149,"outcome":"deleted"}],"tries":1}', '{"name":"needless","dispatchedAt":1799031776133}
"deleted"');
INSERT INTO "dogged_jobs" VALUES (6, 'backoff?', 'default', 'scheduled', 1799033576149, 1799033576149, 1799033576149, '', 1, 1799118176133, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776148,"endedAt":1799031776149,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"dueAt":1799033576149}', '{"name":"patient","dispatchedAt":1799031776133}
"backoff?"');
INSERT INTO "dogged_jobs" VALUES (7, 'failed?', 'default', 'failed', 1799031776149, 1799031776134, 1799031776149, '', 1, 1799118176134, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776148,"endedAt":1799031776149,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}', '{"name":"brittle","dispatchedAt":1799031776134}
"failed?"');
INSERT INTO "dogged_jobs" VALUES (8, 'forgotten?', '', 'forgotten', 1799118176156, 1799031776156, 1799031776169, '', 2, 1799118176156, '', '');
INSERT INTO "dogged_jobs" VALUES (9, 'paced 1?', 'held', 'waiting', 1799031776225, 1799031776225, 1799031776225, '', 2, 1799118176177, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776192,"endedAt":1799031776192,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"replays":[{"at":1799031776225,"afterAttempt":1,"cause":"tries"}],"dueAt":1799031776225,"replayRound":1799031776223}', '{"name":"brittle","dispatchedAt":1799031776177}
"paced 1?"');
INSERT INTO "dogged_jobs" VALUES (10, 'paced 2?', 'held', 'scheduled', 1799033576225, 1799033576225, 1799033576225, '', 2, 1799118176199, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776213,"endedAt":1799031776214,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"replays":[{"at":1799031776225,"afterAttempt":1,"cause":"tries"}],"dueAt":1799033576225,"replayRound":1799031776223}', '{"name":"brittle","dispatchedAt":1799031776199}
"paced 2?"');
INSERT INTO "dogged_jobs" VALUES (11, 'rich', 'held', 'waiting', 1799031776229, 1799031776229, 1799031776229, '', 0, 1799118176229, '', '');
INSERT INTO "dogged_jobs" VALUES (12, 'encrypted', 'held', 'waiting', 1799031776229, 1799031776229, 1799031776229, '', 0, 1799118176229, '', '{"name":"plain","dispatchedAt":1799031776229}
!4bb06f8ebidWy265DthfwEz3YhaH60SFMPtO1UrpQRkbUVkAeXKGIuSJE91z');
INSERT INTO "dogged_jobs" VALUES (13, 'ann 1', 'held', 'waiting', 1799031776226, 1799031776226, 1799031776231, '', 0, 1799118176231, '', '{"name":"fair","dispatchedAt":1799031776231,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 1"');
INSERT INTO "dogged_jobs" VALUES (14, 'ann 2', 'held', 'waiting', 1799031776228, 1799031776228, 1799031776232, '', 0, 1799118176232, '', '{"name":"fair","dispatchedAt":1799031776232,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 2"');
INSERT INTO "dogged_jobs" VALUES (15, 'ann 3', 'held', 'waiting', 1799031776230, 1799031776230, 1799031776236, '', 0, 1799118176236, '', '{"name":"fair","dispatchedAt":1799031776236,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 3"');
INSERT INTO "dogged_jobs" VALUES (16, 'bob 1', 'held', 'waiting', 1799031776226, 1799031776226, 1799031776237, '', 0, 1799118176237, '', '{"name":"fair","dispatchedAt":1799031776237,"tenant":"fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL"}
"bob 1"');
INSERT INTO "dogged_jobs" VALUES (17, 'unique', 'default', 'scheduled', 1799033576238, 1799033576238, 1799033576238, '', 0, 1799118176238, '', '{"name":"unique","dispatchedAt":1799031776238,"unique":{"gate":"unique/-aDSqcq8oibeHr2yR-gKD130DxG","until":"ended"},"dueAt":1799033576238}
"unique"');
INSERT INTO "dogged_jobs" VALUES (18, 'draft 1', 'default', 'deleted', 1799031776240, 1799033576239, 1799031776240, '', 1, 1799118176239, '{"replacedBy":"draft 2"}', '{"name":"debounced","dispatchedAt":1799031776239,"dueAt":1799033576239}
"draft 1"');
INSERT INTO "dogged_jobs" VALUES (19, 'draft 2', 'default', 'scheduled', 1799033576240, 1799033576240, 1799033576240, '', 0, 1799118176240, '', '{"name":"debounced","dispatchedAt":1799031776240,"dueAt":1799033576240}
"draft 2"');
INSERT INTO "dogged_jobs" VALUES (20, 'order 1!', 'default', 'running', 1799031776257, 1799031776241, 1799031776257, 'web-1:7849:3dc91e55', 1, 1799118176241, '{"orderNumber":0,"holds":[{"gate":"limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF","kind":"concurrency","rule":{"limit":1},"name":"ordered"}]}', '{"name":"ordered","dispatchedAt":1799031776241,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 1!"');
INSERT INTO "dogged_jobs" VALUES (21, 'order 2', 'default', 'parked', 1799031776241, 1799031776241, 1799031776241, 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/1', 0, 1799118176241, '{"orderNumber":1}', '{"name":"ordered","dispatchedAt":1799031776241,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 2"');
INSERT INTO "dogged_jobs" VALUES (22, 'order 3', 'default', 'parked', 1799031776242, 1799031776242, 1799031776242, 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/2', 0, 1799118176242, '{"orderNumber":2}', '{"name":"ordered","dispatchedAt":1799031776242,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 3"');
INSERT INTO "dogged_jobs" VALUES (23, 'slot 1!', 'default', 'running', 1799031776257, 1799031776242, 1799031776257, 'web-1:7849:3dc91e55', 1, 1799118176242, '{"holds":[{"gate":"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7","kind":"concurrency","rule":{"limit":1},"name":"single"}]}', '{"name":"single","dispatchedAt":1799031776242}
"slot 1!"');
INSERT INTO "dogged_jobs" VALUES (24, 'slot 2', 'default', 'parked', 1799031776279, 1799031776263, 1799031776279, 'limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7/default', 1, 1799118176263, '{"waiting":{"gate":"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7"}}', '{"name":"single","dispatchedAt":1799031776263}
"slot 2"');
INSERT INTO "dogged_jobs" VALUES (25, 'grant 1', 'default', 'completed', 1799031776285, 1799031776264, 1799031776285, '', 1, 1799118176264, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776285,"endedAt":1799031776285,"outcome":"completed"}],"tries":1,"result":"!4bb06f8en9dzoE5Rcv0R35Q39J+a2F8z7W2JmCNQRjUNzgfxl0QkWeUIpYFpGlOvk4Ca"}', '{"name":"hourly","dispatchedAt":1799031776264}
"grant 1"');
INSERT INTO "dogged_jobs" VALUES (26, 'grant 2', 'default', 'scheduled', 1799035376279, 1799031776307, 1799035376279, '', 1, 1799118176307, '{"waiting":{"gate":"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk"}}', '{"name":"hourly","dispatchedAt":1799031776307}
"grant 2"');
INSERT INTO "dogged_jobs" VALUES (27, 'grant 3', 'default', 'parked', 1799031776309, 1799031776307, 1799031776309, 'limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk/default', 1, 1799118176307, '{"waiting":{"gate":"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk"}}', '{"name":"hourly","dispatchedAt":1799031776307}
"grant 3"');
INSERT INTO "dogged_jobs" VALUES (28, 'trip?', 'default', 'failed', 1799031776310, 1799031776308, 1799031776310, '', 2, 1799118176308, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776310,"endedAt":1799031776310,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}', '{"name":"guarded","dispatchedAt":1799031776308}
"trip?"');
INSERT INTO "dogged_jobs" VALUES (29, 'probe', 'default', 'scheduled', 1799033576311, 1799031776330, 1799033576311, '', 1, 1799118176330, '{"waiting":{"gate":"limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz"}}', '{"name":"guarded","dispatchedAt":1799031776330}
"probe"');
INSERT INTO "dogged_jobs" VALUES (30, 'pay!', 'default', 'running', 1799031776332, 1799031776331, 1799031776332, 'web-1:7849:3dc91e55', 1, 1799118176331, '{"checkpoint":"!4bb06f8ey2Q167aADz/rVh0iiuRX+FUKbYnvsnfB3R5OVRo="}', '{"name":"pay","dispatchedAt":1799031776331}
"pay!"');
INSERT INTO "dogged_jobs" VALUES (31, 'wire!', 'default', 'running', 1799031776334, 1799031776333, 1799031776334, 'web-1:7849:3dc91e55', 0, 1799118176333, '', '{"name":"wire","dispatchedAt":1799031776333}
"wire!"');
INSERT INTO "dogged_jobs" VALUES (32, 'stranded?', 'default', 'failed', 1799031776384, 1799031776382, 1799031776384, '', 5, 1799118176334, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776336,"endedAt":1799031776353,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}},{"number":2,"worker":"web-1:7849:3dc91e55","startedAt":1799031776362,"endedAt":1799031776363,"outcome":"failed","error":{"name":"DoggedError","message":"Job \"refund\": effect \"refund\" may or may not have happened. A call with the key 4fbd4f3a-8651-5f8b-a07e-1918f1127439 began at 2027-01-04T03:02:56.337Z and left no result. Ask the provider, and run \"dogged retry\" with --effect happened or --effect not-happened.","stack":"DoggedError: Job \"refund\": effect \"refund\" may or may not have happened. A call with the key 4fbd4f3a-8651-5f8b-a07e-1918f1127439 began at 2027-01-04T03:02:56.337Z and left no result. Ask the provider, and run \"dogged retry\" with --effect happened or --effect not-happened.","code":"uncertain_effect"}},{"number":3,"worker":"web-1:7849:3dc91e55","startedAt":1799031776381,"endedAt":1799031776382,"outcome":"threw","error":{"name":"TypeError","message":"Cannot read properties of undefined (reading ''id'')","stack":"TypeError: Cannot read properties of undefined (reading ''id'')"}},{"number":4,"worker":"web-1:7849:3dc91e55","startedAt":1799031776383,"endedAt":1799031776384,"outcome":"threw","error":{"name":"TypeError","message":"Cannot read properties of undefined (reading ''id'')","stack":"TypeError: Cannot read properties of undefined (reading ''id'')"}}],"dueAt":1799031776382,"uncertainEffect":{"gate":"effect/A6h717Dr4D0eLkeNPNQaI5oYegl/F7925E3TiGDMkDbGig73LuuEee5","name":"refund","starts":1},"replays":[{"at":1799031776379,"afterAttempt":2,"cause":"uncertain_effect"}],"replayRound":1799031776378,"tries":2,"exceptions":2,"cause":"tries"}', '{"name":"refund","dispatchedAt":1799031776334}
"stranded?"');
INSERT INTO "dogged_jobs" VALUES (33, '01a2dea6-6491-7102-ad9d-3108bea35bf9', 'default', 'completed', 1799031776411, 1799031776402, 1799031776411, '', 1, 1799031836402, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776410,"endedAt":1799031776411,"outcome":"completed"}],"tries":1,"result":"!4bb06f8eQdCft07fF5QUSvuahhORdjvhvHKYTeWCZcDl09SJI//DRk8GMzIIFe9qqKVVSw=="}', '{"name":"plain","dispatchedAt":1799031776402,"batch":"batch"}
"member 1"');
INSERT INTO "dogged_jobs" VALUES (34, '01a2dea6-6491-7102-ad9d-37ce4ce46825', 'default', 'running', 1799031776407, 1799031776402, 1799031776407, 'web-1:7849:3dc91e55', 0, 1799031836402, '', '{"name":"plain","dispatchedAt":1799031776402,"batch":"batch"}
"member 2!"');
INSERT INTO "dogged_jobs" VALUES (35, '01a2dea6-6492-73a8-966b-bd8d4b712175', 'default', 'scheduled', 1799033576402, 1799033576402, 1799033576402, '', 0, 1799031836402, '', '{"name":"plain","dispatchedAt":1799031776402,"batch":"batch","dueAt":1799033576402}
"member 3"');
INSERT INTO "dogged_jobs" VALUES (36, '01a2dea6-6494-723a-b464-65f1099bf44e', 'default', 'completed', 1799031776408, 1799031776404, 1799031776408, '', 1, 1799031836404, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776408,"endedAt":1799031776408,"outcome":"completed"}],"tries":1,"result":"!4bb06f8eCp957tyoz5WbiwmKGEqsPTfILwAY8HR45yJRWSeuhoj2qsGttCfAf34Q0qY="}', '{"name":"plain","dispatchedAt":1799031776404,"chain":{"id":"chain","index":0}}
"link 1"');
INSERT INTO "dogged_jobs" VALUES (37, '01a2dea6-6495-716f-acc5-5b19a6644ad0', 'default', 'failed', 1799031776408, 1799031776405, 1799031776408, '', 1, 1799031836405, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776408,"endedAt":1799031776408,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}', '{"name":"brittle","dispatchedAt":1799031776405,"chain":{"id":"broken","index":0}}
"broken 1?"');
INSERT INTO "dogged_jobs" VALUES (38, 'lost member?', 'default', 'failed', 1799031776410, 1799031776406, 1799031776410, '', 1, 1799118176406, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776410,"endedAt":1799031776410,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}', '{"name":"brittle","dispatchedAt":1799031776406,"batch":"cancelled batch"}
"lost member?"');
INSERT INTO "dogged_jobs" VALUES (39, '01a2dea6-6496-72f6-8609-0da200cea6d5', 'default', 'cancelled', 1799031776429, 1799033576406, 1799031776429, '', 1, 1799031836406, '{}', '{"name":"plain","dispatchedAt":1799031776406,"batch":"cancelled batch","dueAt":1799033576406}
"lost"');
INSERT INTO "dogged_jobs" VALUES (40, '01a2dea6-6494-723a-b464-6ccdabdc7cf8', 'default', 'completed', 1799031776412, 1799031776408, 1799031776412, '', 1, 1799031836408, '{"attempts":[{"number":1,"worker":"web-1:7849:3dc91e55","startedAt":1799031776412,"endedAt":1799031776412,"outcome":"completed"}],"tries":1,"result":"!4bb06f8em8w6R1kr2s4mzmxrkOqf2ZtBFI+HMpQ7j5uDaUBseOxSmpuDZZZ57eZgqH2Y"}', '{"name":"plain","dispatchedAt":1799031776408,"batch":"01a2dea6-6494-723a-b464-6ad516636566"}
"link 2a"');
INSERT INTO "dogged_jobs" VALUES (41, '01a2dea6-6494-723a-b464-71c708ccc6ca', 'default', 'running', 1799031776409, 1799031776408, 1799031776409, 'web-1:7849:3dc91e55', 0, 1799031836408, '', '{"name":"plain","dispatchedAt":1799031776408,"batch":"01a2dea6-6494-723a-b464-6ad516636566"}
"link 2b!"');
INSERT INTO "dogged_bodies" VALUES (11, '{"name":"rich","dispatchedAt":1799031776229}
~[{"at":1,"big":2,"map":3,"long":6},["Date","1970-01-01T00:00:00.000Z"],["BigInt","1180591620717411303424"],["Map",4,5],"é","😀","xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"]');
INSERT INTO "dogged_labels" VALUES ('operation/f-KIMLfpCAgyOgoOKoMnXHlkN9k', 1);
INSERT INTO "dogged_labels" VALUES ('tag/xSK65n2by_AwmXbhSW0XSKqzmcx', 1);
INSERT INTO "dogged_labels" VALUES ('tag/xSK65n2by_AwmXbhSW0XSKqzmcx', 2);
INSERT INTO "dogged_labels" VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 33);
INSERT INTO "dogged_labels" VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 34);
INSERT INTO "dogged_labels" VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 35);
INSERT INTO "dogged_labels" VALUES ('member/Qw7r6uy3HWiVWRySiaQxzlIO88c', 38);
INSERT INTO "dogged_labels" VALUES ('member/Qw7r6uy3HWiVWRySiaQxzlIO88c', 39);
INSERT INTO "dogged_labels" VALUES ('member/WDUyIRkBSkNdZl1fkVr9JV9_pQG', 40);
INSERT INTO "dogged_labels" VALUES ('member/WDUyIRkBSkNdZl1fkVr9JV9_pQG', 41);
INSERT INTO "dogged_gates" VALUES ('receipt/de9f9c42-8606-4674-b2b0-5c9c8af74f99', '1', '1', 1799031836048);
INSERT INTO "dogged_gates" VALUES ('control', '3147199a-97fd-412c-bed0-4c97f9b7f7eb', '{"paused":["held"],"cancelled":[],"restartAt":0}', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/9fd42f40-7a59-4700-a6fe-392d28e3d991', '1', '1', 1799031836119);
INSERT INTO "dogged_gates" VALUES ('turn/history', 'bb22c34d-d84a-40b6-a5e9-672d056e8b62', '1799031776118', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/fe6996bd-26d9-4102-b626-537487edc765', '1', '1', 1799031836120);
INSERT INTO "dogged_gates" VALUES ('turn/cancels', '00e729f7-bdfe-4109-8c6a-b8d2e7bd0f8c', '1799031776118', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/460ed331-9d41-4f73-96e0-dbcca65881e8', '1', '1', 1799031836120);
INSERT INTO "dogged_gates" VALUES ('turn/effects', '14be42c6-ad84-4730-96e3-17e348bc2f9f', '1799031776118', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/e9b00a84-9947-46bf-b3ae-8c9f6b41e252', '1', '1', 1799031836121);
INSERT INTO "dogged_gates" VALUES ('schedule/KGNa_FPnJgn8egWeAe4SBClKhDn', 'd9d0d612-e323-4cdc-a257-dd0079850377', '{"when":"every 1h","doneUntil":1799031776118}', 1801627200000);
INSERT INTO "dogged_gates" VALUES ('receipt/da0fa202-79df-4dc5-9f59-fecf6c2615c3', '1', '1', 1799031836131);
INSERT INTO "dogged_gates" VALUES ('receipt/a6a9b2e2-7d8d-4b79-b388-1dc31ebfd800', '1', '1', 1799031836222);
INSERT INTO "dogged_gates" VALUES ('receipt/466f0a12-cecc-41be-b259-84fe363e6e12', '1', '1', 1799031836224);
INSERT INTO "dogged_gates" VALUES ('replay-round', '28273ea0-ad1c-4064-b558-023bc9230018', '1799031776378', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/c1e98a43-7f09-434c-b92d-ea14cf87ed16', '1', '1', 1799031836226);
INSERT INTO "dogged_gates" VALUES ('replay-pace/vXh4JWzQzftqhqeU56eJS_rHkLg', 'cd57cdd2-8c0f-4ce2-ae97-eb35f55e7c5b', '1799035376225', 1799035376225);
INSERT INTO "dogged_gates" VALUES ('fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ/held/0', '2109971d-29f1-4404-9eb0-0a0d837d7d07', '{"lastId":"ann 3","lastRank":1799031776230}', 1799118176236);
INSERT INTO "dogged_gates" VALUES ('fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL/held/0', '59aa543e-9883-47e8-8834-327f6b93f8a2', '{"lastId":"bob 1","lastRank":1799031776226}', 1799118176237);
INSERT INTO "dogged_gates" VALUES ('unique/-aDSqcq8oibeHr2yR-gKD130DxG', '5f80204a-bad6-4900-a06a-bd05376a9868', '{"id":"unique"}', NULL);
INSERT INTO "dogged_gates" VALUES ('debounce/Y7zgLEhERIGitYbAiR7Rm9COnnC', '549c1386-a65b-4930-acef-41945c102979', '{"firstAt":1799031776239,"latestId":"draft 2"}', 1799033576240);
INSERT INTO "dogged_gates" VALUES ('order/DtL0_qQ-POCtfRuPGR_jxSR86BQ', 'adbdf734-f802-4432-893c-76bb65241bfa', '{"serving":0,"next":3,"gone":[]}', NULL);
INSERT INTO "dogged_gates" VALUES ('limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF', 'bba14ba8-f0c6-4b71-b34b-1b7bc385bad5', '{"kind":"concurrency","rule":{"limit":1},"name":"ordered","usage":{"running":1},"lines":[]}', NULL);
INSERT INTO "dogged_gates" VALUES ('limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7', '6eb4d8b5-1f9d-4d15-8ce0-6502ce0b188a', '{"kind":"concurrency","rule":{"limit":1},"name":"single","usage":{"running":1},"lines":[{"queue":"default","needs":"_LQBNis7","parked":1,"called":0,"away":0}]}', NULL);
INSERT INTO "dogged_gates" VALUES ('limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk', 'ec5925b8-d00f-44cf-8bf1-9eba61ddb817', '{"kind":"rate","rule":{"limit":1,"per":3600000},"name":"hourly","usage":{"grants":[[1799031776279,1]],"heldUntil":0},"lines":[{"queue":"default","needs":"XV_NrOlk","parked":1,"called":1,"away":0}]}', NULL);
INSERT INTO "dogged_gates" VALUES ('limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz', 'b2c0c3ed-94d0-4f7b-80a1-07f31195cf5c', '{"kind":"breaker","rule":{"failures":1,"within":60000,"cooldown":1800000},"name":"guarded","usage":{"failures":[],"probeAt":1799033576311},"lines":[{"queue":"default","needs":"0xY33Pcz","parked":0,"called":1,"away":0}]}', NULL);
INSERT INTO "dogged_gates" VALUES ('effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', '78af1456-af4f-4060-a039-f6da0587be53', '{"name":"wire","jobName":"wire","firstStartedAt":1799031776337,"starts":1,"lastStart":{"id":"wire!","attempt":1,"worker":"web-1:7849:3dc91e55","at":1799031776337},"hold":{"id":"wire!","attempt":1,"worker":"web-1:7849:3dc91e55"},"usedAt":1799031776337}', NULL);
INSERT INTO "dogged_gates" VALUES ('effect-review/0499756/effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', 'bfeb79e9-95ce-4db2-9636-4f99bf709291', '{"jobs":{"id":"wire!"}}', NULL);
INSERT INTO "dogged_gates" VALUES ('effect/A6h717Dr4D0eLkeNPNQaI5oYegl/F7925E3TiGDMkDbGig73LuuEee5', 'e42f877a-1ae3-41f2-a4c2-c182d665a538', '{"name":"refund","jobName":"refund","firstStartedAt":1799031776337,"starts":1,"lastStart":{"id":"stranded?","attempt":1,"worker":"web-1:7849:3dc91e55","at":1799031776337},"usedAt":1799031776337,"settled":{"at":1799031776379,"happened":true},"done":{"result":"","at":1799031776379}}', NULL);
INSERT INTO "dogged_gates" VALUES ('effect-review/0499756/effect/A6h717Dr4D0eLkeNPNQaI5oYegl/F7925E3TiGDMkDbGig73LuuEee5', '6fcec40f-1f20-4a26-ac9b-57e8f9352132', '{"jobs":{"id":"stranded?"}}', NULL);
INSERT INTO "dogged_gates" VALUES ('effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', 'ab4fcbe2-a9aa-4ad1-9d47-00885578b796', '{"name":"charge","jobName":"pay","firstStartedAt":1799031776337,"starts":1,"lastStart":{"id":"pay!","attempt":1,"worker":"web-1:7849:3dc91e55","at":1799031776337},"usedAt":1799031776337,"done":{"result":"!4bb06f8eKnimWGuXc6SF5pLfsMrd8HkAvJQhrmXy5fmZjtRQxblXOA==","at":1799031776338}}', NULL);
INSERT INTO "dogged_gates" VALUES ('effect-review/0499756/effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', '3b1668e1-aed1-445c-b728-17ee4912f9d4', '{"jobs":{"id":"pay!"}}', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/e49c5410-5598-4e09-8648-94bfef9e34a1', '1', '1', 1799031836379);
INSERT INTO "dogged_gates" VALUES ('receipt/98698e3d-8da4-4337-9584-cd78383629f8', '1', '1', 1799031836380);
INSERT INTO "dogged_gates" VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS', '0a8c0209-cd3d-4b41-939e-ab1dbe4170a6', '{"id":"batch","allowFailures":false,"keepFor":86400000,"pending":2,"completed":1,"deleted":0,"failed":0,"cancelled":0,"forgotten":0,"createdAt":1799031776402,"received":3,"duplicates":0,"isOpen":false,"owed":["onSuccess"]}', NULL);
INSERT INTO "dogged_gates" VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS/onSuccess', '5454d700-8109-48ab-8e3d-ea6c810e8876', '{"id":"01a2dea6-6491-7102-ad9d-2c86a04f3b99","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"gather"},"payloadText":"\"batch\""}', NULL);
INSERT INTO "dogged_gates" VALUES ('batches/8200968223597/gioNo602GOlhCP0nnWhPrQCUsoS', 'b1459fd7-276d-4b0c-9353-20525b5a3047', '"batch"', NULL);
INSERT INTO "dogged_gates" VALUES ('chain/7J7u195y18PB6e7pyXpqNNmQNzn', 'c7b32072-f58c-4acf-9dd0-691538837920', '{"id":"chain","state":"running","length":3,"index":1,"current":{"kind":"batch","id":"01a2dea6-6494-723a-b464-6ad516636566"},"failures":0,"createdAt":1799031776404,"keepFor":86400000}', NULL);
INSERT INTO "dogged_gates" VALUES ('link/7J7u195y18PB6e7pyXpqNNmQNzn/2', '5378e72d-9689-459c-9796-318038837875', '{"job":{"id":"01a2dea6-6494-723a-b464-742b7b4373de","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"gather"},"payloadText":"\"link 3\""}}', NULL);
INSERT INTO "dogged_gates" VALUES ('chains/8200968223595/7J7u195y18PB6e7pyXpqNNmQNzn', 'b4a0a218-0adc-433e-9601-bcc7956152fb', '"chain"', NULL);
INSERT INTO "dogged_gates" VALUES ('chain/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', 'ad69ec35-e068-4695-b457-73023a5fc4e7', '{"id":"broken","state":"failed","length":2,"index":0,"current":{"kind":"job","id":"01a2dea6-6495-716f-acc5-5b19a6644ad0","name":"brittle"},"failures":1,"createdAt":1799031776405,"keepFor":86400000}', NULL);
INSERT INTO "dogged_gates" VALUES ('link/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V/1', '314964c4-bce8-4b26-82bc-df734862a84e', '{"job":{"id":"01a2dea6-6495-716f-acc5-5f9c9d377ba4","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"plain"},"payloadText":"\"broken 2\""}}', NULL);
INSERT INTO "dogged_gates" VALUES ('chains/8200968223594/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', 'cd4c46ee-60b8-40f4-9a63-588f5d86085d', '"broken"', NULL);
INSERT INTO "dogged_gates" VALUES ('batch/Qw7r6uy3HWiVWRySiaQxzlIO88c', 'f21400fb-e596-486e-b60a-219b4f4f254c', '{"id":"cancelled batch","allowFailures":true,"keepFor":86400000,"pending":0,"completed":0,"deleted":0,"failed":1,"cancelled":1,"forgotten":0,"createdAt":1799031776406,"received":2,"duplicates":0,"isOpen":false,"owed":[],"stoppedBy":"cancel","finishedAt":1799031776429}', NULL);
INSERT INTO "dogged_gates" VALUES ('batches/8200968223593/Qw7r6uy3HWiVWRySiaQxzlIO88c', '79bfe6e9-8eb8-41fe-9535-8ff856d6e088', '"cancelled batch"', NULL);
INSERT INTO "dogged_gates" VALUES ('batch/WDUyIRkBSkNdZl1fkVr9JV9_pQG', '3bc3c383-ea84-4024-910e-c1336b8f9cf7', '{"id":"01a2dea6-6494-723a-b464-6ad516636566","allowFailures":true,"keepFor":86400000,"chain":{"id":"chain","index":1},"pending":1,"completed":1,"deleted":0,"failed":0,"cancelled":0,"forgotten":0,"createdAt":1799031776408,"received":0,"duplicates":0,"isOpen":false,"owed":[]}', NULL);
INSERT INTO "dogged_gates" VALUES ('batches/8200968223591/WDUyIRkBSkNdZl1fkVr9JV9_pQG', '7db67cbe-ae76-4cbc-bac5-d144ab46a70a', '"01a2dea6-6494-723a-b464-6ad516636566"', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/5f3fd2a2-5614-42dd-89c3-dcbd542539d5', '1', '1', 1799031836428);
INSERT INTO "dogged_gates" VALUES ('receipt/3ba66e6e-0566-40aa-b377-a9f4ccadbbc3', '1', '1', 1799031836429);
INSERT INTO "dogged_gates" VALUES ('turn/metrics', '01cd4e41-f3a6-471b-abf4-0abfdc23da70', '1799031776651', NULL);
INSERT INTO "dogged_gates" VALUES ('metrics/total/default', 'a39e7944-a963-406c-9574-8ca129201669', '{"tally":{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":151,"runMs":25,"waits":[0,1,3,1,3,1,0,0,1,1,0,3,3,0,1],"runs":[9,8,0,0,0,0,0,0,0,0,0,0,0,1]},"lastAt":1799031776129,"attempts":[[1799031776129,18]],"failures":[[1799031776129,9]]}', 1799636576652);
INSERT INTO "dogged_gates" VALUES ('metrics/hour/default/1799031720000', '31142d3e-4de2-473c-8368-d779de258953', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":151,"runMs":25,"waits":[0,1,3,1,3,1,0,0,1,1,0,3,3,0,1],"runs":[9,8,0,0,0,0,0,0,0,0,0,0,0,1]}', 1799035320000);
INSERT INTO "dogged_gates" VALUES ('metrics/hour/*/1799031720000', 'cd3bb08d-b5eb-4309-876d-3870067f3467', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":151,"runMs":25,"waits":[0,1,3,1,3,1,0,0,1,1,0,3,3,0,1],"runs":[9,8,0,0,0,0,0,0,0,0,0,0,0,1]}', 1799035320000);
INSERT INTO "dogged_gates" VALUES ('metrics/day/default/1799031600000', 'e603d669-fb2d-4c2b-842d-06bf7e0c4fa5', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":151,"runMs":25,"waits":[0,1,3,1,3,1,0,0,1,1,0,3,3,0,1],"runs":[9,8,0,0,0,0,0,0,0,0,0,0,0,1]}', 1799118000000);
INSERT INTO "dogged_gates" VALUES ('metrics/day/*/1799031600000', '71e18903-4be2-4a94-9b6f-02698b534e1b', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":151,"runMs":25,"waits":[0,1,3,1,3,1,0,0,1,1,0,3,3,0,1],"runs":[9,8,0,0,0,0,0,0,0,0,0,0,0,1]}', 1799118000000);
INSERT INTO "dogged_gates" VALUES ('metrics/week/default/1799028000000', '55544488-7f07-4436-a360-2de602dfe5ce', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":151,"runMs":25,"waits":[0,1,3,1,3,1,0,0,1,1,0,3,3,0,1],"runs":[9,8,0,0,0,0,0,0,0,0,0,0,0,1]}', 1799632800000);
INSERT INTO "dogged_gates" VALUES ('metrics/week/*/1799028000000', 'd39a7b28-d341-4af5-a017-dc4c29fecaaf', '{"completed":5,"failed":9,"attempts":18,"errors":11,"waitMs":151,"runMs":25,"waits":[0,1,3,1,3,1,0,0,1,1,0,3,3,0,1],"runs":[9,8,0,0,0,0,0,0,0,0,0,0,0,1]}', 1799632800000);
INSERT INTO "dogged_lanes" VALUES ('web-1:7849:3dc91e55', 0);
INSERT INTO "dogged_lanes" VALUES ('web-1:7849:3dc91e55', 1);
INSERT INTO "dogged_meta" VALUES (1);
INSERT INTO "dogged_once" VALUES ('once/PS_dtSu7VcEix_qTQ7cjkgH7TGv', 'pay', 'pay!', 1799031776356);
