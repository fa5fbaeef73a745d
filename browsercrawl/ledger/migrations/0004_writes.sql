-- Every request other than GET and HEAD that was sent, whether or not an answer came.

create table writes (
    id integer primary key,
    seed_id integer not null,
    method text not null,
    url text not null,
    page text not null,
    cause text not null,
    sent_at text not null
);

create index writes_by_seed on writes (seed_id);

create trigger writes_of_removed_seed after delete on seeds begin
    delete from writes where seed_id = old.id;
end;
