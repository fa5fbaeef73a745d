-- What exploring did on each page, in order, and what it passed over. The columns follow model/gestures.py.

create table gestures (
    seed_id integer not null,
    url_id integer not null,  -- the page
    position integer not null,
    kind text not null,
    action text not null,
    frame text not null,
    path text not null,  -- a JSON list
    label text not null,
    result text not null,
    value text,
    opening integer not null,
    came_back integer not null,
    answers text not null,  -- a JSON list of [method, url, status, digest]
    text text not null,
    finds integer not null,
    seconds real not null,
    count integer not null,
    overturns integer not null,
    primary key (seed_id, url_id, position)
);

create index passed_over_gestures on gestures (seed_id, kind) where result = 'passed-over';
create index overturning_gestures on gestures (seed_id, kind) where overturns;

create trigger gestures_of_removed_page after delete on pages begin
    delete from gestures where seed_id = old.seed_id and url_id = old.url_id;
end;
