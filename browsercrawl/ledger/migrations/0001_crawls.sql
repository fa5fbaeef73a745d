-- Times are ISO 8601 in UTC. Paths are relative to the collection, so that it can be moved.

create table crawls (
    id integer primary key autoincrement,  -- a discarded crawl's number is never used again
    name text not null,
    profile_path text,
    state text not null default 'unfinished',  -- unfinished, finished, limited or abandoned
    test integer not null default 0,  -- 1 until a test crawl is kept
    limits text not null default '',  -- a digest, to notice that they were edited
    started_at text not null,
    ended_at text
);

create table hosts (
    id integer primary key,
    name text not null unique
);

create table urls (
    id integer primary key,
    url text not null unique,
    host_id integer not null
);

create table seeds (
    id integer primary key autoincrement,
    crawl_id integer not null,
    url text not null,
    twin integer not null,  -- tells apart seeds that share a URL
    type text not null,
    tags text not null,  -- a JSON list
    rules text not null,  -- the fingerprint of the scope that its links were judged by
    active integer not null default 1,  -- 0 once it is removed from the profile
    landings text not null default '[]',  -- a JSON list of the URLs that it redirected to within its domain
    reach text,  -- the kind of address that it first resolved to
    link_turn integer not null default 0,  -- two counters, so that links and sitemap entries take turns
    sitemap_turn integer not null default 0,
    limit_outcome text,  -- page-limit and so on, once a limit has refused something
    limit_rule text,
    unique (crawl_id, url, twin)
);

-- What one seed made of one URL. The queued rows are the frontier. A URL that is being fetched stays queued
-- until its result is committed, so an interruption leaves nothing to undo.
create table judgements (
    seed_id integer not null,
    url_id integer not null,
    role text not null,  -- link (a page, file or redirect), embed, or guide (robots.txt and sitemaps)
    crawl_id integer not null,
    host_id integer not null,
    kind text not null,  -- for a link, guessed from the URL until it is fetched
    verdict text not null,
    rule text not null,  -- the scope rule behind the verdict
    level text not null,
    outcome text not null,
    cause text,  -- what overruled the verdict: a failure, robots.txt, a limit or a trap
    depth integer not null,
    parent_id integer,  -- a URL: the page that links to it or first loaded it
    via text not null,
    hops integer not null default 0,  -- redirects, or sitemap indexes, in a row before it
    turn integer not null default 0,
    suspect integer not null default 0,  -- only pages with nothing new link to it
    looped integer not null default 0,  -- a redirect led back to it, and it was asked for again
    retry integer not null default 0,  -- 1: due one more try at the end; 2: has had it
    redo integer not null default 0,  -- a limit left it incomplete
    counted integer not null default 0,  -- charged as a page
    incomplete text,  -- why a captured page may lack something
    capture_id integer,
    status integer,
    bytes integer not null default 0,
    new integer not null default 0,  -- its body was stored, not referred to
    primary key (seed_id, url_id, role)
) without rowid;

create index frontier on judgements (crawl_id, host_id, turn) where outcome = 'queued';
create index second_chances on judgements (crawl_id) where retry = 1;
create index seed_chains on judgements (seed_id, hops) where depth = 0 and role = 'link';
create index judgements_by_url on judgements (url_id, crawl_id);
create index incomplete_judgements on judgements (crawl_id, incomplete) where incomplete is not null;
create index trapped on judgements (crawl_id, seed_id, cause) where outcome = 'trap';

-- Every link on every fetched page, redirect and sitemap, whatever became of it.
create table links (
    seed_id integer not null,
    page_id integer not null,
    url_id integer not null,
    via text not null,
    primary key (seed_id, page_id, url_id, via)
) without rowid;

-- What a page's tab asked for and did not get, for a reason that may pass.
create table shortfalls (
    seed_id integer not null,
    page_id integer not null,
    url_id integer not null,
    primary key (seed_id, page_id, url_id)
) without rowid;

create table warcs (
    id integer primary key autoincrement,
    crawl_id integer not null,
    path text not null unique,
    length integer not null default 0,  -- committed bytes
    sha256 text,  -- once sealed
    modified_ns integer  -- the file's time when its digest was last seen to hold
);

