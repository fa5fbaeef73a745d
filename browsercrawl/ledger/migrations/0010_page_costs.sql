-- What a page cost in the browser. Null if it had no tab, or was captured before this was kept.
alter table pages add column seconds real;
alter table pages add column exploring_seconds real;
alter table pages add column gestures integer;
