-- The public interface. A later migration may add a column at the end of a view, and changes nothing else in it.
insert into allot_store.progress default values;
--> statement-breakpoint
create schema allot;
--> statement-breakpoint
create view allot.clusters as
select cluster, position, time, hash, policy::jsonb, (policy->>'frozen')::boolean as frozen, fault
from allot_store.clusters;
--> statement-breakpoint
create view allot.projection_lag as
select c.cluster, c.position, c.time as entry_time, p.caught_up_at,
  round(extract(epoch from clock_timestamp() - p.caught_up_at), 3) as lag_seconds,
  p.seen_at as projector_seen_at,
  coalesce(p.writer <> '' and p.seen_at > clock_timestamp() - interval '10 s', false) as projector_alive
from allot_store.progress p left join allot_store.clusters c on true;
--> statement-breakpoint
create view allot.nodes as
select n.cluster, node, zone, state, fenced, down_since, c.spares::jsonb ? node as spare, index, labels::jsonb,
  replicas, primaries, fill as fill_ratio, overfilled,
  coalesce((capacity->>'cpu')::numeric, 0) as cpu_capacity_cores,
  coalesce((used->>'cpu')::numeric, 0) as cpu_used_cores,
  coalesce((capacity->>'memory')::numeric, 0) as memory_capacity_bytes,
  coalesce((used->>'memory')::numeric, 0) as memory_used_bytes,
  coalesce((capacity->>'disk')::numeric, 0) as disk_capacity_bytes,
  coalesce((used->>'disk')::numeric, 0) as disk_used_bytes,
  capacity::jsonb, used::jsonb, reserve::jsonb, drain::jsonb - 'cause' as drain
from allot_store.nodes n left join allot_store.clusters c on c.cluster = n.cluster;
--> statement-breakpoint
create view allot.node_history as
select cluster, node, position, time, zone, state, fenced from allot_store.node_changes;
--> statement-breakpoint
create view allot.zone_usage as
select n.cluster, zone, bool_or(c.lost_zones::jsonb ? zone) as lost,
  count(*) as nodes, count(*) filter (where state = 'down') as nodes_down, sum(replicas) as replicas,
  coalesce(sum(cpu_capacity_cores) filter (where state <> 'down'), 0) as cpu_capacity_cores,
  coalesce(sum(cpu_used_cores) filter (where state <> 'down'), 0) as cpu_used_cores,
  coalesce(sum(memory_capacity_bytes) filter (where state <> 'down'), 0) as memory_capacity_bytes,
  coalesce(sum(memory_used_bytes) filter (where state <> 'down'), 0) as memory_used_bytes,
  coalesce(sum(disk_capacity_bytes) filter (where state <> 'down'), 0) as disk_capacity_bytes,
  coalesce(sum(disk_used_bytes) filter (where state <> 'down'), 0) as disk_used_bytes
from allot.nodes n join allot_store.clusters c on c.cluster = n.cluster
group by n.cluster, zone;
--> statement-breakpoint
create view allot.placement_history as
select cluster, workload, replica, index, node, role, state, stale, behind, "group" as group_number, revision,
  coalesce((resources->>'cpu')::numeric, 0) as cpu_cores,
  coalesce((resources->>'memory')::numeric, 0) as memory_bytes,
  coalesce((resources->>'disk')::numeric, 0) as disk_bytes,
  resources::jsonb, from_position, from_time, to_position, to_time
from (
  select cluster, workload, replica, index, node, role, state, stale, behind, "group", revision, resources,
    from_position, from_time, to_position, to_time
  from allot_store.past_placements
  union all
  select cluster, workload, replica, index, node, role, state, stale, behind, "group", revision, resources,
    from_position, from_time, null::bigint, null::timestamptz
  from allot_store.placements
) versions;
--> statement-breakpoint
create view allot.placements as
select p.cluster, workload, replica, p.index, p.node, role, p.state, stale, behind, "group" as group_number, revision,
  coalesce((resources->>'cpu')::numeric, 0) as cpu_cores,
  coalesce((resources->>'memory')::numeric, 0) as memory_bytes,
  coalesce((resources->>'disk')::numeric, 0) as disk_bytes,
  resources::jsonb, from_position, from_time, n.zone, n.state as node_state
