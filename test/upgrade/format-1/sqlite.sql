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
INSERT INTO "dogged_jobs" VALUES (1, 'completed', 'default', 'completed', 1799030797245, 1799030797240, 1799030797245, '', 1, 1799117197240, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797245,"endedAt":1799030797245,"outcome":"completed"}],"tries":1,"result":"!4bb06f8e0fZkqrnEIqPwKk6vVAOOewTd/IB/rwo3aBFNO0ITW29tXha6NERBMpznOexHNho="}', '{"name":"plain","dispatchedAt":1799030797240,"tags":["vip"],"operationKey":"order:1"}
"completed"');
INSERT INTO "dogged_jobs" VALUES (2, 'running!', 'default', 'running', 1799030797244, 1799030797242, 1799030797244, 'web-1:5577:90fabf64', 0, 1799117197242, '', '{"name":"plain","dispatchedAt":1799030797242,"tags":["vip"]}
"running!"');
INSERT INTO "dogged_jobs" VALUES (3, 'delayed', 'default', 'scheduled', 1799032597246, 1799032597246, 1799032597246, '', 0, 1799117197246, '', '{"name":"plain","dispatchedAt":1799030797246,"dueAt":1799032597246}
"delayed"');
INSERT INTO "dogged_jobs" VALUES (4, 'cancelled', 'default', 'cancelled', 1799030797248, 1799032597246, 1799030797248, '', 1, 1799117197246, '{}', '{"name":"plain","dispatchedAt":1799030797246,"dueAt":1799032597246}
"cancelled"');
INSERT INTO "dogged_jobs" VALUES (5, 'deleted', 'default', 'deleted', 1799030797264, 1799030797250, 1799030797264, '', 1, 1799117197250, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797263,"endedAt":1799030797264,"outcome":"deleted"}],"tries":1}', '{"name":"needless","dispatchedAt":1799030797250}
"deleted"');
INSERT INTO "dogged_jobs" VALUES (6, 'backoff?', 'default', 'scheduled', 1799032597263, 1799032597263, 1799032597263, '', 1, 1799117197250, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797263,"endedAt":1799030797263,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"dueAt":1799032597263}', '{"name":"patient","dispatchedAt":1799030797250}
"backoff?"');
INSERT INTO "dogged_jobs" VALUES (7, 'failed?', 'default', 'failed', 1799030797263, 1799030797251, 1799030797263, '', 1, 1799117197251, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797263,"endedAt":1799030797263,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}', '{"name":"brittle","dispatchedAt":1799030797251}
"failed?"');
INSERT INTO "dogged_jobs" VALUES (8, 'forgotten?', '', 'forgotten', 1799117197273, 1799030797273, 1799030797285, '', 2, 1799117197273, '', '');
INSERT INTO "dogged_jobs" VALUES (9, 'paced 1?', 'held', 'waiting', 1799030797342, 1799030797342, 1799030797342, '', 2, 1799117197294, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797306,"endedAt":1799030797306,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"replays":[{"at":1799030797342,"afterAttempt":1,"cause":"tries"}],"dueAt":1799030797342,"replayRound":1799030797341}', '{"name":"brittle","dispatchedAt":1799030797294}
"paced 1?"');
INSERT INTO "dogged_jobs" VALUES (10, 'paced 2?', 'held', 'scheduled', 1799032597342, 1799032597342, 1799032597342, '', 2, 1799117197315, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797328,"endedAt":1799030797328,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"replays":[{"at":1799030797342,"afterAttempt":1,"cause":"tries"}],"dueAt":1799032597342,"replayRound":1799030797341}', '{"name":"brittle","dispatchedAt":1799030797315}
"paced 2?"');
INSERT INTO "dogged_jobs" VALUES (11, 'rich', 'held', 'waiting', 1799030797345, 1799030797345, 1799030797345, '', 0, 1799117197345, '', '');
INSERT INTO "dogged_jobs" VALUES (12, 'encrypted', 'held', 'waiting', 1799030797346, 1799030797346, 1799030797346, '', 0, 1799117197346, '', '{"name":"plain","dispatchedAt":1799030797346}
!4bb06f8eNIKOy6MFcDE0HfZi7Dr1PkBtG8uBnG+8bftxERDCKW6cmT2geOnc');
INSERT INTO "dogged_jobs" VALUES (13, 'ann 1', 'held', 'waiting', 1799030797343, 1799030797343, 1799030797347, '', 0, 1799117197347, '', '{"name":"fair","dispatchedAt":1799030797347,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 1"');
INSERT INTO "dogged_jobs" VALUES (14, 'ann 2', 'held', 'waiting', 1799030797345, 1799030797345, 1799030797350, '', 0, 1799117197350, '', '{"name":"fair","dispatchedAt":1799030797350,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 2"');
INSERT INTO "dogged_jobs" VALUES (15, 'ann 3', 'held', 'waiting', 1799030797347, 1799030797347, 1799030797351, '', 0, 1799117197351, '', '{"name":"fair","dispatchedAt":1799030797351,"tenant":"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ"}
"ann 3"');
INSERT INTO "dogged_jobs" VALUES (16, 'bob 1', 'held', 'waiting', 1799030797343, 1799030797343, 1799030797353, '', 0, 1799117197353, '', '{"name":"fair","dispatchedAt":1799030797353,"tenant":"fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL"}
"bob 1"');
INSERT INTO "dogged_jobs" VALUES (17, 'unique', 'default', 'scheduled', 1799032597354, 1799032597354, 1799032597354, '', 0, 1799117197354, '', '{"name":"unique","dispatchedAt":1799030797354,"unique":{"gate":"unique/-aDSqcq8oibeHr2yR-gKD130DxG","until":"ended"},"dueAt":1799032597354}
"unique"');
INSERT INTO "dogged_jobs" VALUES (18, 'draft 1', 'default', 'deleted', 1799030797355, 1799032597354, 1799030797355, '', 1, 1799117197354, '{"replacedBy":"draft 2"}', '{"name":"debounced","dispatchedAt":1799030797354,"dueAt":1799032597354}
"draft 1"');
INSERT INTO "dogged_jobs" VALUES (19, 'draft 2', 'default', 'scheduled', 1799032597355, 1799032597355, 1799032597355, '', 0, 1799117197355, '', '{"name":"debounced","dispatchedAt":1799030797355,"dueAt":1799032597355}
"draft 2"');
INSERT INTO "dogged_jobs" VALUES (20, 'order 1!', 'default', 'running', 1799030797372, 1799030797355, 1799030797372, 'web-1:5577:90fabf64', 1, 1799117197355, '{"orderNumber":0,"holds":[{"gate":"limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF","kind":"concurrency","rule":{"limit":1},"name":"ordered"}]}', '{"name":"ordered","dispatchedAt":1799030797355,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 1!"');
INSERT INTO "dogged_jobs" VALUES (21, 'order 2', 'default', 'parked', 1799030797356, 1799030797356, 1799030797356, 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/1', 0, 1799117197356, '{"orderNumber":1}', '{"name":"ordered","dispatchedAt":1799030797356,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 2"');
INSERT INTO "dogged_jobs" VALUES (22, 'order 3', 'default', 'parked', 1799030797356, 1799030797356, 1799030797356, 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/2', 0, 1799117197356, '{"orderNumber":2}', '{"name":"ordered","dispatchedAt":1799030797356,"order":"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ"}
"order 3"');
INSERT INTO "dogged_jobs" VALUES (23, 'slot 1!', 'default', 'running', 1799030797372, 1799030797357, 1799030797372, 'web-1:5577:90fabf64', 1, 1799117197357, '{"holds":[{"gate":"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7","kind":"concurrency","rule":{"limit":1},"name":"single"}]}', '{"name":"single","dispatchedAt":1799030797357}
"slot 1!"');
INSERT INTO "dogged_jobs" VALUES (24, 'slot 2', 'default', 'parked', 1799030797396, 1799030797378, 1799030797396, 'limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7/default', 1, 1799117197378, '{"waiting":{"gate":"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7"}}', '{"name":"single","dispatchedAt":1799030797378}
"slot 2"');
INSERT INTO "dogged_jobs" VALUES (25, 'grant 1', 'default', 'completed', 1799030797397, 1799030797379, 1799030797397, '', 1, 1799117197379, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797397,"endedAt":1799030797397,"outcome":"completed"}],"tries":1,"result":"!4bb06f8epWPEixtpjLsBPcNDsBf0cXR9QQhmVv5OBnUielC2J9qs7DqTHgvDOHKNXvVF"}', '{"name":"hourly","dispatchedAt":1799030797379}
"grant 1"');
INSERT INTO "dogged_jobs" VALUES (26, 'grant 2', 'default', 'scheduled', 1799034397396, 1799030797401, 1799034397396, '', 1, 1799117197401, '{"waiting":{"gate":"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk"}}', '{"name":"hourly","dispatchedAt":1799030797401}
"grant 2"');
INSERT INTO "dogged_jobs" VALUES (27, 'grant 3', 'default', 'parked', 1799030797417, 1799030797402, 1799030797417, 'limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk/default', 1, 1799117197402, '{"waiting":{"gate":"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk"}}', '{"name":"hourly","dispatchedAt":1799030797402}
"grant 3"');
INSERT INTO "dogged_jobs" VALUES (28, 'trip?', 'default', 'failed', 1799030797418, 1799030797402, 1799030797418, '', 2, 1799117197402, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797418,"endedAt":1799030797418,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}', '{"name":"guarded","dispatchedAt":1799030797402}
"trip?"');
INSERT INTO "dogged_jobs" VALUES (29, 'probe', 'default', 'scheduled', 1799032597419, 1799030797423, 1799032597419, '', 1, 1799117197423, '{"waiting":{"gate":"limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz"}}', '{"name":"guarded","dispatchedAt":1799030797423}
"probe"');
INSERT INTO "dogged_jobs" VALUES (30, 'pay!', 'default', 'running', 1799030797437, 1799030797424, 1799030797437, 'web-1:5577:90fabf64', 1, 1799117197424, '{"checkpoint":"!4bb06f8eBV3w5Sspjko59KVvYofLVnhAvHV/yvTmbnEJfa0="}', '{"name":"pay","dispatchedAt":1799030797424}
"pay!"');
INSERT INTO "dogged_jobs" VALUES (31, 'wire!', 'default', 'running', 1799030797437, 1799030797424, 1799030797437, 'web-1:5577:90fabf64', 0, 1799117197424, '', '{"name":"wire","dispatchedAt":1799030797424}
"wire!"');
INSERT INTO "dogged_jobs" VALUES (32, '01a2de97-7471-7094-86c1-1f7f5e6a5b65', 'default', 'completed', 1799030797442, 1799030797425, 1799030797442, '', 1, 1799030857425, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797442,"endedAt":1799030797442,"outcome":"completed"}],"tries":1,"result":"!4bb06f8eiD7+7lvD8rF9waJvGE710LaWf0QPIh9mFMWgeIVj4OLVFHDtqxixjWrofa8Cxg=="}', '{"name":"plain","dispatchedAt":1799030797425,"batch":"batch"}
"member 1"');
INSERT INTO "dogged_jobs" VALUES (33, '01a2de97-7471-7094-86c1-20d1b1584a41', 'default', 'running', 1799030797437, 1799030797425, 1799030797437, 'web-1:5577:90fabf64', 0, 1799030857425, '', '{"name":"plain","dispatchedAt":1799030797425,"batch":"batch"}
"member 2!"');
INSERT INTO "dogged_jobs" VALUES (34, '01a2de97-7471-7094-86c1-273b8ea98464', 'default', 'scheduled', 1799032597425, 1799032597425, 1799032597425, '', 0, 1799030857425, '', '{"name":"plain","dispatchedAt":1799030797425,"batch":"batch","dueAt":1799032597425}
"member 3"');
INSERT INTO "dogged_jobs" VALUES (35, '01a2de97-7473-72aa-88f4-a7c589eb5d60', 'default', 'completed', 1799030797440, 1799030797427, 1799030797440, '', 1, 1799030857427, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797439,"endedAt":1799030797440,"outcome":"completed"}],"tries":1,"result":"!4bb06f8es0igpEVdihVAYGODwdaciLSKSyHMuUZqNSEg9hA51rNZHaIsHo4xXbHuWGI="}', '{"name":"plain","dispatchedAt":1799030797427,"chain":{"id":"chain","index":0}}
"link 1"');
INSERT INTO "dogged_jobs" VALUES (36, '01a2de97-7474-730c-b5a4-35ed53ac7024', 'default', 'failed', 1799030797439, 1799030797428, 1799030797439, '', 1, 1799030857428, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797439,"endedAt":1799030797439,"outcome":"threw","error":{"name":"Error","message":"Request failed with status code 503","stack":"Error: Request failed with status code 503"}}],"tries":1,"exceptions":1,"cause":"tries"}', '{"name":"brittle","dispatchedAt":1799030797428,"chain":{"id":"broken","index":0}}
"broken 1?"');
INSERT INTO "dogged_jobs" VALUES (37, '01a2de97-7473-72aa-88f4-ada8ea12f246', 'default', 'completed', 1799030797444, 1799030797440, 1799030797444, '', 1, 1799030857440, '{"attempts":[{"number":1,"worker":"web-1:5577:90fabf64","startedAt":1799030797444,"endedAt":1799030797444,"outcome":"completed"}],"tries":1,"result":"!4bb06f8eetiupl9jcNsgJnnNwCLXAmpyIafsLLgS/cIK8gHHVkSmfwsIIxLbGMqjhYOA"}', '{"name":"plain","dispatchedAt":1799030797440,"batch":"01a2de97-7473-72aa-88f4-ab723dbfecdd"}
"link 2a"');
INSERT INTO "dogged_jobs" VALUES (38, '01a2de97-7473-72aa-88f4-b1e31865238b', 'default', 'running', 1799030797441, 1799030797440, 1799030797441, 'web-1:5577:90fabf64', 0, 1799030857440, '', '{"name":"plain","dispatchedAt":1799030797440,"batch":"01a2de97-7473-72aa-88f4-ab723dbfecdd"}
"link 2b!"');
INSERT INTO "dogged_bodies" VALUES (11, '{"name":"rich","dispatchedAt":1799030797345}
~[{"at":1,"big":2,"map":3,"long":6},["Date","1970-01-01T00:00:00.000Z"],["BigInt","1180591620717411303424"],["Map",4,5],"é","😀","xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"]');
INSERT INTO "dogged_labels" VALUES ('operation/f-KIMLfpCAgyOgoOKoMnXHlkN9k', 1);
INSERT INTO "dogged_labels" VALUES ('tag/xSK65n2by_AwmXbhSW0XSKqzmcx', 1);
INSERT INTO "dogged_labels" VALUES ('tag/xSK65n2by_AwmXbhSW0XSKqzmcx', 2);
INSERT INTO "dogged_labels" VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 32);
INSERT INTO "dogged_labels" VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 33);
INSERT INTO "dogged_labels" VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 34);
INSERT INTO "dogged_labels" VALUES ('member/arlYgUo7cT6_bpMvjoOoQjTcKrH', 37);
INSERT INTO "dogged_labels" VALUES ('member/arlYgUo7cT6_bpMvjoOoQjTcKrH', 38);
INSERT INTO "dogged_gates" VALUES ('receipt/a75aac26-bcb5-413f-a1c2-85f55fbf5d50', '1', '1', 1799030857157);
INSERT INTO "dogged_gates" VALUES ('control', '8bb45045-ec74-44c2-ae74-eba7d444d0c6', '{"paused":["held"],"cancelled":[],"restartAt":0}', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/4df9802e-709e-4992-b268-3194546eff4c', '1', '1', 1799030857233);
INSERT INTO "dogged_gates" VALUES ('turn/history', '9c2b5552-088b-4b4e-aa7f-25103552faf4', '1799030797232', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/e421431e-066e-4ae5-be1f-9b4ee773909c', '1', '1', 1799030857233);
INSERT INTO "dogged_gates" VALUES ('turn/cancels', '9ec6fe82-5881-4c8e-a993-3e5c67feb848', '1799030797232', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/d1f04779-2a32-458a-97dc-6f9af2b53c19', '1', '1', 1799030857234);
INSERT INTO "dogged_gates" VALUES ('turn/effects', '86aaedf7-21f8-481d-a94a-075261d8665b', '1799030797232', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/4587848f-4d7f-4bc0-98ea-80c448de81e3', '1', '1', 1799030857234);
INSERT INTO "dogged_gates" VALUES ('schedule/KGNa_FPnJgn8egWeAe4SBClKhDn', '138181fa-f977-4400-974b-2bde00b103f3', '{"when":"every 1h","doneUntil":1799030797233}', 1801623600000);
INSERT INTO "dogged_gates" VALUES ('receipt/4e977e4b-f01a-4396-b3ab-e2f1d0a29e61', '1', '1', 1799030857248);
INSERT INTO "dogged_gates" VALUES ('receipt/7305e1d0-8e78-46d2-8cc5-5e698bd8602f', '1', '1', 1799030857339);
INSERT INTO "dogged_gates" VALUES ('receipt/64f2402e-45a0-4bd5-a6bb-fa02c4d51b8e', '1', '1', 1799030857341);
INSERT INTO "dogged_gates" VALUES ('replay-round', '71788f7f-6a4b-454a-a617-9f5539ad9775', '1799030797341', NULL);
INSERT INTO "dogged_gates" VALUES ('receipt/14b94cf8-74f9-426b-a4f1-bac104f761f0', '1', '1', 1799030857343);
INSERT INTO "dogged_gates" VALUES ('replay-pace/vXh4JWzQzftqhqeU56eJS_rHkLg', '8d93d3b0-03de-4821-8fc6-51223db4676a', '1799034397342', 1799034397342);
INSERT INTO "dogged_gates" VALUES ('fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ/held/0', '20b5b519-de90-46da-922e-4f568037d8dc', '{"lastId":"ann 3","lastRank":1799030797347}', 1799117197351);
INSERT INTO "dogged_gates" VALUES ('fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL/held/0', '2ed5c5af-6a1a-4403-93e9-99974a9f9a70', '{"lastId":"bob 1","lastRank":1799030797343}', 1799117197353);
INSERT INTO "dogged_gates" VALUES ('unique/-aDSqcq8oibeHr2yR-gKD130DxG', 'af400a02-2fe0-43e8-a084-68f394191c01', '{"id":"unique"}', NULL);
INSERT INTO "dogged_gates" VALUES ('debounce/Y7zgLEhERIGitYbAiR7Rm9COnnC', '4c366ee2-c479-4079-8884-6f946849fbaa', '{"firstAt":1799030797354,"latestId":"draft 2"}', 1799032597355);
INSERT INTO "dogged_gates" VALUES ('order/DtL0_qQ-POCtfRuPGR_jxSR86BQ', '201aee07-9766-45ab-af74-2c015d121db4', '{"serving":0,"next":3,"gone":[]}', NULL);
INSERT INTO "dogged_gates" VALUES ('limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF', '29602260-fd97-4c0c-9e5c-27a4d77dbcc0', '{"kind":"concurrency","rule":{"limit":1},"name":"ordered","usage":{"running":1},"lines":[]}', NULL);
INSERT INTO "dogged_gates" VALUES ('limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7', 'b6e78c50-a5ce-4d19-94e1-6e696469ca91', '{"kind":"concurrency","rule":{"limit":1},"name":"single","usage":{"running":1},"lines":[{"queue":"default","needs":"_LQBNis7","parked":1,"called":0,"away":0}]}', NULL);
INSERT INTO "dogged_gates" VALUES ('limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk', '7424a03c-dc63-4249-81d6-115f7db7e0aa', '{"kind":"rate","rule":{"limit":1,"per":3600000},"name":"hourly","usage":{"grants":[[1799030797396,1]],"heldUntil":0},"lines":[{"queue":"default","needs":"XV_NrOlk","parked":1,"called":1,"away":0}]}', NULL);
INSERT INTO "dogged_gates" VALUES ('limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz', '0b7e7c67-c996-4c4e-a348-49e9653f22c2', '{"kind":"breaker","rule":{"failures":1,"within":60000,"cooldown":1800000},"name":"guarded","usage":{"failures":[],"probeAt":1799032597419},"lines":[{"queue":"default","needs":"0xY33Pcz","parked":0,"called":1,"away":0}]}', NULL);
INSERT INTO "dogged_gates" VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS', '053cee8f-4d95-4a37-9137-c0457709002b', '{"id":"batch","allowFailures":false,"keepFor":86400000,"pending":2,"completed":1,"deleted":0,"failed":0,"cancelled":0,"forgotten":0,"createdAt":1799030797425,"received":3,"duplicates":0,"isOpen":false,"owed":["onSuccess"]}', NULL);
INSERT INTO "dogged_gates" VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS/onSuccess', 'c192bb00-cded-4d93-9e42-a6ddcaee76cc', '{"id":"01a2de97-7471-7094-86c1-1a1f1e709a5a","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"plain"},"payloadText":"\"batch succeeded\""}', NULL);
INSERT INTO "dogged_gates" VALUES ('batches/8200969202574/gioNo602GOlhCP0nnWhPrQCUsoS', '3b01dd19-f577-49fa-aeeb-fcda388f33dc', '"batch"', NULL);
INSERT INTO "dogged_gates" VALUES ('chain/7J7u195y18PB6e7pyXpqNNmQNzn', 'bed70cfd-ad4a-4107-918e-6303a3b03713', '{"id":"chain","state":"running","length":3,"index":1,"current":{"kind":"batch","id":"01a2de97-7473-72aa-88f4-ab723dbfecdd"},"failures":0,"createdAt":1799030797427,"keepFor":86400000}', NULL);
INSERT INTO "dogged_gates" VALUES ('link/7J7u195y18PB6e7pyXpqNNmQNzn/2', '54376738-811f-451b-b111-174141b9718a', '{"job":{"id":"01a2de97-7473-72aa-88f4-b458f579e051","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"plain"},"payloadText":"\"link 3\""}}', NULL);
INSERT INTO "dogged_gates" VALUES ('chains/8200969202572/7J7u195y18PB6e7pyXpqNNmQNzn', 'b6cea7a4-2fd4-41ac-b6ff-569522c0cbf4', '"chain"', NULL);
INSERT INTO "dogged_gates" VALUES ('chain/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', 'a0f2b726-f9c8-45a5-b6a6-fde83adf3350', '{"id":"broken","state":"failed","length":2,"index":0,"current":{"kind":"job","id":"01a2de97-7474-730c-b5a4-35ed53ac7024","name":"brittle"},"failures":1,"createdAt":1799030797428,"keepFor":86400000}', NULL);
INSERT INTO "dogged_gates" VALUES ('link/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V/1', '34c08ba1-56f1-4800-bf9d-ab17e3b1af88', '{"job":{"id":"01a2de97-7474-730c-b5a4-39d06d5cf3bc","isFresh":true,"rememberFor":60000,"queue":"default","envelope":{"name":"plain"},"payloadText":"\"broken 2\""}}', NULL);
INSERT INTO "dogged_gates" VALUES ('chains/8200969202571/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', '1761a8ab-2579-4af2-96ec-28a281d5cb87', '"broken"', NULL);
INSERT INTO "dogged_gates" VALUES ('effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', '882de6fa-dcad-4226-be79-5f3446c04aa2', '{"name":"wire","jobName":"wire","firstStartedAt":1799030797440,"starts":1,"lastStart":{"id":"wire!","attempt":1,"worker":"web-1:5577:90fabf64","at":1799030797440},"hold":{"id":"wire!","attempt":1,"worker":"web-1:5577:90fabf64"},"usedAt":1799030797440}', NULL);
INSERT INTO "dogged_gates" VALUES ('effect-review/0499755/effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', '1de89104-3779-460a-826d-76cf6c8d8c72', '{"jobs":{"id":"wire!"}}', NULL);
INSERT INTO "dogged_gates" VALUES ('batch/arlYgUo7cT6_bpMvjoOoQjTcKrH', '4dc6e66c-c71b-4c3e-965e-f6e7cf5739d8', '{"id":"01a2de97-7473-72aa-88f4-ab723dbfecdd","allowFailures":true,"keepFor":86400000,"chain":{"id":"chain","index":1},"pending":1,"completed":1,"deleted":0,"failed":0,"cancelled":0,"forgotten":0,"createdAt":1799030797440,"received":0,"duplicates":0,"isOpen":false,"owed":[]}', NULL);
INSERT INTO "dogged_gates" VALUES ('batches/8200969202559/arlYgUo7cT6_bpMvjoOoQjTcKrH', '8436cad8-c7ea-40bc-85e1-15211c7e5ee3', '"01a2de97-7473-72aa-88f4-ab723dbfecdd"', NULL);
INSERT INTO "dogged_gates" VALUES ('effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', '5415fd89-3a15-49aa-b76e-fb921ac03a4e', '{"name":"charge","jobName":"pay","firstStartedAt":1799030797443,"starts":1,"lastStart":{"id":"pay!","attempt":1,"worker":"web-1:5577:90fabf64","at":1799030797443},"usedAt":1799030797443,"done":{"result":"!4bb06f8evTUcFWrrjnGEcH1hsZmtUSIrWEsINIHWJCusuutPaDUpzA==","at":1799030797444}}', NULL);
INSERT INTO "dogged_gates" VALUES ('effect-review/0499755/effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', 'b3c81417-6417-4975-9a6f-cc62595280ec', '{"jobs":{"id":"pay!"}}', NULL);
INSERT INTO "dogged_gates" VALUES ('turn/metrics', '7c6ceb7a-15c2-48f6-b746-414b1d259973', '1799030797766', NULL);
INSERT INTO "dogged_gates" VALUES ('metrics/total/default', '139155c7-fa35-4c4b-ba21-4b16a876d694', '{"tally":{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":158,"runMs":2,"waits":[0,0,0,0,1,1,0,0,0,0,5,3,1,2],"runs":[11,2]},"lastAt":1799030797245,"attempts":[[1799030797245,13]],"failures":[[1799030797245,6]]}', 1799635597766);
INSERT INTO "dogged_gates" VALUES ('metrics/hour/default/1799030760000', 'b1d6d500-778c-4f01-8e43-f61ef25d279e', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":158,"runMs":2,"waits":[0,0,0,0,1,1,0,0,0,0,5,3,1,2],"runs":[11,2]}', 1799034360000);
INSERT INTO "dogged_gates" VALUES ('metrics/hour/*/1799030760000', 'b0fa3034-9812-4155-8241-87abc17ea06c', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":158,"runMs":2,"waits":[0,0,0,0,1,1,0,0,0,0,5,3,1,2],"runs":[11,2]}', 1799034360000);
INSERT INTO "dogged_gates" VALUES ('metrics/day/default/1799030700000', 'fcd148a2-fd18-4533-8804-ebbea09ce4e5', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":158,"runMs":2,"waits":[0,0,0,0,1,1,0,0,0,0,5,3,1,2],"runs":[11,2]}', 1799117100000);
INSERT INTO "dogged_gates" VALUES ('metrics/day/*/1799030700000', 'a10c1349-7dab-4c10-9f7a-de22b886ea45', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":158,"runMs":2,"waits":[0,0,0,0,1,1,0,0,0,0,5,3,1,2],"runs":[11,2]}', 1799117100000);
INSERT INTO "dogged_gates" VALUES ('metrics/week/default/1799028000000', '75de1702-4c8f-4e65-a95d-6752bb013188', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":158,"runMs":2,"waits":[0,0,0,0,1,1,0,0,0,0,5,3,1,2],"runs":[11,2]}', 1799632800000);
INSERT INTO "dogged_gates" VALUES ('metrics/week/*/1799028000000', 'dc6c6d45-1c32-4b24-aedb-580613dbba2b', '{"completed":5,"failed":6,"attempts":13,"errors":7,"waitMs":158,"runMs":2,"waits":[0,0,0,0,1,1,0,0,0,0,5,3,1,2],"runs":[11,2]}', 1799632800000);
INSERT INTO "dogged_lanes" VALUES ('web-1:5577:90fabf64', 0);
INSERT INTO "dogged_lanes" VALUES ('web-1:5577:90fabf64', 1);
INSERT INTO "dogged_meta" VALUES (1);
INSERT INTO "dogged_once" VALUES ('once/PS_dtSu7VcEix_qTQ7cjkgH7TGv', 'pay', 'pay!', 1799030797455);
