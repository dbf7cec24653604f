CREATE TABLE "allot_store"."closed_commands" (
	"cluster" text collate "C" NOT NULL,
	"position" bigint NOT NULL,
	"sequence" bigint NOT NULL,
	"time" timestamp with time zone NOT NULL,
	"workload" text collate "C",
	"replica" text collate "C",
	"node" text collate "C",
	"from_node" text collate "C",
	"replaces" text collate "C",
	"issued" json NOT NULL,
	"state" text collate "C" NOT NULL,
	"closed_position" bigint NOT NULL,
	"closed_time" timestamp with time zone NOT NULL,
	CONSTRAINT "closed_commands_cluster_position_sequence_pk" PRIMARY KEY("cluster","position","sequence")
);
--> statement-breakpoint
CREATE TABLE "allot_store"."clusters" (
	"cluster" text collate "C" PRIMARY KEY NOT NULL,
	"position" bigint NOT NULL,
	"time" timestamp with time zone NOT NULL,
	"hash" text collate "C" NOT NULL,
	"policy" json NOT NULL,
	"overdue_after_ms" double precision NOT NULL,
	"lost_zones" json NOT NULL,
	"spares" json NOT NULL,
	"fault" text collate "C"
);
--> statement-breakpoint
CREATE TABLE "allot_store"."entries" (
	"cluster" text collate "C" NOT NULL,
	"position" bigint NOT NULL,
	"time" timestamp with time zone NOT NULL,
	"kind" text collate "C" NOT NULL,
	"hash" text collate "C" NOT NULL,
	"id" text collate "C",
	"source" text collate "C",
	"type" text collate "C",
	"actor" text collate "C",
	"node" text collate "C",
	"workload" text collate "C",
	"replica" text collate "C",
	"data" json,
	"envelope" json,
	CONSTRAINT "entries_cluster_position_pk" PRIMARY KEY("cluster","position")
);
--> statement-breakpoint
CREATE TABLE "allot_store"."node_changes" (
	"cluster" text collate "C" NOT NULL,
	"node" text collate "C" NOT NULL,
	"position" bigint NOT NULL,
	"time" timestamp with time zone NOT NULL,
	"zone" text collate "C" NOT NULL,
	"state" text collate "C" NOT NULL,
	"fenced" boolean NOT NULL,
	CONSTRAINT "node_changes_node_cluster_position_pk" PRIMARY KEY("node","cluster","position")
);
--> statement-breakpoint
CREATE TABLE "allot_store"."nodes" (
	"cluster" text collate "C" NOT NULL,
	"node" text collate "C" NOT NULL,
	"zone" text collate "C" NOT NULL,
	"state" text collate "C" NOT NULL,
	"fenced" boolean NOT NULL,
	"down_since" timestamp with time zone,
	"drain" json,
	"index" integer,
	"labels" json NOT NULL,
	"capacity" json NOT NULL,
	"used" json NOT NULL,
	"reserve" json NOT NULL,
	"fill" double precision NOT NULL,
	"replicas" integer NOT NULL,
	"primaries" integer NOT NULL,
	"overfilled" boolean NOT NULL,
	"breaches_reserve" boolean NOT NULL,
	CONSTRAINT "nodes_node_cluster_pk" PRIMARY KEY("node","cluster")
);
--> statement-breakpoint
CREATE TABLE "allot_store"."notices" (
	"cluster" text collate "C" NOT NULL,
	"position" bigint NOT NULL,
	"step" integer NOT NULL,
	"time" timestamp with time zone NOT NULL,
	"type" text collate "C" NOT NULL,
	"workload" text collate "C" NOT NULL,
	"data" json NOT NULL,
	CONSTRAINT "notices_cluster_position_step_pk" PRIMARY KEY("cluster","position","step")
);
--> statement-breakpoint
CREATE TABLE "allot_store"."open_commands" (
	"cluster" text collate "C" NOT NULL,
	"position" bigint NOT NULL,
	"sequence" bigint NOT NULL,
	"time" timestamp with time zone NOT NULL,
	"workload" text collate "C",
	"replica" text collate "C",
	"node" text collate "C",
	"from_node" text collate "C",
	"replaces" text collate "C",
	"issued" json NOT NULL,
	CONSTRAINT "open_commands_cluster_sequence_pk" PRIMARY KEY("cluster","sequence")
);
--> statement-breakpoint
CREATE TABLE "allot_store"."past_placements" (
	"cluster" text collate "C" NOT NULL,
	"replica" text collate "C" NOT NULL,
	"node" text collate "C" NOT NULL,
	"workload" text collate "C" NOT NULL,
	"index" bigint NOT NULL,
	"role" text collate "C" NOT NULL,
	"state" text collate "C" NOT NULL,
	"stale" boolean NOT NULL,
	"behind" boolean NOT NULL,
	"group" integer NOT NULL,
	"revision" text collate "C",
	"resources" json NOT NULL,
	"from_position" bigint NOT NULL,
	"from_time" timestamp with time zone NOT NULL,
	"to_position" bigint NOT NULL,
	"to_time" timestamp with time zone NOT NULL,
	CONSTRAINT "past_placements_replica_cluster_node_from_position_pk" PRIMARY KEY("replica","cluster","node","from_position")
);
--> statement-breakpoint
CREATE TABLE "allot_store"."placements" (
	"cluster" text collate "C" NOT NULL,
	"replica" text collate "C" NOT NULL,
	"node" text collate "C" NOT NULL,
	"workload" text collate "C" NOT NULL,
	"index" bigint NOT NULL,
	"role" text collate "C" NOT NULL,
	"state" text collate "C" NOT NULL,
	"stale" boolean NOT NULL,
	"behind" boolean NOT NULL,
	"group" integer NOT NULL,
	"revision" text collate "C",
	"resources" json NOT NULL,
	"from_position" bigint NOT NULL,
	"from_time" timestamp with time zone NOT NULL,
	CONSTRAINT "placements_replica_cluster_node_pk" PRIMARY KEY("replica","cluster","node")
);
--> statement-breakpoint
CREATE TABLE "allot_store"."progress" (
	"single" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"writer" text collate "C" DEFAULT '' NOT NULL,
	"entries" bigint DEFAULT 0 NOT NULL,
	"offsets" bigint[] DEFAULT '{}' NOT NULL,
	"seen_at" timestamp with time zone,
	"caught_up_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "allot_store"."workloads" (
	"cluster" text collate "C" NOT NULL,
	"workload" text collate "C" NOT NULL,
	"deployed" boolean NOT NULL,
	"version" bigint NOT NULL,
	"epoch" bigint NOT NULL,
	"spec" json NOT NULL,
	"waiting" json,
	"blocked" json,
	"fault" text collate "C",
	CONSTRAINT "workloads_workload_cluster_pk" PRIMARY KEY("workload","cluster")
);
--> statement-breakpoint
CREATE INDEX "closed_commands_by_replica" ON "allot_store"."closed_commands" USING btree ("replica","cluster","position");--> statement-breakpoint
CREATE INDEX "closed_commands_by_workload" ON "allot_store"."closed_commands" USING btree ("workload","cluster","position");--> statement-breakpoint
CREATE INDEX "closed_commands_by_node" ON "allot_store"."closed_commands" USING btree ("node","cluster","position");--> statement-breakpoint
CREATE INDEX "closed_commands_by_replaced" ON "allot_store"."closed_commands" USING btree ("replaces","cluster","position") WHERE replaces is not null;--> statement-breakpoint
CREATE INDEX "closed_commands_by_source" ON "allot_store"."closed_commands" USING btree ("from_node","cluster","position") WHERE from_node is not null;--> statement-breakpoint
CREATE INDEX "entries_by_time" ON "allot_store"."entries" USING brin ("time");--> statement-breakpoint
CREATE INDEX "entries_by_node" ON "allot_store"."entries" USING btree ("node","cluster","position") WHERE node is not null;--> statement-breakpoint
CREATE INDEX "entries_by_workload" ON "allot_store"."entries" USING btree ("workload","cluster","position") WHERE workload is not null;--> statement-breakpoint
CREATE INDEX "entries_by_replica" ON "allot_store"."entries" USING btree ("replica","cluster","position") WHERE replica is not null;--> statement-breakpoint
CREATE INDEX "entries_rejected" ON "allot_store"."entries" USING btree ("cluster","position") WHERE kind = 'rejection';--> statement-breakpoint
CREATE INDEX "notices_by_workload" ON "allot_store"."notices" USING btree ("workload","cluster","position");--> statement-breakpoint
CREATE INDEX "past_placements_by_span" ON "allot_store"."past_placements" USING btree ("cluster",floor(ln((to_position - from_position)::float8)),"from_position","to_position");