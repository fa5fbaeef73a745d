-- What each seed has learnt about its sites: their software, what they have shown, and what their parameters do.

create table sightings (
    seed_id integer not null,
    site text not null,
    platform text not null,
    rule text not null,  -- empty, or a rule that learns names from the site's links
    learnt text not null,
    primary key (seed_id, site, platform, rule, learnt)
) without rowid;

-- The first of the URLs that differ only in ignored parameters.
create table page_keys (
    seed_id integer not null,
    key integer not null,
    url_id integer not null,
    primary key (seed_id, key)
) without rowid;

-- The hashes of the lines, rows and files that pages have shown.
create table blocks (
    seed_id integer not null,
    hash integer not null,
    url_id integer not null,  -- the first page that did
    sole integer not null,  -- it stands for a block's content, which no other page has shown since
    primary key (seed_id, hash)
) without rowid;

create table appraisals (
    seed_id integer not null,
    url_id integer not null,
    novelty integer not null,
    size integer not null,  -- of the text that it was the first to show
    view_of integer,  -- a URL
    figures integer,  -- a hash of the lone blocks whose figures were all that was new
    canonical integer,  -- a hash of the other URL that it names so
    second_look integer not null default 0,  -- it is queued again, to see what changes by itself
    primary key (seed_id, url_id)
) without rowid;

-- Blocks whose figures were all that was new on a page.
create table lone_figures (
    seed_id integer not null,
    skeleton integer not null,
    pages integer not null,
    url_id integer not null,  -- the page to look at again
    text integer not null default 0,  -- the block as that page showed it
    is_clock integer not null default 0,
    primary key (seed_id, skeleton)
) without rowid;

create index clocks on lone_figures (seed_id) where is_clock;

-- The first page under each URL's identity: whole, or without the named parameter.
create table twins (
    seed_id integer not null,
    key integer not null,
    name text not null,
    url_id integer not null,
    digest integer not null,
    primary key (seed_id, key, name)
) without rowid;

-- How pages compared with a twin that differs in this parameter alone. scope/parameters.py explains the counts.
create table parameters (
    seed_id integer not null,
    site text not null,
    name text not null,
    same integer not null,
    rearranged integer not null,
    refigured integer not null,
    changed integer not null,
    copies integer not null,
    spread integer not null,
    last_key integer not null,
    primary key (seed_id, site, name)
) without rowid;

alter table families add column pages integer not null default 0;
alter table families add column wanted integer not null default 0;
drop index fingerprints;
alter table pages drop column fingerprint;
