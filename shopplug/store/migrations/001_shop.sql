-- `revision` rises with every change that a panel must notice.
create table shop (revision integer not null, salt blob not null, created_at real not null);
insert into shop values (0, randomblob(32), cast(strftime('%s') as real));

create table settings (name text primary key, value text not null) without rowid;

-- Products and variants as they were given. `family` is the product they fold into.
create table entries (
    id text not null unique,
    family text not null,
    withdrawn integer not null default 0,
    -- Known only from an order line, until a catalogue says more.
    placeholder integer not null default 0,
    updated_at real,
    fields text not null
);
create index entries_by_family on entries (family);

-- Entries folded. `number` never changes: it is the product's row in the model.
create table products (
    number integer primary key,
    id text not null unique,
    revision integer not null,
    added_at real not null,
    -- 0 once the id has become a variant or an alias of another product.
    listed integer not null,
    eligible integer not null,
    price real,
    brand text not null,
    category text not null,
    subcategory text not null,
    name text not null,
    keywords text not null,
    related text,
    fields text not null
);
create index products_by_revision on products (revision);

-- Every id that means a product. The lowest rank wins a clash.
create table identifiers (
    id text not null,
    rank integer not null,
    entry text not null,
    product_id text not null,
    primary key (id, rank, entry)
) without rowid;
create index identifiers_by_product on identifiers (product_id);

create view product_of as
select id, product_id, min(rank) as rank from identifiers group by id;

-- `origin` is null when imported, else `server`, `browser` or `both`.
create table events (
    at real not null,
    visitor text,
    type text not null,
    product_id text not null,
    origin text,
    -- An anonymous step: the page before, and a few bits that tell senders apart.
    previous text,
    sender integer
);
create index events_by_time on events (at);
create index events_by_visitor on events (visitor, at)
where origin is not null and visitor is not null;

create table orders (
    id text not null unique,
    at real not null,
    -- 1 if it came from a hook or a webhook, 0 if from a file or a sync.
    live integer not null,
    cancelled integer not null,
    visitor text,
    basket_id text,
    address_key text,
    total text,
    currency text not null,
    lines text not null
);
create index orders_by_time on orders (at);
create index orders_by_visitor on orders (visitor) where visitor is not null;
create index orders_by_basket on orders (basket_id) where basket_id is not null;
create index orders_by_address on orders (address_key) where address_key is not null;

create table rules (id integer primary key autoincrement, fields text not null);

create table experiments (
    id integer primary key autoincrement,
    a text not null,
    b text not null,
    started_at real not null,
    stopped_at real
);

-- `cards` is a JSON array of [product id, source].
create table impressions (
    at real not null,
    visitor text,
    placement text not null,
    cards text not null
);
create index impressions_by_time on impressions (at);

create table clicks (
    at real not null,
    visitor text,
    placement text not null,
    product_id text not null,
    source text not null
);
create index clicks_by_time on clicks (at);

-- Deliveries, signatures and spool files already taken in.
create table receipts (key text primary key, at real not null) without rowid;

create table failures (
    kind text not null,
    day integer not null,
    count integer not null,
    last_at real not null,
    last_message text not null,
    primary key (kind, day)
) without rowid;

-- Small JSON documents that jobs leave for each other and for the dashboard.
create table notes (name text primary key, at real not null, value text not null);
