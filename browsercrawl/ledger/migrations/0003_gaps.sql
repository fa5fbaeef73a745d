-- Requests get keys and reasons get codes. Gaps have tables of their own, and what seeds share is counted once.

drop view seed_outcomes;
drop view count_judgement;
drop view count_in_folder;
drop trigger judgement_added;
drop trigger judgement_changed;
drop trigger judgement_removed;
drop trigger added_to_folder;
drop trigger changed_in_folder;
drop trigger removed_from_folder;
drop trigger crawl_removed;
drop table folder_tallies;
drop index frontier;
drop index second_chances;
drop index seed_chains;
drop index judgements_by_url;
drop index trapped;
alter table judgements rename to old_judgements;
delete from tallies;
delete from totals;

alter table captures add column body_digest text not null default '';  -- of the request
alter table seeds add column limit_meter text;  -- whose limit it was: crawl, seed, host or hosts
update seeds set limit_meter = iif(limit_rule like 'the seed''s %', 'seed', 'crawl') where limit_rule is not null;

-- What one seed made of one request. The queued rows are the frontier. A URL that is being fetched stays queued
-- until its result is committed, so an interruption leaves nothing to undo.
create table judgements (
    seed_id integer not null,
    url_id integer not null,
    role text not null,  -- link (a page, file or redirect), embed, or guide (robots.txt and sitemaps)
    method text not null default 'GET',  -- only an embed has another
    body_digest text not null default '',
    crawl_id integer not null,
    host_id integer not null,
    kind text not null,  -- for a link, guessed from the URL until it is fetched
    verdict text not null,
    rule text not null,  -- the scope rule behind the verdict
    level text not null,
    outcome text not null,
    reason text,  -- the code of what overruled the verdict: a failure, robots.txt, a limit or a trap
    detail text,  -- the reason's value
    own integer not null default 0,  -- a link whose reason is a gap in the seed's own content
    depth integer not null,
    parent_id integer,  -- a URL: the page that links to it or first loaded it
    referer_id integer,  -- a URL: the frame, style sheet or playlist that names an embed, if the page does not
    via text not null,
    hops integer not null default 0,  -- redirects, sitemap indexes or embeds in a row before it
    turn integer not null default 0,  -- its place in its lane
    suspect integer not null default 0,  -- only pages with nothing new link to it
    novel integer not null default 0,  -- it brought a picture or a recording that the crawl did not have
    looped integer not null default 0,  -- a redirect led back to it, and it was asked for again
    retry integer not null default 0,  -- 1: due one more try at the end; 2: has had it
    redo integer not null default 0,  -- a limit left it incomplete
    counted integer not null default 0,  -- charged as a page
    embeds integer not null default 0,  -- how many were queued for it
    capture_id integer,
    status integer,
    bytes integer not null default 0,
    new integer not null default 0,  -- its body was stored, not referred to
    lane text as (iif(kind in ('file', 'media', 'embed'), kind, 'page')),
    primary key (seed_id, url_id, role, method, body_digest)
) without rowid;

create index frontier on judgements (crawl_id, host_id, lane, turn) where outcome = 'queued';
create index second_chances on judgements (crawl_id) where retry = 1;
create index seed_chains on judgements (seed_id, hops) where depth = 0 and role = 'link';
create index judgements_by_url on judgements (url_id, crawl_id, capture_id);
create index trapped on judgements (crawl_id, seed_id, detail) where outcome = 'trap';
create index misses on judgements (crawl_id, reason, own, outcome) where reason is not null;
create index own_misses on judgements (seed_id) where own and outcome != 'queued';

-- What was seen and left on a page, in a file or in a sitemap.
create table omissions (
    seed_id integer not null,
    url_id integer not null,
    reason text not null,
    own integer not null,  -- it affects the page's own content
    detail text not null,
    primary key (seed_id, url_id, reason, own)
) without rowid;

