-- Times are ISO 8601 in UTC. A null limit is no limit.

-- Profiles as they were when they were given. A row never changes.
create table profiles (
    id integer primary key,
    digest text not null unique,
    path text not null,
    text text not null,
    scripts text not null,  -- JSON: the name and text of each file in browser.scripts
    secret_proxy integer not null  -- network.proxy has a password, so it is left out and read from the file
);

create table domains (
    name text primary key,
    max_bytes integer,
    max_objects integer,
    profile_id integer,
    alias_of text,
    added_at text not null
) without rowid;

create index aliases on domains (alias_of) where alias_of is not null;

create table snapshots (
    id integer primary key,
    name text not null unique collate nocase,  -- it names a folder, and some file systems ignore case
    state text not null default 'inactive',  -- inactive, active (running or interrupted), finished or aborted
    max_bytes integer,
    max_objects integer,
    profile_id integer,
    comment text not null,
    based_on text,
    carry_on integer not null,
    include_unfinished integer not null,
    include_failed integer not null,
    cluster text,
    store text,
    created_at text not null,
    started_at text,
    ended_at text
);

create table jobs (
    snapshot_id integer not null,
    number integer not null,
    profile_id integer,  -- that of all its domains
    parent integer,  -- the job of the earlier stage that held all its domains
    done integer not null default 0,
    shipment text,  -- names its checkpoint, while the store holds a later state than the registry
    domains integer not null,  -- this and the rest sum up its rows in history
    ended integer not null default 0,
    pages integer not null default 0,
    objects integer not null default 0,
    bytes integer not null default 0,
    primary key (snapshot_id, number)
) without rowid;

create table history (
    snapshot_id integer not null,
    domain text not null,
    job integer not null,
    max_bytes integer,  -- the domain's own limits at activation
    max_objects integer,
    outcome text not null default 'unfinished',
    stopped_by text,  -- whose limit: snapshot, domain or profile
    detail text,
    pages integer not null default 0,
    objects integer not null default 0,
    bytes integer not null default 0,
    started_at text,
    ended_at text,
    primary key (snapshot_id, domain)
) without rowid;

create index history_by_job on history (snapshot_id, job);
