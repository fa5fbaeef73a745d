alter table contents add column comments text;
alter table crawls add column due_only integer not null default 0;  -- it leaves out the seeds that were not due

-- Each text that the search index holds. Pages that read alike share one, in whichever crawl.
create table search_texts (
    id integer primary key,  -- the rowid in both tables of words
    digest text not null unique  -- as pages.text_digest
);

create index pages_by_text on pages (text_digest);

-- They hold the tokens of model/words.py, which the ascii tokenizer leaves as they are, and no copy of the text.
create virtual table search_words using fts5(title, main, rest, content = '', tokenize = "ascii tokenchars '+#$'");
create virtual table search_titles using fts5(title, content = '', tokenize = "ascii tokenchars '+#$'");

-- Seeds of kept crawls whose pages may be missing from the index. The next search adds them.
create table search_backlog (
    seed_id integer primary key
);

insert into search_backlog select seeds.id from seeds cross join crawls on crawls.id = crawl_id where not test;