-- The embeds that a page still waits for, or did not get. A page with no row here and no omission is whole.
create table needs (
    seed_id integer not null,
    page_id integer not null,
    url_id integer not null,
    method text not null,
    body_digest text not null,
    own integer not null,  -- it is the site's own, and a visitor's browser would load it
    shapes_page integer not null,  -- its tab asked in vain for a script or data, whose lack may have hidden more
    primary key (seed_id, page_id, url_id, method, body_digest)
) without rowid;

create index needs_by_embed on needs (seed_id, url_id);

-- What shapes a page is still needed once it has come, until the page is opened again.
create trigger need_met after update of outcome on judgements
when new.role = 'embed' and new.outcome in ('captured', 'blocked', 'robots') begin
    delete from needs
    where (seed_id, url_id, method, body_digest) = (new.seed_id, new.url_id, new.method, new.body_digest)
          and not (shapes_page and new.outcome = 'captured' and new.status not in (404, 410));
end;

-- Why pages are incomplete. `url_id` is the embed that one lacks, or else the page itself.
create view page_gaps as
select seed_id, url_id as page_id, url_id, reason, detail from omissions where own
union all
select needs.seed_id, page_id, needs.url_id, iif(outcome = 'over-limit', reason, 'embed-missing'),
       iif(outcome = 'over-limit', detail, (select url from urls where id = needs.url_id))
from needs cross join judgements as embed
    on (embed.seed_id, embed.url_id, role, embed.method, embed.body_digest)
       = (needs.seed_id, needs.url_id, 'embed', needs.method, needs.body_digest)
where outcome = 'over-limit' or reason = 'cut-at-limit'
      or needs.own and outcome != 'queued' and coalesce(reason, '') not in ('endless', 'endless-again');

-- `tallies`, `totals` and this table count judgements as they change, so that no summary has to read them all.
-- A URL's folder ends at its first ?, else at its last slash; its final character is left aside, so that /news/
-- lies in /. Guides are not counted here.
create table folder_tallies (
    crawl_id integer not null,
    folder text not null,
    seed_id integer not null,
    outcome text not null,
    reason text not null,  -- empty where the scope decided
    rule text not null,  -- or the reason's detail
    urls integer not null,
    bytes integer not null,
    primary key (crawl_id, folder, seed_id, outcome, reason, rule)
) without rowid;

create trigger crawl_removed after delete on crawls begin
    delete from folder_tallies where crawl_id = old.id;
    delete from type_tallies where crawl_id = old.id;
    delete from tallies where seed_id = -old.id;
end;

-- Inserting here adds a judgement to the three counts, or with sign -1 takes it away.
create view tally (sign, crawl_id, seed_id, url_id, role, host_id, kind, outcome, reason, rule, bytes, is_new) as
    select 0, 0, 0, 0, '', 0, '', '', '', '', 0, 0 where 0;

create trigger tallying instead of insert on tally begin
    insert into tallies values (
        new.seed_id, new.host_id, new.kind, new.outcome,
        new.sign, new.sign * new.bytes, new.sign * new.is_new, new.sign * new.is_new * new.bytes
    ) on conflict do update set
        urls = urls + excluded.urls, bytes = bytes + excluded.bytes,
        new_urls = new_urls + excluded.new_urls, new_bytes = new_bytes + excluded.new_bytes;
    insert into totals values (new.crawl_id, new.kind, new.outcome, new.sign)
        on conflict do update set urls = urls + excluded.urls;
    insert into folder_tallies
    select new.crawl_id, iif(instr(head, '?'), substr(head, 1, instr(head, '?')), rtrim(head, replace(head, '/', ''))),
           new.seed_id, new.outcome, new.reason, new.rule, new.sign, new.sign * new.bytes
    from (select substr(url, 1, length(url) - 1) as head from urls where id = new.url_id) where new.role != 'guide'
    on conflict do update set urls = urls + excluded.urls, bytes = bytes + excluded.bytes;
end;

-- A judgement counts for its seed. Where another seed has the same, it is taken off again under the seed id
-- -crawl_id, so that a sum over all of a crawl's tallies counts what was fetched once.
create view count_judgement (
    sign, crawl_id, seed_id, url_id, role, method, body_digest, capture_id,
    host_id, kind, outcome, reason, rule, bytes, is_new
) as select 0, 0, 0, 0, '', '', '', 0, 0, '', '', '', '', 0, 0 where 0;

