create index error_statuses on judgements (crawl_id) where status >= 400;
