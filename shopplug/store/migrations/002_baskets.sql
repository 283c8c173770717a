create table baskets (
    id integer primary key autoincrement,
    visitor text,
    -- The platform's own id for the basket.
    basket_id text,
    address_key text,
    -- 1 once the shop's server or a signed request has written to it.
    signed integer not null default 0,
    lines text not null default '[]',
    locale text,
    currency text,
    recovery_url text,
    started_at real not null,
    -- When the shopper last did something with it: the idle clock starts here.
    updated_at real not null,
    -- The newest write of each kind, against which late ones are judged.
    snapshot_at real not null default 0,
    added_at real not null default 0,
    removed_at real not null default 0,
    closed_at real,
    -- The order that closed it. Null if a later basket took its place.
    closed_by text,
    -- Its first reminder, sent or held out, and the holdout share at that time.
    reminded_at real,
    holdout real,
    restored_at real,
    -- The order that followed that reminder.
    recovered_by text
);
create index baskets_by_visitor on baskets (visitor) where visitor is not null;
create index baskets_by_basket_id on baskets (basket_id) where basket_id is not null;
create index baskets_by_address on baskets (address_key) where address_key is not null;
create index baskets_open on baskets (updated_at) where closed_at is null;
create index baskets_reminded on baskets (reminded_at) where reminded_at is not null;

-- The only place where an address is readable. Other tables hold its key.
create table addresses (
    key text primary key,
    email text,
    -- Null until the shopper has said yes or no.
    consent integer,
    decided_at real,
    seen_at real not null,
    -- `unsubscribed` or `rejected`. Such a row is kept for good.
    suppressed text
) without rowid;

-- The address that each visitor last gave to the shop's server.
create table visitors (
    visitor text primary key,
    address_key text not null,
    at real not null
) without rowid;
create index visitors_by_address on visitors (address_key);

-- `state` is `claimed` (it may have gone out), `sent`, `held`, `deferred` or `failed`.
create table reminders (
    basket integer not null,
    step integer not null,
    at real not null,
    state text not null,
    tries integer not null,
    primary key (basket, step)
) without rowid;
