-- Runs a user's statement with the rights of its owner, allot_query, which may only read the views. Postgres forbids
-- changing the role inside a security-definer function; after a plain SET ROLE, set_config could change it back.
-- A cursor takes only one statement, and only one that gives rows.
create function allot_store.guarded_rows(statement text, most_rows bigint, most_bytes bigint)
returns table (names json, cells json)
language plpgsql security definer set search_path = allot, pg_temp set timezone = 'UTC' as $$
declare
  given record;
  spelled json;
  rows bigint := 0;
  bytes bigint := 0;
begin
  -- A database that was restored without its roles has another owner here.
  if current_user <> 'allot_query' then
    raise insufficient_privilege using message = 'this database lacks the read-only role that queries run as',
      hint = 'Have a superuser run: call allot_store.grant_access()';
  end if;
  for given in execute statement loop
    spelled := to_json(given);
    rows := rows + 1;
    bytes := bytes + octet_length(spelled::text);
    if rows > most_rows or bytes > most_bytes then
      raise program_limit_exceeded using hint = 'Narrow it with WHERE or LIMIT',
        message = format('the answer has more than %s rows or %s', most_rows, pg_size_pretty(most_bytes));
    end if;
    -- A whole number that a double cannot hold travels as a string.
    select json_agg(key) filter (where rows = 1), json_agg(case
        when json_typeof(value) <> 'number' or length(value::text) < 16 or value::text ~ '[.e]' then value
        when abs(value::text::numeric) < 9007199254740992 then value
        else to_json(value::text) end)
      into names, cells from json_each(spelled);
    return next;
  end loop;
end $$;
--> statement-breakpoint
revoke all on function allot_store.guarded_rows from public;
--> statement-breakpoint
-- allot_reader is for people. It does not own the function above, or its members could change that function.
create procedure allot_store.grant_access() language plpgsql as $$
declare
  owner name := (select pg_get_userbyid(nspowner) from pg_namespace where nspname = 'allot_store');
  role_name text;
begin
  foreach role_name in array array['allot_reader', 'allot_query'] loop
    begin
      if to_regrole(role_name) is null then execute format('create role %I nologin', role_name); end if;
    -- Roles belong to the server, where another database may be making them at this moment.
    exception when duplicate_object or unique_violation then null;
    end;
  end loop;
  grant usage on schema allot to allot_reader, allot_query;
  grant select on all tables in schema allot to allot_reader, allot_query;
  -- To give a function away, one must be a member of the new owner, and that must be allowed to create it.
  if not (select rolsuper from pg_roles where rolname = current_user) then
    execute format('grant allot_query to %I', current_user);
  end if;
  grant create on schema allot_store to allot_query;
  alter function allot_store.guarded_rows owner to allot_query;
  revoke create on schema allot_store from allot_query;
  revoke all on function allot_store.guarded_rows from public;
  execute format('grant execute on function allot_store.guarded_rows to %I', owner);
end $$;
--> statement-breakpoint
-- The projector needs no roles, so a user who may not make them can still migrate. Queries then name the mend.
do $$
begin
  call allot_store.grant_access();
exception when insufficient_privilege then null;
end $$;
