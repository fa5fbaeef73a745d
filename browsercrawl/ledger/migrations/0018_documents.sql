-- A document counts once, whether it was linked, embedded or both, and an attempt that failed is no document.

drop trigger capture_added;
delete from type_tallies;

-- Inserting here adds a judgement that holds a capture to the counts, or with sign -1 takes it away.
create view count_document (sign, crawl_id, seed_id, url_id, role, method, body_digest, capture_id,
                            host_id, kind, outcome, bytes, is_new) as
    select 0, 0, 0, 0, '', '', '', 0, 0, '', '', 0, 0 where 0;

-- `counting` takes off what seeds share in the same role. What is held in two roles is taken off here, under the
-- kind `repeat`: for a seed that has both, and under -crawl_id as far as the whole crawl's count differs from that.
create trigger counting_document instead of insert on count_document begin
    insert into type_tallies
    select new.crawl_id, media_type, new.sign * is_only, new.sign * is_only * new.bytes,
           new.sign * new.is_new, new.sign * new.is_new * new.bytes
    from captures, (
        select not exists (
            select 1 from judgements indexed by judgements_by_url
            where (url_id, crawl_id, capture_id) = (new.url_id, new.crawl_id, new.capture_id)
                  and (method, body_digest, outcome) = (new.method, new.body_digest, new.outcome)
                  and role != 'guide' and (seed_id, role) != (new.seed_id, new.role)
        ) as is_only
    ) where id = new.capture_id
    on conflict do update set
        documents = documents + excluded.documents, bytes = bytes + excluded.bytes,
        new_documents = new_documents + excluded.new_documents, new_bytes = new_bytes + excluded.new_bytes;

    insert into tally
    select * from (
        select new.sign * iif(for_seed, -in_seed, in_seed - in_crawl) as sign, new.crawl_id,
               iif(for_seed, new.seed_id, -new.crawl_id), new.url_id, 'embed', new.host_id, 'repeat', new.outcome,
               '', 'embed', new.bytes, 0
        from (
            select max(seed_id = new.seed_id) as in_seed, not max((role, kind) = (new.role, new.kind)) as in_crawl
            from judgements indexed by judgements_by_url
            where (url_id, crawl_id, capture_id) = (new.url_id, new.crawl_id, new.capture_id)
                  and (method, body_digest, outcome) = (new.method, new.body_digest, new.outcome)
                  and role != 'guide' and (seed_id, role) != (new.seed_id, new.role)
        ), (select true as for_seed union all select false)
    ) where sign != 0;
end;

create trigger document_added after insert on judgements
when new.role != 'guide' and new.outcome in ('captured', 'truncated') begin
    insert into count_document values (
        1, new.crawl_id, new.seed_id, new.url_id, new.role, new.method, new.body_digest, new.capture_id,
        new.host_id, new.kind, new.outcome, new.bytes, new.new
    );
end;

create trigger document_changed after update of kind, outcome, capture_id, bytes, new on judgements
when new.role != 'guide' and (old.outcome in ('captured', 'truncated') or new.outcome in ('captured', 'truncated')) begin
    insert into count_document
    select -1, old.crawl_id, old.seed_id, old.url_id, old.role, old.method, old.body_digest, old.capture_id,
           old.host_id, old.kind, old.outcome, old.bytes, old.new
    where old.outcome in ('captured', 'truncated');
    insert into count_document
    select 1, new.crawl_id, new.seed_id, new.url_id, new.role, new.method, new.body_digest, new.capture_id,
           new.host_id, new.kind, new.outcome, new.bytes, new.new
    where new.outcome in ('captured', 'truncated');
end;

create trigger document_removed after delete on judgements
when old.role != 'guide' and old.outcome in ('captured', 'truncated') begin
    insert into count_document values (
        -1, old.crawl_id, old.seed_id, old.url_id, old.role, old.method, old.body_digest, old.capture_id,
        old.host_id, old.kind, old.outcome, old.bytes, old.new
    );
end;

create view held as
select *, method || body_digest || outcome as request from judgements
where role != 'guide' and outcome in ('captured', 'truncated') and capture_id is not null;

insert into type_tallies
select document.crawl_id, media_type, count(*), sum(document.bytes), sum(new), sum(new * document.bytes)
from (select crawl_id, capture_id, bytes, sum(new) as new from held group by url_id, crawl_id, capture_id, request)
     as document
cross join captures on captures.id = capture_id group by document.crawl_id, media_type;

insert into tally
select 1 - count(*), crawl_id, seed_id, url_id, 'embed', host_id, 'repeat', outcome, '', 'embed', bytes, 0
from held group by seed_id, url_id, capture_id, request having count(*) > 1;

insert into tally
select count(*) - count(distinct seed_id) + 1 - count(distinct role || kind) as sign,
       crawl_id, -crawl_id, url_id, 'embed', host_id, 'repeat', outcome, '', 'embed', bytes, 0
from held group by url_id, crawl_id, capture_id, request having sign != 0;

drop view held;

-- What the rules that limits refuse by stand for: `limits.bytes: 5 GB` for the name `limits.bytes` and 5e9.
create table limit_rules (
    rule text primary key,
    name text not null,
    amount real not null  -- a count, bytes or seconds
) without rowid;

-- Earlier releases kept only the words: a count, a size such as `1.5 GB`, or a time such as `1h 30m`.
insert into limit_rules
with
    worded (rule, name, words) as (
        select distinct detail, substr(detail, 1, instr(detail, ': ') - 1), substr(detail, instr(detail, ': ') + 2)
        from (select detail from judgements where reason = 'limit' union select detail from omissions where reason = 'limit')
        where instr(detail, ': ')
    ),
    units (unit, factor) as (
        values ('', 1), ('s', 1), ('m', 60), ('h', 3600), ('d', 86400),
               ('B', 1), ('kB', 1e3), ('MB', 1e6), ('GB', 1e9), ('TB', 1e12), ('PB', 1e15)
    )
select rule, name, sum(cast(value as real) * factor)
from worded, json_each('[' || replace(json_quote(words), ' ', iif(words glob '*B', '', '","')) || ']')
join units on unit = ltrim(value, '0123456789.') group by rule;
