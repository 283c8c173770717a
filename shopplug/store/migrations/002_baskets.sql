create table baskets (
    id integer primary key autoincrement,
    visitor text,
    -- The platform's own id for the basket.
    basket_id text,
    email text,
    lines text not null,
    locale text,
    currency text,
    recovery_url text,
    started_at real not null,
    updated_at real not null,
    closed_at real,
    order_id text
);
create index baskets_by_visitor on baskets (visitor) where visitor is not null;
create index baskets_by_basket_id on baskets (basket_id) where basket_id is not null;
create index baskets_by_email on baskets (email) where email is not null;

-- Addresses that have agreed to reminders.
create table consents (email text primary key, at real not null) without rowid;
