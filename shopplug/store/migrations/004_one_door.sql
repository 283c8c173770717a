-- `number` is the id that the shopper sees, where another order had it first.
alter table orders add column number text;
create index orders_by_number on orders (number) where number is not null;
-- The file that it came from. Null if the shop's server or platform gave it.
alter table orders add column file text;
-- When the newest copy that the server or platform gave was made.
alter table orders add column updated_at real;
update orders set file = '' where not live;

-- Format 1 stored a datetime as text.
update orders set at = coalesce(
    round((julianday(at) - 2440587.5) * 86400, 3), (select created_at from shop)
) where typeof(at) not in ('real', 'integer');
update entries set updated_at = round((julianday(updated_at) - 2440587.5) * 86400, 3)
where typeof(updated_at) = 'text';

-- Format 1 left a line's options with an order whose buyer it had forgotten.
update orders set lines = (
    select json_group_array(json_remove(value, '$[4]')) from json_each(lines)
) where address_key = '' and lines like '%{%';

create index placeholders on entries (withdrawn) where placeholder;

-- How many bytes of the ledger are known here, and when this was made as a backup.
alter table shop add column ledger integer not null default 0;
alter table shop add column copied_at real;

-- Each file that was imported. `import` is the id of the first file of its command.
create table imported_files (
    id integer primary key autoincrement,
    import integer,
    at real not null,
    name text not null,
    -- Stands for its contents, and `reading` for the options that it was read with.
    digest text not null,
    reading text not null,
    replaced_by integer,
    can_undo integer not null default 1
);
-- The rows that a file changed, as JSON. `before` is null for one that it added.
create table import_changes (
    file integer not null,
    kind text not null,
    key text not null,
    before text,
    after text,
    unique (file, kind, key)
);
alter table events add column file integer;
