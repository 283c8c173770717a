-- 1 while the platform's own record of the customer withholds consent, and since when it says what it does.
alter table addresses add column withheld integer not null default 0;
alter table addresses add column filed_at real not null default 0;
