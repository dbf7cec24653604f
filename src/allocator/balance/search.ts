// One bounded part of the search for a plan. It begins from the state alone, and ends in a memo of what it found.
import type { Cluster } from '../../cluster/cluster.ts';
import { movesOf, type Rebalance } from '../../cluster/fold/rebalance.ts';
import type { Node } from '../../cluster/node.ts';
import type { PlannedStep, RebalanceMemo, RebalancePlan, Sketch } from '../../contract/rebalance.ts';
import { resourcesOf } from '../numbers/amounts.ts';
import { Annealing, type Effort, STAGES } from './anneal.ts';
import { type Cohort, cohortsOf, imbalanceOf, nodesInService } from './imbalance.ts';
import type { Cost, Layout } from './layout.ts';
import { order } from './ordering.ts';
import { layOut } from './pieces.ts';
import { diskOf, type Rehearsal, type Take } from './rehearsal.ts';
import { copiesOn, nextSlice, type Slice } from './slices.ts';

/** Changes tried in one decision, which is how long a failure may have to wait. */
const WORK_PER_DECISION = 240_000;
/** For each copy and node that it could go to, up to a total for the cluster. Reserves make a far rougher landscape. */
const WORK = { plain: { each: 40, most: 480_000 }, mirrored: { each: 175, most: 1_920_000 } };
const LEAST_WORK_PER_COPY = 50;
const LEAST_WORK = 8000;

const sum = (steps: readonly PlannedStep[], of: (step: PlannedStep) => number) =>
  steps.reduce((total, step) => total + of(step), 0);

/** What some steps leave of a budget. */
const left = ({ moves, disk }: Cost, steps: readonly PlannedStep[]): Cost => ({
  moves: moves - sum(steps, movesOf),
  disk: disk - sum(steps, (step) => step.disk ?? 0),
});

const budgetOf = ({ maxMoves, maxDisk }: Rebalance): Cost => ({
  moves: maxMoves ?? Number.POSITIVE_INFINITY,
  disk: maxDisk ?? Number.POSITIVE_INFINITY,
});

function largestDiskOn(nodes: Iterable<Node>): number {
  let largest = 0;
  for (const node of nodes) for (const copy of node.copies) largest = Math.max(largest, diskOf(copy));
  return largest;
}

/** In a slice of a large cluster most partners lie outside. That makes each change dearer, so fewer are tried. */
function quickly({ pieces }: Layout): Effort {
  const movable = pieces.filter(({ targets }) => targets.length > 0).length;
  return { work: Math.max(LEAST_WORK, (LEAST_WORK_PER_COPY * movable * movable) / pieces.length), deep: false };
}

function effortFor(layout: Layout, { nodes }: Slice, budget: Cost, copies: number): Effort {
  const { pieces } = layout;
  const isMirrored = pieces.some(({ roleSize, family }) => roleSize && family.length > 1);
  const { each, most } = isMirrored ? WORK.mirrored : WORK.plain;
  const work = Math.min(each * pieces.length * nodes.length, (most * pieces.length) / copies);
  // A small budget cannot remake the pattern of reserves.
  const isAmple =
    10 * budget.moves >= pieces.length && 25 * budget.disk >= pieces.reduce((all, { disk }) => all + disk, 0);
  const deep = isMirrored && isAmple && pieces.length >= 32 && work >= 400 * pieces.length;
  return { work: Math.max(quickly(layout).work, deep ? work : Math.min(work, WORK.plain.most)), deep };
}

function sketchOf({ pieces }: Layout): Sketch['places'] {
  return pieces
    .filter(({ site, home, leads, ledAtHome }) => site !== home || leads !== ledAtHome)
    .map(({ copy, site, leads }) => [copy.replica.id, site.node.name, leads]);
}

/** Takes up where the last decision stopped, unless the cluster has changed so that the sketch no longer fits. */
function resume(layout: Layout, { places }: Sketch) {
  const byId = new Map(layout.pieces.map((piece) => [piece.copy.replica.id, piece]));
  let fits = true;
  // Roles are given up before they are taken.
  for (const [id, node, leads] of places.toSorted((a, b) => Number(a[2]) - Number(b[2]))) {
    const piece = byId.get(id);
    const site = piece && [piece.home, ...piece.targets].find((one) => one.node.name === node);
    if (piece && site) layout.put(piece, site, leads);
    else fits = false;
  }
  const keepsRoles = layout.pieces.every(
    ({ family }) => family.filter((one) => one.leads).length === family.filter((one) => one.ledAtHome).length,
  );
  if (fits && keepsRoles && layout.weigh() < Number.POSITIVE_INFINITY && layout.gauge.fits()) layout.keep();
  else layout.drop();
}

