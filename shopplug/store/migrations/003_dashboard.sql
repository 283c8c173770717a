-- `token` is a keyed hash, so a copy of this file logs nobody in.
create table logins (token text primary key, expires_at real not null) without rowid;

-- `client` is a few bits of a keyed hash: enough to count by, too few to name anyone.
create table login_attempts (at real not null, client integer not null);

-- The last event before each product stopped being for sale.
create table sellouts (number integer primary key, last_event integer not null);
create trigger product_sold_out after update of eligible on products
when old.eligible and not new.eligible
begin
    delete from sellouts where number = new.number;
    insert into sellouts select new.number, coalesce(max(rowid), 0) from events;
end;
