-- 1 if the order's account has proved that the order's address is its own.
alter table orders add column email_verified integer default 0;
drop index orders_by_account_address;
create index orders_by_verified_address on orders (address_key, at)
where customer is not null and email_verified;
