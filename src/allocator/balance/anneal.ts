// Looks for the layout with the lowest score within a budget, by simulated annealing. Each move bears a toll while the
// search runs, so that the ones that gain most are made first and chance alone displaces little.
import type { Cooling } from '../../contract/rebalance.ts';
import { get } from '../numbers/amounts.ts';
import { Dice } from '../numbers/dice.ts';
import type { Cost, Layout, Piece } from './layout.ts';
import type { Site } from './site.ts';

export const STAGES = 256;
/** A deep search sees reserves blurred, less and less so, and may overdraw its budget, until this stage. */
const SHARP_FROM = 170;
const BLUR = 1.6;
const BLUR_FADES_OVER = 80;
const OVERDRAFT = 1.2;
/** The last stages take any gain, free of tolls. */
const FREE_FROM = 248;
/** Heat at the start and at the end, by what a typical move does to the idle room and to a deviation. */
const HEAT = { idle: 0.2, deviation: 0.5, last: 0.02 };
/** In units of what a typical move does to a deviation. A budget's toll then follows how much of it is spent. */
const TOLL = { first: 4, least: 0.01, most: 1000, rate: 1.15, handOver: 0.25 };
/** Of a hundred changes: below the first a hand-over, then one with a move, then a swap, and else a move. */
const ODDS = { handOver: 25, both: 45, swap: 60 };
const REDRAWS = 2;

export interface Effort {
  /** Changes to try, over all the stages. */
  work: number;
  /** There is time to melt the pattern of reserves and let it set anew. */
  deep: boolean;
}

const shareOf = (amounts: Float64Array, { perGrain }: Site) =>
  amounts.reduce((largest, amount, i) => Math.max(largest, amount * get(perGrain, i)), 0);

export class Annealing {
  readonly #layout: Layout;
  readonly #budget: Cost;
  readonly #effort: Effort;
  /** About what one move does to a deviation, and to the idle room. */
  readonly #unit: number;
  readonly #idleUnit: number;
  readonly #meanDisk: number;
  readonly #tolls = { move: 0, handOver: 0, light: 0, disk: 0 };
  readonly #most = { moves: 0, disk: 0 };
  #dice = new Dice(0);
  #score = 0;
  #best = Number.POSITIVE_INFINITY;

