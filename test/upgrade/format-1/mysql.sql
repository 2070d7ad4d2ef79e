CREATE TABLE `dogged_gates` (
  `gate` varbinary(190) NOT NULL,
  `version` varbinary(190) NOT NULL,
  `state` longblob NOT NULL,
  `expires_at` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`gate`),
  KEY `expiring` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO dogged_gates VALUES ('batch/39hx2q6UJEJmhTGrFAWHvN5Qfzp', 'af1db7eb-feea-48bf-a96e-33f0f473ba32', '{\"id\":\"01a2de97-99e5-7166-8a4e-37981773d660\",\"allowFailures\":true,\"keepFor\":86400000,\"chain\":{\"id\":\"chain\",\"index\":1},\"pending\":1,\"completed\":1,\"deleted\":0,\"failed\":0,\"cancelled\":0,\"forgotten\":0,\"createdAt\":1799030807072,\"received\":0,\"duplicates\":0,\"isOpen\":false,\"owed\":[]}', NULL);
INSERT INTO dogged_gates VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS', '7559f31a-8145-4e1d-a06f-e84db228b059', '{\"id\":\"batch\",\"allowFailures\":false,\"keepFor\":86400000,\"pending\":2,\"completed\":1,\"deleted\":0,\"failed\":0,\"cancelled\":0,\"forgotten\":0,\"createdAt\":1799030807010,\"received\":3,\"duplicates\":0,\"isOpen\":false,\"owed\":[\"onSuccess\"]}', NULL);
INSERT INTO dogged_gates VALUES ('batch/gioNo602GOlhCP0nnWhPrQCUsoS/onSuccess', '988c4b3d-036c-4b78-8611-d6054e946b36', '{\"id\":\"01a2de97-99e1-70ab-b907-f1131ddd0a35\",\"isFresh\":true,\"rememberFor\":60000,\"queue\":\"default\",\"envelope\":{\"name\":\"plain\"},\"payloadText\":\"\\\"batch succeeded\\\"\"}', NULL);
INSERT INTO dogged_gates VALUES ('batches/8200969192927/39hx2q6UJEJmhTGrFAWHvN5Qfzp', 'c6fd255c-be03-4326-b023-a05502ac2064', '\"01a2de97-99e5-7166-8a4e-37981773d660\"', NULL);
INSERT INTO dogged_gates VALUES ('batches/8200969192989/gioNo602GOlhCP0nnWhPrQCUsoS', '076208e8-0fbe-469e-886c-a8715892653d', '\"batch\"', NULL);
INSERT INTO dogged_gates VALUES ('chain/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', '94a95958-3eea-4a93-90ff-fcad29537881', '{\"id\":\"broken\",\"state\":\"failed\",\"length\":2,\"index\":0,\"current\":{\"kind\":\"job\",\"id\":\"01a2de97-99e7-72f8-9487-3a49223de52b\",\"name\":\"brittle\"},\"failures\":1,\"createdAt\":1799030807015,\"keepFor\":86400000}', NULL);
INSERT INTO dogged_gates VALUES ('chain/7J7u195y18PB6e7pyXpqNNmQNzn', '38e61afb-33ea-491e-9356-19676f657836', '{\"id\":\"chain\",\"state\":\"running\",\"length\":3,\"index\":1,\"current\":{\"kind\":\"batch\",\"id\":\"01a2de97-99e5-7166-8a4e-37981773d660\"},\"failures\":0,\"createdAt\":1799030807013,\"keepFor\":86400000}', NULL);
INSERT INTO dogged_gates VALUES ('chains/8200969192984/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V', '68687acc-0d30-401d-8a22-77fe7ac144f4', '\"broken\"', NULL);
INSERT INTO dogged_gates VALUES ('chains/8200969192986/7J7u195y18PB6e7pyXpqNNmQNzn', '7b450823-ac2c-4cdb-9016-680574174fda', '\"chain\"', NULL);
INSERT INTO dogged_gates VALUES ('control', '50ecd82e-d540-4179-94f9-6726b43607d6', '{\"paused\":[\"held\"],\"cancelled\":[],\"restartAt\":0}', NULL);
INSERT INTO dogged_gates VALUES ('debounce/Y7zgLEhERIGitYbAiR7Rm9COnnC', 'c54ed5ca-9742-4a75-b054-7237669dacc0', '{\"firstAt\":1799030806814,\"latestId\":\"draft 2\"}', 1799032606816);
INSERT INTO dogged_gates VALUES ('effect-review/0499755/effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', '8c5c5996-7b9f-4993-b940-61049e0149bf', '{\"jobs\":{\"id\":\"pay!\"}}', NULL);
INSERT INTO dogged_gates VALUES ('effect-review/0499755/effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', '4ba04edd-6e34-40bd-b401-fcc8d9679cfc', '{\"jobs\":{\"id\":\"wire!\"}}', NULL);
INSERT INTO dogged_gates VALUES ('effect/83USFWl3LR9nV7yRWo4ksx40saG/FXValnaO9Ztx8sUI8IMMdDQ0IZx', '8862982b-c11e-4c24-9312-1daad5c87e86', '{\"name\":\"charge\",\"jobName\":\"pay\",\"firstStartedAt\":1799030807080,\"starts\":1,\"lastStart\":{\"id\":\"pay!\",\"attempt\":1,\"worker\":\"web-1:5870:5a1ae347\",\"at\":1799030807080},\"usedAt\":1799030807080,\"done\":{\"result\":\"!4bb06f8e0jt5dFLuyOTmWWTNa1+jWjKrXNT5e8eGGH8+FbIqcVuX7w==\",\"at\":1799030807084}}', NULL);
INSERT INTO dogged_gates VALUES ('effect/d_Z3gtQhcNxqcDKQ0SKRsWqCu8L/rRlGT2riuDGE2_L1lz5sy9QI4t8', 'af9e6c66-652f-4575-94b8-2de97d52cdc8', '{\"name\":\"wire\",\"jobName\":\"wire\",\"firstStartedAt\":1799030807072,\"starts\":1,\"lastStart\":{\"id\":\"wire!\",\"attempt\":1,\"worker\":\"web-1:5870:5a1ae347\",\"at\":1799030807072},\"hold\":{\"id\":\"wire!\",\"attempt\":1,\"worker\":\"web-1:5870:5a1ae347\"},\"usedAt\":1799030807072}', NULL);
INSERT INTO dogged_gates VALUES ('fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL/held/0', '05244388-5fc3-41d8-adcc-de2debed54fb', '{\"lastId\":\"bob 1\",\"lastRank\":1799030806788}', 1799117206812);
INSERT INTO dogged_gates VALUES ('fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ/held/0', '1a76a123-1283-4600-acbe-e37d963bcc92', '{\"lastId\":\"ann 3\",\"lastRank\":1799030806792}', 1799117206808);
INSERT INTO dogged_gates VALUES ('limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz', 'cb204164-811a-46a0-b9be-3a032602e92d', '{\"kind\":\"breaker\",\"rule\":{\"failures\":1,\"within\":60000,\"cooldown\":1800000},\"name\":\"guarded\",\"usage\":{\"failures\":[],\"probeAt\":1799032607003},\"lines\":[{\"queue\":\"default\",\"needs\":\"0xY33Pcz\",\"parked\":0,\"called\":1,\"away\":0}]}', NULL);
INSERT INTO dogged_gates VALUES ('limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF', '0c8277b5-c1b3-46ff-a273-7d8013e7ffbb', '{\"kind\":\"concurrency\",\"rule\":{\"limit\":1},\"name\":\"ordered\",\"usage\":{\"running\":1},\"lines\":[]}', NULL);
INSERT INTO dogged_gates VALUES ('limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk', '1b330718-5016-4681-9777-2d27e8c3d432', '{\"kind\":\"rate\",\"rule\":{\"limit\":1,\"per\":3600000},\"name\":\"hourly\",\"usage\":{\"grants\":[[1799030806913,1]],\"heldUntil\":0},\"lines\":[{\"queue\":\"default\",\"needs\":\"XV_NrOlk\",\"parked\":1,\"called\":1,\"away\":0}]}', NULL);
INSERT INTO dogged_gates VALUES ('limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7', '07fea12f-4be2-400b-8db7-ec9c81fa5426', '{\"kind\":\"concurrency\",\"rule\":{\"limit\":1},\"name\":\"single\",\"usage\":{\"running\":1},\"lines\":[{\"queue\":\"default\",\"needs\":\"_LQBNis7\",\"parked\":1,\"called\":0,\"away\":0}]}', NULL);
INSERT INTO dogged_gates VALUES ('link/5nOzJAKu5ZGmjCR5Nm1Bm_bLE5V/1', 'e9cf0009-17ae-432f-b5e8-d0afd5657187', '{\"job\":{\"id\":\"01a2de97-99e7-72f8-9487-3c0a58801776\",\"isFresh\":true,\"rememberFor\":60000,\"queue\":\"default\",\"envelope\":{\"name\":\"plain\"},\"payloadText\":\"\\\"broken 2\\\"\"}}', NULL);
INSERT INTO dogged_gates VALUES ('link/7J7u195y18PB6e7pyXpqNNmQNzn/2', 'f49cdd1a-b790-40f6-960f-3c4a8f6a8ac1', '{\"job\":{\"id\":\"01a2de97-99e5-7166-8a4e-40c7761f1cf4\",\"isFresh\":true,\"rememberFor\":60000,\"queue\":\"default\",\"envelope\":{\"name\":\"plain\"},\"payloadText\":\"\\\"link 3\\\"\"}}', NULL);
INSERT INTO dogged_gates VALUES ('metrics/day/*/1799030700000', '210ec647-c7dd-4427-90ae-1542485b5979', '{\"completed\":2,\"failed\":5,\"attempts\":9,\"errors\":6,\"waitMs\":541,\"runMs\":4,\"waits\":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,5,1,3],\"runs\":[6,2,1]}', 1799117100000);
INSERT INTO dogged_gates VALUES ('metrics/day/default/1799030700000', '8ac6bf75-8c70-49aa-8846-cbfca8631ab0', '{\"completed\":2,\"failed\":5,\"attempts\":9,\"errors\":6,\"waitMs\":541,\"runMs\":4,\"waits\":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,5,1,3],\"runs\":[6,2,1]}', 1799117100000);
INSERT INTO dogged_gates VALUES ('metrics/hour/*/1799030760000', 'edeec13e-6cb3-4627-bf7b-bc9621c32e32', '{\"completed\":2,\"failed\":5,\"attempts\":9,\"errors\":6,\"waitMs\":541,\"runMs\":4,\"waits\":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,5,1,3],\"runs\":[6,2,1]}', 1799034360000);
INSERT INTO dogged_gates VALUES ('metrics/hour/default/1799030760000', '269801a4-fff4-4bfd-a4e5-d2abeea4376c', '{\"completed\":2,\"failed\":5,\"attempts\":9,\"errors\":6,\"waitMs\":541,\"runMs\":4,\"waits\":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,5,1,3],\"runs\":[6,2,1]}', 1799034360000);
INSERT INTO dogged_gates VALUES ('metrics/page/0bdf38ac-ca53-4ad0-beec-d30c344dbd1d', '1', '[{\"queue\":\"default\",\"at\":1799030807072,\"tally\":{\"completed\":3,\"failed\":1,\"attempts\":4,\"errors\":1,\"waitMs\":198,\"runMs\":0,\"waits\":[0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,2,1],\"runs\":[4]}}]', 1799635607580);
INSERT INTO dogged_gates VALUES ('metrics/total/default', 'f7b3f1a1-b31f-4da3-8017-aa1fed0375ba', '{\"tally\":{\"completed\":2,\"failed\":5,\"attempts\":9,\"errors\":6,\"waitMs\":541,\"runMs\":4,\"waits\":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,5,1,3],\"runs\":[6,2,1]},\"lastAt\":1799030806532,\"attempts\":[[1799030806532,9]],\"failures\":[[1799030806532,5]]}', 1799635607041);
INSERT INTO dogged_gates VALUES ('metrics/week/*/1799028000000', '9f0d1297-3663-4335-a50c-56faaa8e43de', '{\"completed\":2,\"failed\":5,\"attempts\":9,\"errors\":6,\"waitMs\":541,\"runMs\":4,\"waits\":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,5,1,3],\"runs\":[6,2,1]}', 1799632800000);
INSERT INTO dogged_gates VALUES ('metrics/week/default/1799028000000', 'a47e9a7d-e5b6-423b-983e-4f5c167a2d5b', '{\"completed\":2,\"failed\":5,\"attempts\":9,\"errors\":6,\"waitMs\":541,\"runMs\":4,\"waits\":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,5,1,3],\"runs\":[6,2,1]}', 1799632800000);
INSERT INTO dogged_gates VALUES ('order/DtL0_qQ-POCtfRuPGR_jxSR86BQ', 'e9601903-57e4-4293-bda6-6d0284690a9c', '{\"serving\":0,\"next\":3,\"gone\":[]}', NULL);
INSERT INTO dogged_gates VALUES ('receipt/06c386f1-75c9-44bc-9abb-c8aafa7eb0d0', '1', '1', 1799030866476);
INSERT INTO dogged_gates VALUES ('receipt/16d4353e-48ab-4a5a-8e54-217aee6e2363', '1', '1', 1799030866789);
INSERT INTO dogged_gates VALUES ('receipt/329b4d18-5cce-42c4-a729-f7cb3ba20fd5', '1', '1', 1799030866786);
INSERT INTO dogged_gates VALUES ('receipt/515f7776-ada2-40cf-bdc3-73f35aaeae9a', '1', '1', 1799030866444);
INSERT INTO dogged_gates VALUES ('receipt/9040bcf0-5722-4587-a781-167ca8e83dc9', '1', '1', 1799030866783);
INSERT INTO dogged_gates VALUES ('receipt/9daa4c6d-0937-4442-9def-0f0844a7baf2', '1', '1', 1799030866444);
INSERT INTO dogged_gates VALUES ('receipt/a481c05a-9e6c-4ddf-9309-e6264758e182', '1', '1', 1799030866416);
INSERT INTO dogged_gates VALUES ('receipt/af463bdd-adb1-4a83-8b54-2592d1939f66', '1', '1', 1799030866449);
INSERT INTO dogged_gates VALUES ('receipt/b1f799f3-3114-4ce0-928d-31a79adba97b', '1', '1', 1799030866205);
INSERT INTO dogged_gates VALUES ('replay-pace/vXh4JWzQzftqhqeU56eJS_rHkLg', 'd9c00455-0666-443b-97ec-94611f7a75ac', '1799034406787', 1799034406787);
INSERT INTO dogged_gates VALUES ('replay-round', '51b324da-14f2-4186-8358-daa3cd9592f4', '1799030806785', NULL);
INSERT INTO dogged_gates VALUES ('schedule/KGNa_FPnJgn8egWeAe4SBClKhDn', '623d6f7d-51d8-4b69-81e4-2c5918a17aa7', '{\"when\":\"every 1h\",\"doneUntil\":1799030806404}', 1801623600000);
INSERT INTO dogged_gates VALUES ('turn/cancels', '7c5c6356-e30c-47f3-9be1-1bb0bc422958', '1799030806403', NULL);
INSERT INTO dogged_gates VALUES ('turn/effects', 'f251a318-3f49-436e-8aa1-8c0c7e375224', '1799030806404', NULL);
INSERT INTO dogged_gates VALUES ('turn/history', 'ba169790-2bb7-48c7-bf41-1c4eec62a857', '1799030806402', NULL);
INSERT INTO dogged_gates VALUES ('turn/metrics', 'd4865e5d-3b5f-42af-9d37-3ba7010ba04a', '1799030807039', NULL);
INSERT INTO dogged_gates VALUES ('unique/-aDSqcq8oibeHr2yR-gKD130DxG', 'c1957917-18c8-450b-b72f-ad84fb5d2ab9', '{\"id\":\"unique\"}', NULL);
CREATE TABLE `dogged_jobs` (
  `id` varbinary(255) NOT NULL,
  `seq` bigint(20) NOT NULL AUTO_INCREMENT,
  `queue` varbinary(80) NOT NULL,
  `state` enum('forgotten','completed','deleted','cancelled','failed','parked','running','waiting','scheduled') CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `position` bigint(20) NOT NULL,
  `job_rank` bigint(20) NOT NULL,
  `job_at` bigint(20) NOT NULL,
  `holder` varbinary(190) NOT NULL,
  `lot` varbinary(190) DEFAULT NULL,
  `revision` bigint(20) NOT NULL DEFAULT 0,
  `remember_until` bigint(20) NOT NULL,
  `ledger` longblob NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`id`),
  KEY `inserted` (`seq`),
  KEY `lists` (`state`,`queue`,`position`,`seq`),
  KEY `lots` (`lot`,`job_rank`,`seq`)
) ENGINE=InnoDB AUTO_INCREMENT=39 DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci ROW_FORMAT=DYNAMIC;
INSERT INTO dogged_jobs VALUES ('01a2de97-99e1-70ab-b907-f668ec46125a', 32, 'default', 'completed', 1799030807080, 1799030807010, 1799030807080, '', NULL, 1, 1799030867010, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030807080,\"endedAt\":1799030807080,\"outcome\":\"completed\"}],\"tries\":1,\"result\":\"!4bb06f8egDWh0bsmmGy8iB6uIyTFh/s8blxneADjhBlUCHgKwzoe2KLccotBPgKlk5J8TA==\"}', '{\"name\":\"plain\",\"dispatchedAt\":1799030807010,\"batch\":\"batch\"}\n\"member 1\"');
INSERT INTO dogged_jobs VALUES ('01a2de97-99e1-70ab-b907-fb219368d114', 33, 'default', 'running', -44, 1799030807010, 1799030807067, 'web-1:5870:5a1ae347', NULL, 0, 1799030867010, '', '{\"name\":\"plain\",\"dispatchedAt\":1799030807010,\"batch\":\"batch\"}\n\"member 2!\"');
INSERT INTO dogged_jobs VALUES ('01a2de97-99e1-70ab-b907-fd7136f96524', 34, 'default', 'scheduled', 1799032607010, 1799032607010, 1799032607010, '', NULL, 0, 1799030867010, '', '{\"name\":\"plain\",\"dispatchedAt\":1799030807010,\"batch\":\"batch\",\"dueAt\":1799032607010}\n\"member 3\"');
INSERT INTO dogged_jobs VALUES ('01a2de97-99e5-7166-8a4e-33e0d396b277', 35, 'default', 'completed', 1799030807072, 1799030807013, 1799030807072, '', NULL, 1, 1799030867013, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030807072,\"endedAt\":1799030807072,\"outcome\":\"completed\"}],\"tries\":1,\"result\":\"!4bb06f8eN6I3/t9feQbJdumHb6pHGKPNIPtrq3qf3FdIBn6rIM7XoF0xplif6NTlK+g=\"}', '{\"name\":\"plain\",\"dispatchedAt\":1799030807013,\"chain\":{\"id\":\"chain\",\"index\":0}}\n\"link 1\"');
INSERT INTO dogged_jobs VALUES ('01a2de97-99e5-7166-8a4e-391a5e80beff', 37, 'default', 'completed', 1799030807084, 1799030807072, 1799030807084, '', NULL, 1, 1799030867072, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030807084,\"endedAt\":1799030807084,\"outcome\":\"completed\"}],\"tries\":1,\"result\":\"!4bb06f8elWAOCaJ7+brEUHaNDiCAh8CmJNKDgkVoC4fxP6sKi6tdEt+/yBJvkwT9Wglc\"}', '{\"name\":\"plain\",\"dispatchedAt\":1799030807072,\"batch\":\"01a2de97-99e5-7166-8a4e-37981773d660\"}\n\"link 2a\"');
INSERT INTO dogged_jobs VALUES ('01a2de97-99e5-7166-8a4e-3f5cbb600e34', 38, 'default', 'running', -46, 1799030807072, 1799030807078, 'web-1:5870:5a1ae347', NULL, 0, 1799030867072, '', '{\"name\":\"plain\",\"dispatchedAt\":1799030807072,\"batch\":\"01a2de97-99e5-7166-8a4e-37981773d660\"}\n\"link 2b!\"');
INSERT INTO dogged_jobs VALUES ('01a2de97-99e7-72f8-9487-3a49223de52b', 36, 'default', 'failed', 1799030807072, 1799030807015, 1799030807072, '', NULL, 1, 1799030867015, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030807072,\"endedAt\":1799030807072,\"outcome\":\"threw\",\"error\":{\"name\":\"Error\",\"message\":\"Request failed with status code 503\",\"stack\":\"Error: Request failed with status code 503\"}}],\"tries\":1,\"exceptions\":1,\"cause\":\"tries\"}', '{\"name\":\"brittle\",\"dispatchedAt\":1799030807015,\"chain\":{\"id\":\"broken\",\"index\":0}}\n\"broken 1?\"');
INSERT INTO dogged_jobs VALUES ('ann 1', 13, 'held', 'waiting', 1799030806788, 1799030806788, 1799030806798, '', NULL, 0, 1799117206798, '', '{\"name\":\"fair\",\"dispatchedAt\":1799030806798,\"tenant\":\"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ\"}\n\"ann 1\"');
INSERT INTO dogged_jobs VALUES ('ann 2', 14, 'held', 'waiting', 1799030806790, 1799030806790, 1799030806803, '', NULL, 0, 1799117206803, '', '{\"name\":\"fair\",\"dispatchedAt\":1799030806803,\"tenant\":\"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ\"}\n\"ann 2\"');
INSERT INTO dogged_jobs VALUES ('ann 3', 15, 'held', 'waiting', 1799030806792, 1799030806792, 1799030806808, '', NULL, 0, 1799117206808, '', '{\"name\":\"fair\",\"dispatchedAt\":1799030806808,\"tenant\":\"fair/lwkgLgkKAwiMO6mhZV-79Gv88oZ\"}\n\"ann 3\"');
INSERT INTO dogged_jobs VALUES ('backoff?', 6, 'default', 'scheduled', 1799032606532, 1799032606532, 1799032606532, '', NULL, 1, 1799117206479, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030806532,\"endedAt\":1799030806532,\"outcome\":\"threw\",\"error\":{\"name\":\"Error\",\"message\":\"Request failed with status code 503\",\"stack\":\"Error: Request failed with status code 503\"}}],\"tries\":1,\"exceptions\":1,\"dueAt\":1799032606532}', '{\"name\":\"patient\",\"dispatchedAt\":1799030806479}\n\"backoff?\"');
INSERT INTO dogged_jobs VALUES ('bob 1', 16, 'held', 'waiting', 1799030806788, 1799030806788, 1799030806812, '', NULL, 0, 1799117206812, '', '{\"name\":\"fair\",\"dispatchedAt\":1799030806812,\"tenant\":\"fair/9mo1ZxLRCbn7yuiIqKvcBf4zQZL\"}\n\"bob 1\"');
INSERT INTO dogged_jobs VALUES ('cancelled', 4, 'default', 'cancelled', 1799030806476, 1799032606470, 1799030806476, '', NULL, 1, 1799117206470, '{}', '{\"name\":\"plain\",\"dispatchedAt\":1799030806470,\"dueAt\":1799032606470}\n\"cancelled\"');
INSERT INTO dogged_jobs VALUES ('completed', 1, 'default', 'completed', 1799030806533, 1799030806457, 1799030806533, '', NULL, 1, 1799117206457, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030806531,\"endedAt\":1799030806533,\"outcome\":\"completed\"}],\"tries\":1,\"result\":\"!4bb06f8elx3KfwNBjKAAQmnO1Izj5mQz0Fx6WkoWN/TK/ijHJ08NYYmdB6sL4KsK0nPL3YQ=\"}', '{\"name\":\"plain\",\"dispatchedAt\":1799030806457,\"tags\":[\"vip\"],\"operationKey\":\"order:1\"}\n\"completed\"');
INSERT INTO dogged_jobs VALUES ('delayed', 3, 'default', 'scheduled', 1799032606468, 1799032606468, 1799032606468, '', NULL, 0, 1799117206468, '', '{\"name\":\"plain\",\"dispatchedAt\":1799030806468,\"dueAt\":1799032606468}\n\"delayed\"');
INSERT INTO dogged_jobs VALUES ('deleted', 5, 'default', 'deleted', 1799030806533, 1799030806478, 1799030806533, '', NULL, 1, 1799117206478, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030806532,\"endedAt\":1799030806533,\"outcome\":\"deleted\"}],\"tries\":1}', '{\"name\":\"needless\",\"dispatchedAt\":1799030806478}\n\"deleted\"');
INSERT INTO dogged_jobs VALUES ('draft 1', 18, 'default', 'deleted', 1799030806816, 1799032606814, 1799030806816, '', NULL, 1, 1799117206814, '{\"replacedBy\":\"draft 2\"}', '{\"name\":\"debounced\",\"dispatchedAt\":1799030806814,\"dueAt\":1799032606814}\n\"draft 1\"');
INSERT INTO dogged_jobs VALUES ('draft 2', 19, 'default', 'scheduled', 1799032606816, 1799032606816, 1799032606816, '', NULL, 0, 1799117206816, '', '{\"name\":\"debounced\",\"dispatchedAt\":1799030806816,\"dueAt\":1799032606816}\n\"draft 2\"');
INSERT INTO dogged_jobs VALUES ('encrypted', 12, 'held', 'waiting', 1799030806796, 1799030806796, 1799030806796, '', NULL, 0, 1799117206796, '', '{\"name\":\"plain\",\"dispatchedAt\":1799030806796}\n!4bb06f8e2R25+caDL9V/41NMnq9W761Vaoee+orkrx5Fwhywp3CqeVikRxeZ');
INSERT INTO dogged_jobs VALUES ('failed?', 7, 'default', 'failed', 1799030806532, 1799030806480, 1799030806532, '', NULL, 1, 1799117206480, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030806532,\"endedAt\":1799030806532,\"outcome\":\"threw\",\"error\":{\"name\":\"Error\",\"message\":\"Request failed with status code 503\",\"stack\":\"Error: Request failed with status code 503\"}}],\"tries\":1,\"exceptions\":1,\"cause\":\"tries\"}', '{\"name\":\"brittle\",\"dispatchedAt\":1799030806480}\n\"failed?\"');
INSERT INTO dogged_jobs VALUES ('forgotten?', 8, '', 'forgotten', 1799117206549, 1799030806549, 1799030806605, '', NULL, 2, 1799117206549, '', '');
INSERT INTO dogged_jobs VALUES ('grant 1', 25, 'default', 'completed', 1799030806917, 1799030806846, 1799030806917, '', NULL, 1, 1799117206846, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030806916,\"endedAt\":1799030806917,\"outcome\":\"completed\"}],\"tries\":1,\"result\":\"!4bb06f8e9rTvGHnyIYfA7w4aYo8OrHfA17b0fXRWNy2DbnALDiflxDybX68xdMULo+yL\"}', '{\"name\":\"hourly\",\"dispatchedAt\":1799030806846}\n\"grant 1\"');
INSERT INTO dogged_jobs VALUES ('grant 2', 26, 'default', 'scheduled', 1799034406913, 1799030806934, 1799034406913, '', NULL, 1, 1799117206934, '{\"waiting\":{\"gate\":\"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk\"}}', '{\"name\":\"hourly\",\"dispatchedAt\":1799030806934}\n\"grant 2\"');
INSERT INTO dogged_jobs VALUES ('grant 3', 27, 'default', 'parked', 1799030806994, 1799030806938, 1799030806994, 'limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk/default', 'limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk/default', 1, 1799117206938, '{\"waiting\":{\"gate\":\"limit/whole/XL9L_qV9bdltXcrajxYXV_NrOlk\"}}', '{\"name\":\"hourly\",\"dispatchedAt\":1799030806938}\n\"grant 3\"');
INSERT INTO dogged_jobs VALUES ('order 1!', 20, 'default', 'running', 1799030806834, 1799030806818, 1799030806834, 'web-1:5870:5a1ae347', NULL, 1, 1799117206818, '{\"orderNumber\":0,\"holds\":[{\"gate\":\"limit/whole/2pn6vm73ClvH5rCjpg3-O6nkGVF\",\"kind\":\"concurrency\",\"rule\":{\"limit\":1},\"name\":\"ordered\"}]}', '{\"name\":\"ordered\",\"dispatchedAt\":1799030806818,\"order\":\"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ\"}\n\"order 1!\"');
INSERT INTO dogged_jobs VALUES ('order 2', 21, 'default', 'parked', 1799030806821, 1799030806821, 1799030806821, 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/1', 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/1', 0, 1799117206821, '{\"orderNumber\":1}', '{\"name\":\"ordered\",\"dispatchedAt\":1799030806821,\"order\":\"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ\"}\n\"order 2\"');
INSERT INTO dogged_jobs VALUES ('order 3', 22, 'default', 'parked', 1799030806823, 1799030806823, 1799030806823, 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/2', 'order/DtL0_qQ-POCtfRuPGR_jxSR86BQ/2', 0, 1799117206823, '{\"orderNumber\":2}', '{\"name\":\"ordered\",\"dispatchedAt\":1799030806823,\"order\":\"order/DtL0_qQ-POCtfRuPGR_jxSR86BQ\"}\n\"order 3\"');
INSERT INTO dogged_jobs VALUES ('paced 1?', 9, 'held', 'waiting', 1799030806787, 1799030806787, 1799030806787, '', NULL, 2, 1799117206620, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030806688,\"endedAt\":1799030806688,\"outcome\":\"threw\",\"error\":{\"name\":\"Error\",\"message\":\"Request failed with status code 503\",\"stack\":\"Error: Request failed with status code 503\"}}],\"replays\":[{\"at\":1799030806787,\"afterAttempt\":1,\"cause\":\"tries\"}],\"dueAt\":1799030806787,\"replayRound\":1799030806785}', '{\"name\":\"brittle\",\"dispatchedAt\":1799030806620}\n\"paced 1?\"');
INSERT INTO dogged_jobs VALUES ('paced 2?', 10, 'held', 'scheduled', 1799032606787, 1799032606787, 1799032606787, '', NULL, 2, 1799117206710, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030806760,\"endedAt\":1799030806760,\"outcome\":\"threw\",\"error\":{\"name\":\"Error\",\"message\":\"Request failed with status code 503\",\"stack\":\"Error: Request failed with status code 503\"}}],\"replays\":[{\"at\":1799030806787,\"afterAttempt\":1,\"cause\":\"tries\"}],\"dueAt\":1799032606787,\"replayRound\":1799030806785}', '{\"name\":\"brittle\",\"dispatchedAt\":1799030806710}\n\"paced 2?\"');
INSERT INTO dogged_jobs VALUES ('pay!', 30, 'default', 'running', 1799030807067, 1799030807008, 1799030807067, 'web-1:5870:5a1ae347', NULL, 1, 1799117207008, '{\"checkpoint\":\"!4bb06f8eK1Dr1nL3vRKk0K18BQm3O++z59adT+VrufDXlts=\"}', '{\"name\":\"pay\",\"dispatchedAt\":1799030807008}\n\"pay!\"');
INSERT INTO dogged_jobs VALUES ('probe', 29, 'default', 'scheduled', 1799032607003, 1799030807007, 1799032607003, '', NULL, 1, 1799117207007, '{\"waiting\":{\"gate\":\"limit/breaker/Zu2K5PMyqJhu_0O_2LH0xY33Pcz\"}}', '{\"name\":\"guarded\",\"dispatchedAt\":1799030807007}\n\"probe\"');
INSERT INTO dogged_jobs VALUES ('rich', 11, 'held', 'waiting', 1799030806793, 1799030806793, 1799030806793, '', NULL, 0, 1799117206793, '', '{\"name\":\"rich\",\"dispatchedAt\":1799030806793}\n~[{\"at\":1,\"big\":2,\"map\":3,\"long\":6},[\"Date\",\"1970-01-01T00:00:00.000Z\"],[\"BigInt\",\"1180591620717411303424\"],[\"Map\",4,5],\"é\",\"😀\",\"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\"]');
INSERT INTO dogged_jobs VALUES ('running!', 2, 'default', 'running', -6, 1799030806465, 1799030806527, 'web-1:5870:5a1ae347', NULL, 0, 1799117206465, '', '{\"name\":\"plain\",\"dispatchedAt\":1799030806465,\"tags\":[\"vip\"]}\n\"running!\"');
INSERT INTO dogged_jobs VALUES ('slot 1!', 23, 'default', 'running', 1799030806834, 1799030806824, 1799030806834, 'web-1:5870:5a1ae347', NULL, 1, 1799117206824, '{\"holds\":[{\"gate\":\"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7\",\"kind\":\"concurrency\",\"rule\":{\"limit\":1},\"name\":\"single\"}]}', '{\"name\":\"single\",\"dispatchedAt\":1799030806824}\n\"slot 1!\"');
INSERT INTO dogged_jobs VALUES ('slot 2', 24, 'default', 'parked', 1799030806913, 1799030806844, 1799030806913, 'limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7/default', 'limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7/default', 1, 1799117206844, '{\"waiting\":{\"gate\":\"limit/whole/aDhMDxFmBW7PJc97xNF_LQBNis7\"}}', '{\"name\":\"single\",\"dispatchedAt\":1799030806844}\n\"slot 2\"');
INSERT INTO dogged_jobs VALUES ('trip?', 28, 'default', 'failed', 1799030807002, 1799030806938, 1799030807002, '', NULL, 2, 1799117206938, '{\"attempts\":[{\"number\":1,\"worker\":\"web-1:5870:5a1ae347\",\"startedAt\":1799030807002,\"endedAt\":1799030807002,\"outcome\":\"threw\",\"error\":{\"name\":\"Error\",\"message\":\"Request failed with status code 503\",\"stack\":\"Error: Request failed with status code 503\"}}],\"tries\":1,\"exceptions\":1,\"cause\":\"tries\"}', '{\"name\":\"guarded\",\"dispatchedAt\":1799030806938}\n\"trip?\"');
INSERT INTO dogged_jobs VALUES ('unique', 17, 'default', 'scheduled', 1799032606813, 1799032606813, 1799032606813, '', NULL, 0, 1799117206813, '', '{\"name\":\"unique\",\"dispatchedAt\":1799030806813,\"unique\":{\"gate\":\"unique/-aDSqcq8oibeHr2yR-gKD130DxG\",\"until\":\"ended\"},\"dueAt\":1799032606813}\n\"unique\"');
INSERT INTO dogged_jobs VALUES ('wire!', 31, 'default', 'running', -44, 1799030807008, 1799030807067, 'web-1:5870:5a1ae347', NULL, 0, 1799117207008, '', '{\"name\":\"wire\",\"dispatchedAt\":1799030807008}\n\"wire!\"');
CREATE TABLE `dogged_labels` (
  `label` varbinary(190) NOT NULL,
  `seq` bigint(20) NOT NULL,
  PRIMARY KEY (`label`,`seq`),
  KEY `labelled` (`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO dogged_labels VALUES ('member/39hx2q6UJEJmhTGrFAWHvN5Qfzp', 37);
INSERT INTO dogged_labels VALUES ('member/39hx2q6UJEJmhTGrFAWHvN5Qfzp', 38);
INSERT INTO dogged_labels VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 32);
INSERT INTO dogged_labels VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 33);
INSERT INTO dogged_labels VALUES ('member/gioNo602GOlhCP0nnWhPrQCUsoS', 34);
INSERT INTO dogged_labels VALUES ('operation/f-KIMLfpCAgyOgoOKoMnXHlkN9k', 1);
INSERT INTO dogged_labels VALUES ('tag/xSK65n2by_AwmXbhSW0XSKqzmcx', 1);
INSERT INTO dogged_labels VALUES ('tag/xSK65n2by_AwmXbhSW0XSKqzmcx', 2);
CREATE TABLE `dogged_lanes` (
  `worker` varbinary(190) NOT NULL,
  `lane` int(11) NOT NULL,
  `exchange` bigint(20) NOT NULL DEFAULT 0,
  `conflict` varbinary(16) DEFAULT NULL,
  PRIMARY KEY (`worker`,`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO dogged_lanes VALUES ('web-1:5870:5a1ae347', 0, 28, NULL);
INSERT INTO dogged_lanes VALUES ('web-1:5870:5a1ae347', 1, 0, NULL);
CREATE TABLE `dogged_leases` (
  `worker` varbinary(190) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  `retired` tinyint(4) NOT NULL,
  `info` longblob NOT NULL,
  PRIMARY KEY (`worker`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO dogged_leases VALUES ('web-1:5870:5a1ae347', 1799030814387, 0, '{\"host\":\"web-1\",\"pid\":5870,\"kind\":\"in-process\",\"startedAt\":1799030806216,\"clockSkew\":0,\"queues\":[{\"name\":\"default\",\"weight\":1},{\"name\":\"held\",\"weight\":1}],\"concurrency\":20,\"lease\":6000,\"grace\":25000,\"flags\":{},\"jobs\":{\"plain\":\"1d29264defd4\",\"brittle\":\"870d11c2cc52\",\"patient\":\"e1b2f3176c20\",\"needless\":\"0599e4a8ed6e\",\"unique\":\"4d575a89041d\",\"ordered\":\"66ab51903160\",\"single\":\"6223f8fe7d50\",\"hourly\":\"ed92987ea193\",\"guarded\":\"7ea177663d49\",\"debounced\":\"e0d68f3cb435\",\"fair\":\"849203f067c5\",\"rich\":\"e627c2bcc8d5\",\"pay\":\"9e528db513d8\",\"wire\":\"16a2dcc5ea31\"}}');
CREATE TABLE `dogged_meta` (
  `id` tinyint(4) NOT NULL,
  `format` int(11) NOT NULL,
  `wake_ups` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO dogged_meta VALUES (1, 1, 1);
CREATE TABLE `dogged_once` (
  `marker` varbinary(255) NOT NULL,
  `job_name` varbinary(255) NOT NULL,
  `job_id` varbinary(255) NOT NULL,
  `finished_at` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`marker`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO dogged_once VALUES ('once/PS_dtSu7VcEix_qTQ7cjkgH7TGv', 'pay', 'pay!', 1799030807107);