export class Search {
  readonly #cluster: Cluster;
  readonly #rebalance: Rebalance;
  readonly #rehearsal: Rehearsal;
  readonly #resources: number[];

  constructor(rebalance: Rebalance, rehearsal: Rehearsal) {
    const { cluster } = rehearsal.context;
    this.#cluster = cluster;
    this.#rebalance = rebalance;
    this.#rehearsal = rehearsal;
    this.#resources = resourcesOf(cluster);
  }

  #layOut(cohorts: Cohort[], nodes: Node[], budget: Cost, withinRoom: boolean): Layout {
    return layOut(this.#rehearsal, { resources: this.#resources, cohorts, nodes, budget, withinRoom });
  }

  /**
   * Mends what ordering left undone, and else looks for what heat has hidden. The last try needs no order at all.
   * Among many slices, that costs as much again for a small part of the gain, so they go without unless a node needs mending.
   */
  #polish(nodes: Node[], budget: Cost, from: number) {
    const isSliced = nodes.length < this.#cluster.nodes.size / 4;
    for (const withinRoom of isSliced && !nodes.some((node) => node.overfilled || node.breachesReserve)
      ? []
      : [false, false, true]) {
      const rest = left(budget, this.#rehearsal.stepsFrom(from));
      const layout = this.#layOut(cohortsOf(this.#cluster, this.#resources), nodes, rest, withinRoom);
      if (layout.pieces.length === 0) return;
      const annealing = new Annealing(layout, rest, quickly(layout));
      annealing.run(annealing.start(), STAGES);
      if (order(layout, this.#rehearsal, rest)) return;
    }
  }

  #search(cohorts: Cohort[], slice: Slice): RebalanceMemo {
    const { sketch, steps } = this.#rebalance;
    const { nodes, share } = slice;
    const rest = left(budgetOf(this.#rebalance), steps);
    // A slice may always afford one move, or a small budget would go to no slice at all.
    const largest = largestDiskOn(nodes);
    const portion = (all: number, least: number) =>
      all === Number.POSITIVE_INFINITY ? all : Math.min(all, Math.max(least, Math.ceil(all * share)));
    const budget = { moves: portion(rest.moves, 2), disk: portion(rest.disk, largest) };
    const from = this.#rehearsal.takes.length;
    const layout = this.#layOut(cohorts, nodes, budget, false);
    if (layout.pieces.length > 0 && budget.moves > 0) {
      const effort = effortFor(layout, slice, budget, copiesOn(cohorts.flatMap((cohort) => cohort.nodes)));
      const annealing = new Annealing(layout, budget, effort);
      if (sketch) resume(layout, sketch);
      const cooling = sketch ?? annealing.start();
      const until = Math.min(STAGES, cooling.stage + Math.ceil((STAGES * WORK_PER_DECISION) / effort.work));
      const reached = annealing.run(cooling, until);
      if (until < STAGES) return { type: 'rebalance.sketched', data: { ...reached, places: sketchOf(layout) } };
      if (!order(layout, this.#rehearsal, budget) || effort.deep) this.#polish(nodes, budget, from);
    }
    const data = { nodes: nodes.map(({ name }) => name), steps: this.#rehearsal.stepsFrom(from) };
    return { type: 'rebalance.searched', data };
  }

  #summary(before: RebalancePlan['before']): RebalancePlan {
    const { steps } = this.#rebalance;
    const rest = left(budgetOf(this.#rebalance), steps);
    return {
      before,
      after: imbalanceOf(this.#cluster),
      relocations: steps.filter(({ takes }) => takes !== 'role').length,
      handOvers: steps.filter(({ takes }) => takes !== 'replica').length,
      disk: sum(steps, (step) => step.disk ?? 0),
      cutShort:
        !this.#cluster.rebalanced?.final &&
        (rest.moves < 2 || rest.disk < 2 * largestDiskOn(this.#cluster.nodes.values())),
    };
  }

  /** The caller undoes the rehearsal. */
  next(earlier: readonly Take[]): RebalanceMemo {
    const cluster = this.#cluster;
    const { searched, steps } = this.#rebalance;
    const done = new Set(searched);
    if (cluster.rebalanced?.final || nodesInService(cluster).every(({ name }) => done.has(name))) {
      const before = imbalanceOf(cluster);
      this.#rehearsal.catchUp(steps, earlier);
      return { type: 'rebalance.planned', data: this.#summary(before) };
    }
    this.#rehearsal.catchUp(steps, earlier);
    const cohorts = cohortsOf(cluster, this.#resources);
    return this.#search(cohorts, nextSlice(cohorts, done));
  }
}