create table captures (
    id integer primary key autoincrement,
    crawl_id integer not null,
    url_id integer not null,
    method text not null,  -- empty for a resource record, such as a screenshot
    kind text not null,
    owner_id integer,  -- the signed-in seed that alone may use it
    variant text,  -- which requests it may answer again; null for none
    status integer not null,
    media_type text not null,
    bytes integer not null,
    digest text not null,
    truncated text,
    certificate_error text,
    original_id integer,  -- for a revisit, the capture that holds the body
    captured_at text not null,
    record_id text not null,
    warc_id integer not null,
    offset integer not null,
    length integer not null,
    index_line text not null
);

create index captures_by_url on captures (url_id, crawl_id);
create index captures_by_warc on captures (warc_id);
create index captures_by_digest on captures (crawl_id, digest);
create index originals on captures (digest) where original_id is null;
create index bad_certificates on captures (crawl_id) where certificate_error is not null;

create table pages (
    seed_id integer not null,
    url_id integer not null,
    title text not null,
    fingerprint integer not null,  -- of its text, numbers and dates aside
    text_digest text not null,
    rendered integer not null,
    unprocessed_by text,  -- the rule; null if it was processed
    screenshot_id integer,  -- a capture
    primary key (seed_id, url_id)
) without rowid;

create index fingerprints on pages (seed_id, fingerprint);

-- Apart from pages, so that listings need not read past the text. All but visible_text is null unless processed.
create table contents (
    seed_id integer not null,
    url_id integer not null,
    visible_text text not null,
    language text,
    text text,
    markdown text,
    metadata text,
    fields text,
    primary key (seed_id, url_id)
);

-- Families of URLs whose latest pages held nothing new, and pages that were seen under a session id.
create table families (
    seed_id integer not null,
    key text not null,
    barren integer not null,
    primary key (seed_id, key)
) without rowid;

create table usage (
    crawl_id integer not null,
    meter text not null,  -- crawl, seed, host, or hosts (a host with its subdomains; only seconds and closure)
    name text not null,  -- empty, the seed's id, or the host
    pages integer not null default 0,
    objects integer not null default 0,
    bytes integer not null default 0,
    seconds real not null default 0,
    processed integer not null default 0,
    closed_outcome text,  -- once no new page may start there
    closed_rule text,
    primary key (crawl_id, meter, name)
) without rowid;

create table progress (
    crawl_id integer not null,
    seconds real not null,  -- of running
    pages integer not null,
    bytes integer not null,
    queued integer not null,
    primary key (crawl_id, seconds)
) without rowid;

-- Judgements counted as they change, so that no summary has to read them all.
create table tallies (
    seed_id integer not null,
    host_id integer not null,
    kind text not null,
    outcome text not null,
    urls integer not null,
    bytes integer not null,
    new_urls integer not null,
    new_bytes integer not null,
    primary key (seed_id, host_id, kind, outcome)
) without rowid;

create table totals (
    crawl_id integer not null,
    kind text not null,
    outcome text not null,
    urls integer not null,
    primary key (crawl_id, kind, outcome)
) without rowid;

-- Inserting here adds one judgement to both counts, or with sign -1 takes it away.
create view count_judgement (sign, crawl_id, seed_id, host_id, kind, outcome, bytes, is_new) as
    select 0, 0, 0, 0, '', '', 0, 0 where 0;

create trigger counting instead of insert on count_judgement begin
    insert into tallies values (
        new.seed_id, new.host_id, new.kind, new.outcome,
        new.sign, new.sign * new.bytes, new.sign * new.is_new, new.sign * new.is_new * new.bytes
    ) on conflict (seed_id, host_id, kind, outcome) do update set
        urls = urls + excluded.urls, bytes = bytes + excluded.bytes,
        new_urls = new_urls + excluded.new_urls, new_bytes = new_bytes + excluded.new_bytes;
    insert into totals values (new.crawl_id, new.kind, new.outcome, new.sign)
        on conflict (crawl_id, kind, outcome) do update set urls = urls + excluded.urls;
end;

create trigger judgement_added after insert on judgements begin
    insert into count_judgement values (1, new.crawl_id, new.seed_id, new.host_id, new.kind, new.outcome, new.bytes, new.new);
end;