  constructor(layout: Layout, budget: Cost, effort: Effort) {
    const { pieces } = layout;
    const mean = (of: (piece: Piece) => number) => pieces.reduce((sum, piece) => sum + of(piece), 0) / pieces.length;
    const roleShare = ({ roleSize, home }: Piece) => (roleSize ? shareOf(roleSize, home) : 0);
    this.#layout = layout;
    this.#budget = budget;
    this.#effort = effort;
    this.#unit = mean(
      (one) => Math.max(shareOf(one.size, one.home), roleShare(one)) / (one.home.cohort?.nodes.length ?? 1),
    );
    this.#idleUnit = mean(roleShare) / 4;
    this.#meanDisk = mean(({ disk }) => disk) || 1;
  }

  /** Puts a piece on a site with the other role, which one of its family gives up or takes. */
  #handOver(piece: Piece, site: Site): boolean {
    const { family, leads } = piece;
    const other = family.length === 2 ? family[family[0] === piece ? 1 : 0] : this.#dice.pick(family);
    if (other === undefined || other.leads === leads) return false;
    if (leads) this.#layout.put(piece, site, false);
    this.#layout.put(other, other.site, leads);
    if (!leads) this.#layout.put(piece, site, true);
    return true;
  }

  #swap(piece: Piece, site: Site): boolean {
    const other = this.#dice.pick(this.#layout.residentsOf(site));
    if (other === undefined) return false;
    this.#layout.put(other, piece.site, other.leads);
    this.#layout.put(piece, site, piece.leads);
    return true;
  }

  #propose(): boolean {
    const dice = this.#dice;
    let piece = dice.pick(this.#layout.pieces);
    // One that has left home moves on for no further toll, so it is the likelier to gain.
    for (let draws = REDRAWS; draws > 0 && piece?.site === piece?.home; draws--) piece = dice.pick(this.#layout.pieces);
    if (piece === undefined) return false;
    const kind = piece.family.length > 1 ? dice.below(100) : ODDS.both + dice.below(40);
    if (kind < ODDS.handOver) return this.#handOver(piece, piece.site);
    const site = piece.site !== piece.home && dice.below(4) === 0 ? piece.home : dice.pick(piece.targets);
    if (site === undefined || site === piece.site) return false;
    const isSwap = kind >= ODDS.both && kind < ODDS.swap;
    if (
      !isSwap &&
      piece.site === piece.home &&
      this.#layout.disk + piece.disk > Math.max(this.#most.disk, this.#layout.disk)
    )
      return false;
    if (kind < ODDS.both) return this.#handOver(piece, site);
    if (kind < ODDS.swap) return this.#swap(piece, site);
    this.#layout.put(piece, site, piece.leads);
    return true;
  }

  #noteBest() {
    const layout = this.#layout;
    if (this.#score > this.#best - 1e-12 || layout.moves > this.#budget.moves || layout.disk > this.#budget.disk)
      return;
    this.#best = this.#score;
    layout.markBest();
  }

  #step(heat: number, isSharp: boolean) {
    const layout = this.#layout;
    const tolls = this.#tolls;
    const { moves, handOvers, lightMoves, disk } = layout;
    layout.work++;
    if (!this.#propose()) return;
    if (layout.moves > Math.max(moves, this.#most.moves) || layout.disk > Math.max(disk, this.#most.disk)) {
      return layout.drop();
    }
    const rise = layout.weigh();
    const toll =
      tolls.move * (layout.moves - moves) +
      tolls.handOver * (layout.handOvers - handOvers) +
      tolls.light * (layout.lightMoves - lightMoves) +
      tolls.disk * (layout.disk - disk);
    if (rise + toll >= heat * this.#dice.exponential() || !layout.isAllowed()) return layout.drop();
    layout.keep();
    this.#score += rise;
    if (isSharp) this.#noteBest();
  }

  #stage({ stage, moveToll, diskToll }: Cooling, heat: number, ease: number) {
    const layout = this.#layout;
    const { deep, work } = this.#effort;
    const blur = deep ? BLUR * Math.max(0, Math.min(1, (SHARP_FROM - stage) / BLUR_FADES_OVER)) : 0;
    const overdraft = blur > 0 ? OVERDRAFT : 1;
    const isFree = stage >= FREE_FROM && layout.moves <= this.#budget.moves && layout.disk <= this.#budget.disk;
    const unit = isFree ? 0 : this.#unit;
    this.#most.moves = this.#budget.moves * overdraft;
    this.#most.disk = this.#budget.disk * overdraft;
    this.#tolls.move = unit * moveToll;
    this.#tolls.disk = (unit * diskToll) / this.#meanDisk;
    this.#tolls.light = unit * TOLL.first * ease;
    this.#tolls.handOver = unit * (TOLL.handOver + ease);
    this.#score += layout.gauge.blur(blur);
    if (blur === 0) this.#noteBest();
    layout.work = 0;
    while (layout.work < work / STAGES) this.#step(isFree ? 0 : heat, blur === 0);
  }

  /** Where a search begins. */
  start(): Cooling {
    const { moves, disk } = this.#budget;
    return {
      stage: 0,
      moveToll: moves < Number.POSITIVE_INFINITY ? TOLL.first : 0,
      diskToll: disk < Number.POSITIVE_INFINITY ? TOLL.first : 0,
    };
  }

  /** Runs up to a stage, and returns where to go on from. After the last it leaves the best layout that it saw. */
  run(from: Cooling, until: number): Cooling {
    const layout = this.#layout;
    const budget = this.#budget;
    const hot = this.#unit * HEAT.deviation + (this.#effort.deep ? this.#idleUnit * HEAT.idle : 0);
    let rate = hot > 0 ? (HEAT.last * this.#unit) / hot : 1;
    // The root for each stage. `Math.sqrt` is exact on every engine, and `**` is not.
    for (let stages = STAGES; stages > 1; stages /= 2) rate = Math.sqrt(rate);
    const adjusted = (toll: number, share: number) =>
      toll === 0 ? 0 : share > 0.99 ? Math.min(toll * TOLL.rate, TOLL.most) : Math.max(toll / TOLL.rate, TOLL.least);
    this.#dice = new Dice(from.stage);
    let cooling = from;
    for (let stage = 0, ease = 1; stage < until; stage++, ease *= rate) {
      if (stage < from.stage) continue;
      this.#stage(cooling, hot * ease, ease);
      cooling = {
        stage: stage + 1,
        moveToll: adjusted(cooling.moveToll, layout.moves / budget.moves),
        diskToll: adjusted(cooling.diskToll, layout.disk / budget.disk),
      };
    }
    if (until === STAGES && this.#best < Number.POSITIVE_INFINITY) layout.returnToBest();
    return cooling;
  }
}