from allot_store.placements p left join allot_store.nodes n on n.cluster = p.cluster and n.node = p.node;
--> statement-breakpoint
create view allot.workloads as
select w.cluster, w.workload, deployed, version, spec->>'owner' as owner,
  nullif(spec->>'replicas', 'all')::integer as replicas, coalesce(p.ready, 0) as ready,
  coalesce((waiting->>'missing')::integer, 0) as missing, (spec->>'primaries')::integer as primaries, epoch,
  (spec->>'stateful')::boolean as stateful, (spec->>'priority')::numeric as priority,
  (spec->>'frozen')::boolean as frozen, spec->>'revision' as revision,
  coalesce((spec->'resources'->>'cpu')::numeric, 0) as cpu_cores,
  coalesce((spec->'resources'->>'memory')::numeric, 0) as memory_bytes,
  coalesce((spec->'resources'->>'disk')::numeric, 0) as disk_bytes,
  (spec->'resources')::jsonb as resources, (spec->'labels')::jsonb as labels, spec::jsonb, fault
from allot_store.workloads w left join (
  select cluster, workload, count(*) as ready from allot.placements
  where state = 'ready' and node_state <> 'down' and not stale and not behind
  group by cluster, workload
) p on p.cluster = w.cluster and p.workload = w.workload;
--> statement-breakpoint
create view allot.waiting as
select cluster, workload, (waiting->>'missing')::integer as missing, waiting->>'reason' as reason,
  (waiting->'refusals')::jsonb as refusals, to_timestamp((waiting->>'since')::float8 / 1000) as since,
  (waiting->>'position')::bigint as since_position
from allot_store.workloads where waiting is not null;
--> statement-breakpoint
create view allot.blocked as
select cluster, workload, (blocked->>'blocked')::integer as blocked, blocked->>'reason' as reason,
  (blocked->'refusals')::jsonb as refusals, to_timestamp((blocked->>'since')::float8 / 1000) as since,
  (blocked->>'position')::bigint as since_position
from allot_store.workloads where blocked is not null;
--> statement-breakpoint
create view allot.deficits as
select w.cluster, w.workload, short.replicas, cpu_cores, memory_bytes, disk_bytes, resources
from (
  select cluster, workload, sum(replicas) as replicas from (
    select cluster, workload, missing as replicas from allot.waiting where reason = 'no-room'
    union all
    select cluster, workload, blocked from allot.blocked where reason = 'no-room'
  ) parts group by cluster, workload
) short join allot.workloads w on w.cluster = short.cluster and w.workload = short.workload;
--> statement-breakpoint
create view allot.blocked_drains as
select n.cluster, n.node, p.workload, p.replica, p.role, b.reason, b.refusals, b.since
from allot_store.nodes n
join allot_store.placements p on p.cluster = n.cluster and p.node = n.node
join allot.blocked b on b.cluster = p.cluster and b.workload = p.workload
where n.drain is not null and p.state in ('ready', 'halted')
  and case n.drain->>'only' when 'primaries' then p.role <> 'standby' when 'standbys' then p.role = 'standby' else true end;
--> statement-breakpoint
create view allot.reserve_breaches as
select cluster, node, zone, reserve::jsonb, capacity::jsonb, used::jsonb
from allot_store.nodes where breaches_reserve;
--> statement-breakpoint
create view allot.entries as
select cluster, position, time, kind, hash, case when kind = 'gap' then data->>'message' end as message
from allot_store.entries;
--> statement-breakpoint
create view allot.events as
select cluster, position, time, id, source, type, actor, node, workload, replica, data::jsonb,
  envelope->>'time' as sent_time, (envelope->'extensions')::jsonb as extensions, (envelope->'origin')::jsonb as origin
from allot_store.entries where kind = 'event';
--> statement-breakpoint
create view allot.rejected_events as
select cluster, position, time, id, source, type, actor, data->>'reason' as reason, data->>'message' as message,
  data->>'excerpt' as excerpt, (envelope->'origin')::jsonb as origin
from allot_store.entries where kind = 'rejection';
--> statement-breakpoint
create view allot.decisions as
select cluster, position, time, hash, (data->>'allocator')::integer as allocator_version,
  (data->>'commands')::integer as commands, (data->>'notices')::integer as notices, (data->'memos')::jsonb as memos
