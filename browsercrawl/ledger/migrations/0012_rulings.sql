-- `writes` also holds what was held back, and names the safety rule that decided. Earlier rows name none.

alter table writes rename column sent_at to judged_at;
alter table writes add column outcome text not null default 'sent';  -- or refused
alter table writes add column rule text;
