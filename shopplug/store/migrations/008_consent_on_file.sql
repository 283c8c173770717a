-- 1 while the platform's own record of the customer withholds consent.
alter table addresses add column withheld integer not null default 0;
-- Since when that record has said what it says.
alter table addresses add column filed_at real not null default 0;