from allot_store.entries where kind = 'decision';
--> statement-breakpoint
create view allot.notices as
select cluster, position, time, type, workload, data::jsonb from allot_store.notices;
--> statement-breakpoint
create view allot.commands as
select cluster, issued->>'id' as id, sequence, position, time, issued->>'type' as type,
  issued->'data'->>'reason' as reason, workload, replica, node, from_node, replaces, state, closed_position, closed_time,
  round(extract(epoch from closed_time - time), 3) as took_seconds,
  coalesce((issued->>'voluntary')::boolean, false) as voluntary,
  translate(issued->>'causes', '[]', '{}')::bigint[] as causes, (issued->'why')::jsonb as why,
  (issued->'data')::jsonb as data
from (
  select cluster, sequence, position, time, workload, replica, node, from_node, replaces, issued, state,
    closed_position, closed_time
  from allot_store.closed_commands
  union all
  select cluster, sequence, position, time, workload, replica, node, from_node, replaces, issued, 'open'::text,
    null::bigint, null::timestamptz
  from allot_store.open_commands
) commands;
--> statement-breakpoint
create view allot.overdue_commands as
select o.cluster, issued->>'id' as id, o.position, o.time, issued->>'type' as type,
  issued->'data'->>'reason' as reason, workload, replica, o.node,
  round(extract(epoch from now() - o.time), 3) as age_seconds
from allot_store.open_commands o
join allot_store.clusters c on c.cluster = o.cluster
left join allot_store.nodes n on n.cluster = o.cluster and n.node = o.node
where extract(epoch from now() - o.time) * 1000 >= c.overdue_after_ms
  and (n.state is distinct from 'down' or issued->>'type' = 'fence');
--> statement-breakpoint
create view allot.columns as
select c.relname::text as view, a.attname::text as name, format_type(a.atttypid, a.atttypmod) as type,
  col_description(c.oid, a.attnum) as description
from pg_class c join pg_attribute a on a.attrelid = c.oid and a.attnum > 0
where c.relnamespace = (select oid from pg_namespace where nspname = 'allot') and c.relkind = 'v'
order by c.relname, a.attnum;
--> statement-breakpoint
create function allot.head_of(cluster text) returns bigint language plpgsql stable strict as $$
declare
  head bigint := (select c.position from allot.clusters c where c.cluster = head_of.cluster);
begin
  if head is null then
    raise no_data_found using message = format('unknown cluster %s; %s', to_json(cluster), coalesce(
      (select 'there are ' || string_agg(to_json(name)::text, ', ')
       from (select c.cluster as name from allot.clusters c order by 1 limit 20) some_names),
      'there is none yet'));
  end if;
  return head;
end $$;
--> statement-breakpoint
-- Positions have no gaps and time never decreases, so a binary search over the key needs no index on time.
create function allot.position_at(cluster text, at timestamptz) returns bigint language plpgsql stable strict as $$
declare
  low bigint := 0;
  high bigint := allot.head_of(cluster);
  middle bigint;
begin
  while low < high loop
    middle := (low + high + 1) / 2;
    if (select e.time from allot.entries e where e.cluster = position_at.cluster and e.position = middle) <= at then
      low := middle;
    else
      high := middle - 1;
    end if;
  end loop;
  return low;
end $$;
--> statement-breakpoint
-- A row of span class n is shorter than e^(n+1) positions, so if it holds at a position it began at most that long
-- before. Each class is one range of the index past_placements_by_span, whose expression this must repeat exactly.
create function allot.placements_at_position(cluster text, at bigint) returns setof allot.placement_history
language plpgsql stable strict set enable_bitmapscan = off set jit = off as $$
declare
  head bigint := allot.head_of(cluster);
begin
  if at not between 0 and head then
    raise no_data_found using message = format('cluster %s has positions 1 to %s', to_json(cluster), head);
  end if;
  return query select * from allot.placement_history h
    where h.cluster = placements_at_position.cluster and h.to_position is null and h.from_position <= at;
  for class in 0 .. floor(ln(head)) loop
    return query select * from allot.placement_history h
      where h.cluster = placements_at_position.cluster
        and floor(ln((h.to_position - h.from_position)::float8)) = class::float8
        and h.from_position between at - ceil(exp(class + 1))::bigint and at and h.to_position > at;
  end loop;
end $$;
--> statement-breakpoint
create function allot.placements_at(cluster text, at timestamptz) returns setof allot.placement_history
language sql stable strict as $$
  select * from allot.placements_at_position(cluster, allot.position_at(cluster, at))
$$;
