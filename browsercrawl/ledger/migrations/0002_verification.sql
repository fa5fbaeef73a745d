-- Captures that replay should pass over where there is a better one.
create index poor_captures on captures (warc_id) where status >= 400 and status not in (404, 410) or truncated is not null;

-- How many captures a WARC file's index left out when it was written. No row means none.
create table index_omissions (
    warc_id integer primary key,
    captures integer not null
);

-- A test crawl that is being kept or discarded. Whoever next takes the collection finishes the job.
create table settlements (
    crawl_id integer primary key,
    keep integer not null
);

-- A crawl that is unfinished only because it is being patched.
create table patches (
    crawl_id integer primary key
);

create trigger patch_ended after update of state on crawls when new.state != 'unfinished' begin
    delete from patches where crawl_id = new.id;
end;

-- A crawl's latest verification, and how far into the archive it has looked.
create table verifications (
    crawl_id integer primary key,
    started_at text not null,
    ended_at text,
    last_capture_id integer not null,
    last_warc_id integer not null default 0
);

create table page_checks (
    crawl_id integer not null,
    seed_id integer not null,
    url_id integer not null,
    checked_at text,  -- null while it is due
    rendered integer,
    requests integer,
    text_match real,  -- the share of the crawl's words that replay shows
    primary key (crawl_id, seed_id, url_id)
) without rowid;

create table findings (
    crawl_id integer not null,
    seed_id integer,  -- null for a file's fault
    page_id integer,  -- a URL
    source text not null,  -- page (reopening it), crawl (its failures) or files
    result text not null,
    method text not null,
    url text not null,  -- or a file's path
    detail text not null,
    by_script integer not null  -- so only the page itself can ask for it properly
);

create index findings_by_page on findings (crawl_id, seed_id, page_id);
create index findings_by_url on findings (seed_id, url);