create trigger judgement_changed after update of kind, outcome, bytes, new on judgements begin
    insert into count_judgement values (-1, old.crawl_id, old.seed_id, old.host_id, old.kind, old.outcome, old.bytes, old.new);
    insert into count_judgement values (1, new.crawl_id, new.seed_id, new.host_id, new.kind, new.outcome, new.bytes, new.new);
end;

create trigger judgement_removed after delete on judgements begin
    insert into count_judgement values (-1, old.crawl_id, old.seed_id, old.host_id, old.kind, old.outcome, old.bytes, old.new);
end;

-- The same by folder and deciding rule, for the URL tree. A URL's folder ends at its first ?, else at its last slash;
-- its final character is left aside, so that /news/ lies in /. Guides are not counted.
create table folder_tallies (
    crawl_id integer not null,
    folder text not null,
    seed_id integer not null,
    outcome text not null,
    rule text not null,
    urls integer not null,
    bytes integer not null,
    primary key (crawl_id, folder, seed_id, outcome, rule)
) without rowid;

create view count_in_folder (sign, crawl_id, seed_id, url_id, outcome, rule, bytes) as select 0, 0, 0, 0, '', '', 0 where 0;

create trigger counting_in_folder instead of insert on count_in_folder begin
    insert into folder_tallies
    select new.crawl_id, iif(instr(head, '?'), substr(head, 1, instr(head, '?')), rtrim(head, replace(head, '/', ''))),
           new.seed_id, new.outcome, new.rule, new.sign, new.sign * new.bytes
    from (select substr(url, 1, length(url) - 1) as head from urls where id = new.url_id) where true
    on conflict do update set urls = urls + excluded.urls, bytes = bytes + excluded.bytes;
end;

create trigger added_to_folder after insert on judgements when new.role != 'guide' begin
    insert into count_in_folder
    values (1, new.crawl_id, new.seed_id, new.url_id, new.outcome, coalesce(new.cause, new.rule), new.bytes);
end;

create trigger changed_in_folder after update of outcome, cause, rule, bytes on judgements when new.role != 'guide' begin
    insert into count_in_folder
    values (-1, old.crawl_id, old.seed_id, old.url_id, old.outcome, coalesce(old.cause, old.rule), old.bytes);
    insert into count_in_folder
    values (1, new.crawl_id, new.seed_id, new.url_id, new.outcome, coalesce(new.cause, new.rule), new.bytes);
end;

create trigger removed_from_folder after delete on judgements when old.role != 'guide' begin
    insert into count_in_folder
    values (-1, old.crawl_id, old.seed_id, old.url_id, old.outcome, coalesce(old.cause, old.rule), old.bytes);
end;

-- Archived responses by media type. Guides and screenshots are not counted.
create table type_tallies (
    crawl_id integer not null,
    media_type text not null,
    documents integer not null,
    bytes integer not null,
    new_documents integer not null,
    new_bytes integer not null,
    primary key (crawl_id, media_type)
) without rowid;

create trigger capture_added after insert on captures when new.kind not in ('robots', 'sitemap', 'screenshot') begin
    insert into type_tallies values (
        new.crawl_id, new.media_type, 1, new.bytes, new.original_id is null, iif(new.original_id is null, new.bytes, 0)
    ) on conflict do update set
        documents = documents + 1, bytes = bytes + excluded.bytes,
        new_documents = new_documents + excluded.new_documents, new_bytes = new_bytes + excluded.new_bytes;
end;

create trigger crawl_removed after delete on crawls begin
    delete from folder_tallies where crawl_id = old.id;
    delete from type_tallies where crawl_id = old.id;
end;

-- A seed's outcome follows from the last hop of its own redirects, its limits and its queue.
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
        else coalesce(seeds.limit_outcome, 'complete')
    end as outcome,
    case
        when last.outcome in ('failed', 'robots', 'blocked') then coalesce(last.cause, last.rule)
        when last.status >= 400 then 'HTTP ' || last.status
        when last.verdict = 'leaf' then (select url from urls where id = last.url_id)
        when not seeds.active then 'removed from the profile'
        else seeds.limit_rule
    end as detail,
    last.url_id as last_url_id
from seeds
left join judgements as last on last.seed_id = seeds.id and last.role = 'link' and last.url_id = (
    select url_id from judgements indexed by seed_chains
    where seed_id = seeds.id and depth = 0 and role = 'link' order by hops desc limit 1
);
