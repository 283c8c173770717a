-- Keyed hashes of the visitors, addresses and accounts that were erased, and when. A file
-- or a platform may tell their past again, and it must not be tied to them.
create table erased (key text primary key, at real not null) without rowid;
