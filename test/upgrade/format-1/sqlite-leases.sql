CREATE TABLE "dogged_leases" (
  worker TEXT PRIMARY KEY,
  expires_at INTEGER NOT NULL,
  retired INTEGER NOT NULL,
  info TEXT NOT NULL
);
INSERT INTO "dogged_leases" VALUES ('web-1:7849:3dc91e55', 1799031784113, 0, '{"host":"web-1","pid":7849,"kind":"in-process","startedAt":1799031776050,"clockSkew":0,"queues":[{"name":"default","weight":1},{"name":"held","weight":1}],"concurrency":20,"lease":6000,"grace":25000,"flags":{},"jobs":{"plain":"1d29264defd4","brittle":"870d11c2cc52","patient":"e1b2f3176c20","needless":"0599e4a8ed6e","unique":"4d575a89041d","ordered":"66ab51903160","single":"6223f8fe7d50","hourly":"ed92987ea193","guarded":"7ea177663d49","debounced":"e0d68f3cb435","fair":"849203f067c5","rich":"e627c2bcc8d5","pay":"9e528db513d8","refund":"714497ab4d12","gather":"a7c92701e3eb","wire":"cb47de850de4"}}');
