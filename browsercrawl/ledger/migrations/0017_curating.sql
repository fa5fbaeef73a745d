-- What a curator adds to a collection: descriptions, takedowns, imports, recordings and reviews.

-- They hold for all crawls.
create table descriptions (
    seed_url text primary key,  -- empty for the collection's own
    about text not null  -- a JSON object: Dublin Core elements, each with a list of texts
) without rowid;

create table takedowns (
    id integer primary key,
    url text not null,
    prefix integer not null,  -- it covers every URL that starts like this one
    action text not null,  -- withheld or erased
    reason text not null,
    until text,  -- the day on which what is withheld is shown again
    ordered_at text not null,
    pending integer not null,  -- an erasure that has not reached every file yet
    unique (url, prefix, action)
);

-- The URLs that a takedown covers, as stretches of their sort order. It has one for each spelling of its URL.
create table takedown_ranges (
    takedown_id integer not null,
    first text not null,
    last text not null,
    primary key (takedown_id, first)
) without rowid;

-- What no reader may be shown today: withheld or erased, in any crawl. A URL may appear twice.
create view withheld_urls as
select urls.id as url_id
from takedowns cross join takedown_ranges on takedown_id = takedowns.id cross join urls on urls.url between first and last
where until is null or until > date('now');

-- Copies that have left the collection, so that an erasure can name them.
create table exports (
    format text not null,
    destination text not null,  -- an absolute path, or empty for standard output
    made_at text not null,
    primary key (format, destination)
) without rowid;

alter table warcs add column source text;  -- of an imported file: the name that it came with
alter table warcs add column source_sha256 text;  -- and its digest then, by which it is known if it comes again
alter table warcs add column unreadable integer not null default 0;  -- bytes that were damaged when it came
create unique index imported_warcs on warcs (source_sha256) where source_sha256 is not null;

-- 0 for an imported body that replay could not put under a revisit's head, such as one that is stored in chunks.
alter table captures add column referable integer not null default 1;

create table imports (
    crawl_id integer primary key,
    pending integer not null  -- its revisits, seeds and text have yet to be worked out
);

-- What an imported record says beyond its row in `captures`.
create table imported_records (
    capture_id integer primary key,
    digest text not null,  -- of its payload, as the other tool's revisits name it
    has_referer integer not null,
    refers_to text,  -- for a revisit: its original's URL
    waiting_line text  -- for a revisit whose original is not here: the index line that it gets once that comes
);

create index imported_digests on imported_records (digest) where refers_to is null;
create index waiting_revisits on imported_records (capture_id) where waiting_line is not null;

create trigger imported_record_removed after delete on captures begin
    delete from imported_records where capture_id = old.id;
end;

-- A WACZ file's own list of its pages, until its import is finished.
create table imported_pages (
    crawl_id integer not null,
    url_id integer not null,
    is_seed integer not null,
    title text not null,
    text text not null,  -- as the other tool's browser showed it
    primary key (crawl_id, url_id)
);

-- A session in which a person browsed through the recording proxy.
create table recordings (
    id integer primary key,
    seed_id integer not null,
    url text not null,
    started_at text not null
);

-- Omissions that a person has declared filled by a recording.
create table closed_gaps (
    seed_id integer not null,
    url_id integer not null,
    reason text not null,
    closed_at text not null,
    primary key (seed_id, url_id, reason)
) without rowid;

create table reviews (
    crawl_id integer not null,
    url_id integer not null,  -- 0 for the crawl as a whole
    verdict text,  -- approved or rejected
    note text not null,
    reviewed_at text not null,
    primary key (crawl_id, url_id)
) without rowid;
