-- Traps are told by samples of families. What earlier releases had learnt about them was hashed in another way, and goes.

drop table families;
drop table blocks;
drop table lone_figures;
drop table twins;

-- URLs that are alike, and what their pages have held. ledger/families.py explains the columns.
create table families (
    id integer primary key,
    seed_id integer not null,
    key text not null,
    kind text not null,
    rule text not null,
    links integer not null default 0,
    entries integer not null default 0,
    pages integer not null default 0,
    finds integer not null default 0,
    figures integer not null default 0,
    copies integer not null default 0,
    alike integer not null default 0,
    unwanted integer not null default 0,
    barren integer not null default 0,
    patience integer not null default 0,
    sampled integer not null default 0,
    first_id integer,
    probe_id integer,
    unique (seed_id, key)
);

alter table judgements add column family_id integer;  -- of a link in scope

-- The links that wait for their family's sample, or were set aside after it: those of rank 3, which is 3 << 40.
create index held_back on judgements (family_id, turn) where turn >= 3298534883328 and outcome in ('queued', 'trap');

-- The hashes of what pages have shown, each with the first page that did.
create table fingerprints (
    seed_id integer not null,
    hash integer not null,
    url_id integer not null,
    lasting integer not null,  -- it is of a whole page or URL, and is kept once the crawl has finished
    primary key (seed_id, hash)
) without rowid;

alter table appraisals drop column figures;
alter table appraisals add column whole_visit integer not null default 1;
alter table appraisals add column led integer not null default 0;
alter table appraisals add column repeated integer not null default 0;

update parameters set changed = changed + refigured;
alter table parameters drop column refigured;
alter table parameters drop column copies;
alter table parameters drop column spread;
alter table parameters drop column last_key;

-- A platform's rules hold in the folder where it is installed. Crawls that are under way keep them for the whole site.
alter table sightings rename to old_sightings;
create table sightings (
    seed_id integer not null,
    site text not null,
    platform text not null,
    rule text not null,  -- empty, or a rule that learns names from the site's links
    learnt text not null,
    folder text not null,
    primary key (seed_id, site, platform, rule, learnt, folder)
) without rowid;
insert into sightings select *, '/' from old_sightings;
drop table old_sightings;
