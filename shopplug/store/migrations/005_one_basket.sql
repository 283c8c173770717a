-- A basket that another browser holds too has a closed row there, which points to it.
alter table baskets add column same_as integer;
create index baskets_by_same on baskets (same_as) where same_as is not null;
-- The products of a restored basket, until the shop reports the browser that has them.
alter table baskets add column awaited text;
create index baskets_awaited on baskets (updated_at) where awaited is not null;
-- The restored basket that this one may be, going only by its products and time.
alter table baskets add column resembles integer;
-- When its address was last given or cleared.
alter table baskets add column addressed_at real not null default 0;
-- 1 if it was left without consent, whatever its address has said elsewhere since.
alter table baskets add column declined integer not null default 0;
-- The catalogue's prices when the shop last reported its own, by variant or product.
alter table baskets add column listed text not null default '{}';

-- 0 for a renewal, or an order that was never paid: no shopper finished a checkout.
alter table orders add column from_basket integer not null default 1;
