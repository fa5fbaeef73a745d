-- A text is stored once, however many crawls and seeds have it. The functions are those of ledger/packing.py.

create table texts (
    id integer primary key,
    digest blob not null unique,  -- of the page's text_digest and all that is packed
    packed blob not null
);

alter table pages add column text_id integer;
alter table pages add column embedded integer not null default 0;  -- a document whose judgement is an embed's
alter table pages add column form_of integer;  -- a URL: the page to which this one only asks for a reply or a review

create table old_texts as
select contents.rowid as place, seed_id, url_id,
       digest_of_text(text_digest, visible_text, language, text, markdown, metadata, fields, comments) as digest
from contents cross join pages using (seed_id, url_id);

insert into texts (digest, packed)
select digest, packed_text(visible_text, language, text, markdown, metadata, fields, comments)
from (select digest, min(place) as place from old_texts group by digest order by 2)
cross join contents on contents.rowid = place;

update pages set text_id = texts.id from old_texts cross join texts using (digest)
where (pages.seed_id, pages.url_id) = (old_texts.seed_id, old_texts.url_id);

drop table old_texts;
drop table contents;
drop index pages_by_text;
create index pages_by_text on pages (text_digest, text_id);

create view contents as
select seed_id, url_id, (select all_text_in(packed) from texts where id = text_id) as visible_text from pages;

create trigger text_unused after delete on pages begin
    delete from texts where id = old.text_id
        and not exists (select 1 from pages where text_digest = old.text_digest and text_id = old.text_id);
end;