create trigger counting instead of insert on count_judgement begin
    insert into tally values (
        new.sign, new.crawl_id, new.seed_id, new.url_id, new.role, new.host_id, new.kind, new.outcome,
        coalesce(new.reason, ''), new.rule, new.bytes, new.is_new
    );
    insert into tally
    select -new.sign, new.crawl_id, -new.crawl_id, new.url_id, new.role, new.host_id, new.kind, new.outcome,
           coalesce(new.reason, ''), new.rule, new.bytes, 0
    where exists (
        select 1 from judgements indexed by judgements_by_url
        where url_id = new.url_id and crawl_id = new.crawl_id and capture_id is new.capture_id
              and seed_id != new.seed_id and (role, method, body_digest) = (new.role, new.method, new.body_digest)
              and (kind, outcome) = (new.kind, new.outcome)
              and (capture_id is not null or reason is new.reason and coalesce(detail, rule) = new.rule)
    );
end;

create trigger judgement_added after insert on judgements begin
    insert into count_judgement values (
        1, new.crawl_id, new.seed_id, new.url_id, new.role, new.method, new.body_digest, new.capture_id,
        new.host_id, new.kind, new.outcome, new.reason, coalesce(new.detail, new.rule), new.bytes, new.new
    );
end;

create trigger judgement_changed
after update of kind, outcome, reason, detail, rule, capture_id, bytes, new on judgements begin
    insert into count_judgement values (
        -1, old.crawl_id, old.seed_id, old.url_id, old.role, old.method, old.body_digest, old.capture_id,
        old.host_id, old.kind, old.outcome, old.reason, coalesce(old.detail, old.rule), old.bytes, old.new
    ), (
        1, new.crawl_id, new.seed_id, new.url_id, new.role, new.method, new.body_digest, new.capture_id,
        new.host_id, new.kind, new.outcome, new.reason, coalesce(new.detail, new.rule), new.bytes, new.new
    );
end;

create trigger judgement_removed after delete on judgements begin
    insert into count_judgement values (
        -1, old.crawl_id, old.seed_id, old.url_id, old.role, old.method, old.body_digest, old.capture_id,
        old.host_id, old.kind, old.outcome, old.reason, coalesce(old.detail, old.rule), old.bytes, old.new
    );
end;

-- A seed's outcome follows from the last hop of its own redirects, its queue, its limits and its gaps.
create view seed_outcomes as
select
    seeds.id as seed_id,
    seeds.crawl_id,
    seeds.url,
    seeds.active,
    case
        when last.outcome in ('failed', 'robots', 'blocked') then last.outcome
        when last.status >= 400 and last.outcome != 'queued' then 'failed'
        when last.verdict = 'leaf' and last.outcome != 'queued' then 'redirected'
        when not seeds.active
            or exists (select 1 from tallies where seed_id = seeds.id and outcome = 'queued' and urls > 0)
            then 'unfinished'
        when seeds.limit_outcome is not null then seeds.limit_outcome
        when exists (select 1 from judgements indexed by own_misses
                     where seed_id = seeds.id and own and outcome != 'queued')
            or exists (select 1 from page_gaps where seed_id = seeds.id)
            then 'gaps'
        else 'complete'
    end as outcome,
    iif(last.outcome in ('failed', 'robots', 'blocked'), last.reason, null) as reason,
    case
        when last.outcome in ('failed', 'robots', 'blocked') then coalesce(last.detail, last.rule)
        when last.status >= 400 then 'HTTP ' || last.status
        when last.verdict = 'leaf' then (select url from urls where id = last.url_id)
        when not seeds.active then 'removed from the profile'
        else seeds.limit_rule
    end as detail,
    seeds.limit_meter,
    last.url_id as last_url_id
from seeds
left join judgements as last on last.seed_id = seeds.id and last.role = 'link' and last.url_id = (
    select url_id from judgements indexed by seed_chains
    where seed_id = seeds.id and depth = 0 and role = 'link' order by hops desc limit 1
);

