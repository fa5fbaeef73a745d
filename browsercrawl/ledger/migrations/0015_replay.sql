-- Replay takes several URLs for one. An index line starts with the key that they share.
create index captures_by_key on captures (substr(index_line, 1, instr(index_line, ' ')), status, crawl_id);

-- A 404, too, can hide a good capture with the same key.
drop index poor_captures;
create index poor_captures on captures (warc_id) where status >= 400 or truncated is not null;

create index page_captures on captures (url_id, crawl_id) where kind = 'page';

-- Still copies are not responses either.
drop trigger capture_added;
create trigger capture_added after insert on captures
when new.kind not in ('robots', 'sitemap', 'screenshot', 'still') begin
    insert into type_tallies values (
        new.crawl_id, new.media_type, 1, new.bytes, new.original_id is null, iif(new.original_id is null, new.bytes, 0)
    ) on conflict do update set
        documents = documents + 1, bytes = bytes + excluded.bytes,
        new_documents = new_documents + excluded.new_documents, new_bytes = new_bytes + excluded.new_bytes;
end;

-- A gap is closed by whatever fetches its URL: a patch, a resumed crawl or a person. Its page is then due again.
create trigger gap_closed after update of outcome on judgements
when new.outcome = 'captured' and old.outcome != 'captured'
    and exists (select 1 from findings where crawl_id = new.crawl_id)
begin
    update page_checks set checked_at = null
    where crawl_id = new.crawl_id and seed_id = new.seed_id and url_id in (
        select page_id from findings indexed by findings_by_url
        where seed_id = new.seed_id and url = (select url from urls where id = new.url_id) and result = 'gap');
    delete from findings
    where seed_id = new.seed_id and url = (select url from urls where id = new.url_id) and result = 'gap';
end;
