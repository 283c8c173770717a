-- The account that placed it. An order without one belongs to its address.
alter table orders add column customer text;
create index orders_by_customer on orders (customer) where customer is not null;
create index orders_by_account_address on orders (address_key, at)
where customer is not null and not cancelled;

-- Who is signed in at each browser.
create table sign_ins (
    visitor text primary key,
    customer text not null,
    at real not null
) without rowid;
create index sign_ins_by_customer on sign_ins (customer, at);

-- Rises with every change to an order, so that workers may remember customers' pasts.
alter table shop add column orders_revision integer not null default 0;
create trigger count_added_order after insert on orders
begin update shop set orders_revision = orders_revision + 1; end;
create trigger count_changed_order after update on orders
begin update shop set orders_revision = orders_revision + 1; end;
create trigger count_removed_order after delete on orders
begin update shop set orders_revision = orders_revision + 1; end;