-- Schema 2 stored sentences. Each is a fixed start and end around the detail; one that fits nothing is kept whole.
create table old_wordings (reason text, head text, tail text);
insert into old_wordings values
    ('http-error', 'HTTP ', ''),
    ('server-given-up', 'its server was given up: ', ''),
    ('broke-off', 'the server broke off', ''),
    ('endless', 'cut because it did not end', ''),
    ('endless-again', 'it does not end, and its start is archived', ''),
    ('cut-at-limit', 'cut at a limit', ''),
    ('challenge', 'bot challenge (', ')'),
    ('login-lost', 'the login was lost: ', ''),
    ('redirect-loop', 'redirect loop', ''),
    ('too-many-redirects', 'more than ', ' redirects in a row'),
    ('broken-redirect', 'it redirects to something that is not an http or https URL', ''),
    ('parked', 'a parked domain''s placeholder, archived without a browser', ''),
    ('withdrawn', 'the seed was removed from the profile', ''),
    ('robots', '', '/robots.txt disallows it'),
    ('robots-unreadable', 'robots.txt answered HTTP ', ', which allows nothing'),
    ('no-answer', 'no answer while its page was open', ''),
    ('still-waiting', 'no answer came from ', ''),
    ('page-timeout', 'the page was not finished after ', ' s'),
    ('never-at-rest', 'the page never came to rest', ''),
    ('script-loop', 'a script ran without end and was stopped', '');

create table old_reasons (sentence text primary key, reason text, detail text) without rowid;
insert or ignore into old_reasons
select sentence,
       coalesce(reason, iif(sentence glob 'limits.*' or sentence glob 'the seed''s *'
                            or sentence glob 'process.max_pages*', 'limit', 'other')),
       coalesce(substr(sentence, length(head) + 1, length(sentence) - length(head) - length(tail)), sentence)
from (select cause as sentence from old_judgements where outcome != 'trap' union select incomplete from old_judgements)
left join old_wordings on sentence glob head || '*' || tail
where sentence is not null;

insert into judgements (
    seed_id, url_id, role, method, crawl_id, host_id, kind, verdict, rule, level, outcome, reason, detail, own, depth,
    parent_id, via, hops, turn, suspect, looped, retry, redo, counted, capture_id, status, bytes, new
)
select
    seed_id, old.url_id, role, iif(role = 'embed', coalesce(method, 'GET'), 'GET'), old.crawl_id, host_id, old.kind,
    verdict, rule, level, outcome,
    case when cause is null then null when outcome = 'trap' then 'trap' when outcome = 'blocked' then 'rule' else reason end,
    iif(outcome in ('trap', 'blocked'), cause, detail),
    coalesce(role = 'link' and verdict = 'followed'
             and (outcome = 'failed' and reason != 'broken-redirect' or reason in ('broke-off', 'robots-unreadable')), 0),
    depth, parent_id, via, hops, turn, suspect, looped, retry, redo, counted, capture_id, old.status, old.bytes, new
from old_judgements as old left join captures on captures.id = capture_id left join old_reasons on sentence = cause;

insert or ignore into omissions
select seed_id, iif(role = 'embed', coalesce(parent_id, url_id), url_id), reason, reason != 'parked', detail
from old_judgements cross join old_reasons on sentence = incomplete;

insert or ignore into needs
select embed.seed_id, page.id, embed.url_id, method, '', embed.host_id = page.host_id, 0
from judgements as embed cross join urls as page on page.id = parent_id
where role = 'embed' and (outcome = 'failed' and reason != 'no-answer' or reason = 'broke-off');

-- Pages that an interrupted crawl would have opened again.
insert or replace into needs
select shortfalls.seed_id, page_id, shortfalls.url_id, 'GET', '', 0, 1
from shortfalls cross join judgements as page on (page.seed_id, page.url_id, role) = (shortfalls.seed_id, page_id, 'link')
where retry = 0;

drop table old_wordings;
drop table old_reasons;
drop table old_judgements;
drop table shortfalls;
