-- Workers see a new order by its rowid, so only edits that bear on a customer's past
-- are counted. Else each order would make them forget every customer.
drop trigger count_added_order;
drop trigger count_changed_order;
drop trigger count_removed_order;
alter table shop rename column orders_revision to order_edits;
create trigger count_changed_order after update on orders
when (old.at, old.cancelled, old.lines, old.customer, old.address_key, old.email_verified)
    is not (new.at, new.cancelled, new.lines, new.customer, new.address_key, new.email_verified)
begin update shop set order_edits = order_edits + 1; end;
create trigger count_removed_order after delete on orders
begin update shop set order_edits = order_edits + 1; end;
