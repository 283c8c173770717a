-- What the traffic of a stretch of time adds up to, as JSON. An hour is counted again
-- when news of it arrives late. Old hours are `sealed` into days, and their log goes.
create table tallies (
    since real primary key,
    until real not null,
    counted_at real not null,
    sealed integer not null default 0,
    figures text not null
);

-- Who has entered an experiment. `visitor` goes as other personal data does.
create table participants (
    id integer primary key autoincrement,
    experiment integer not null,
    visitor text,
    -- 0 for A, 1 for B.
    side integer not null,
    clicked integer not null default 0,
    entered_at real not null,
    seen_at real not null
);
create unique index participants_by_visitor on participants (visitor, experiment)
where visitor is not null;

-- What the log knew of an order's buyer, for when the log has gone.
create table credits (
    order_id text primary key,
    -- 1 if they were seen before they ordered.
    tied integer not null,
    -- For each product of the order, the last click on it: time, placement and row.
    clicks text not null,
    participant integer
) without rowid;

create index clicks_by_visitor on clicks (visitor, at) where visitor is not null;

-- A row puts the hours around a time up for counting again.
create view late_news (at) as select null;
create trigger count_again instead of insert on late_news
begin
    delete from tallies where not sealed and since between coalesce(
        (select max(since) from tallies where since <= new.at - 1800), 0
    ) and new.at + 3 * 3600;
end;
create trigger order_placed after insert on orders when new.visitor not null
begin insert into late_news values (new.at); end;
-- Forgetting a buyer changes no figure.
create trigger order_changed after update on orders
when new.visitor not null and new.address_key is not ''
begin insert into late_news values (old.at), (new.at); end;
create trigger order_undone after delete on orders when old.visitor not null
begin insert into late_news values (old.at); end;

-- Figures that were saved for the dashboard.
delete from notes where name like 'report:%' or name = 'count';

-- The last revision that changed more than prices, and so may have changed any ranking.
alter table shop add column reranked integer not null default 0;
create index products_with_sales on products (number) where instr(fields, '"sale_');
