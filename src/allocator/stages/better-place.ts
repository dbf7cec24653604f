// The reasons for moving a replica that could stay. Each applies only if a node is found that makes it a gain.
import type { Node, Zone } from '../../cluster/node.ts';
import type { Copy, Motive } from '../../cluster/replica.ts';
import { awaitPlace } from '../agenda/awaiting.ts';
import { type Bar, choose } from '../choice/choose.ts';
import { arrivalOf, requestsFor } from '../choice/placing.ts';
import type { Pool } from '../choice/pool.ts';
import { compareRanks, Ranking } from '../choice/ranking.ts';
import type { Request } from '../choice/request.ts';
import { fixedScore } from '../choice/view.ts';
import type { Survey } from '../needs/survey.ts';
import type { Arrival } from '../orders.ts';

/** What a node must offer. `optional`: it must also have settled. */
interface Gain extends Bar {
  optional?: boolean;
  accepts?(node: Node): boolean;
}

export interface Improvement {
  reason: Motive['reason'];
  /** The copies, if any, for which a search is worth it; the likeliest first. Sets the watches for there being more. */
  suspects(survey: Survey): Copy[];
  /** Whether there are any, if that is quicker to tell. */
  hasSuspects?(survey: Survey): boolean;
  gain(copy: Copy, request: Request, ranking: Ranking): Gain | undefined;
}

/** A rank begins with whether the node is a spare, and the look ahead. */
const AHEAD = 2;

/** A replica stays in its domain if leaving would put that further behind the fullest than a required rule allows. */
function keepsSkew(home: Node, { rules, situation: { census } }: Request): (node: Node) => boolean {
  const binding = rules.live.flatMap(({ spec }) => {
    if (!('spread' in spec) || spec.for) return [];
    const most = census.countIn(spec.spread, census.fullest(spec.spread) ?? '');
    return most - census.count(spec.spread, home) > spec.maxSkew ? [spec.spread] : [];
  });
  return (node) => binding.every((label) => node.domain(label) === home.domain(label));
}

export function noWorse(
  { node: home }: Copy,
  request: Request,
  ranking: Ranking,
): Required<Pick<Gain, 'below' | 'accepts'>> {
  const isEven = home.drain ? () => true : keepsSkew(home, request);
  const [spread, preferences] = [ranking.spreadOf(home), ranking.preferencesOf(home)];
  return {
    below: [...spread, Number.POSITIVE_INFINITY],
    accepts: (node) =>
      compareRanks(ranking.spreadOf(node).slice(AHEAD), spread.slice(AHEAD)) <= 0 &&
      compareRanks(ranking.preferencesOf(node), preferences) <= 0 &&
      isEven(node),
  };
}

const softDrain: Improvement = {
  reason: 'soft-drain',
  suspects: ({ kept }) =>
    kept.filter(
      ({ node: { drain }, role }) => drain?.soft && (!drain.only || (drain.only === 'standbys' && role === 'standby')),
    ),
  gain(copy, request, ranking) {
    const { below, accepts } = noWorse(copy, request, ranking);
    return { below, accepts: (node) => accepts(node) && ranking.scoreOf(node) >= ranking.scoreOf(copy.node) };
  },
};

const skew: Improvement = {
  reason: 'breaks-rule',
  suspects(survey) {
    const rules = survey.subject.rules.replica.live;
    const skewed = rules.some(({ spec }) => 'spread' in spec && survey.skew(spec.spread) > spec.maxSkew);
    return skewed ? survey.worstSpreadFirst(rules.flatMap(({ spec }) => ('spread' in spec ? [spec.spread] : []))) : [];
  },
  gain({ node: home }, request) {
    request.context.watches.anything(request.subject);
    const per = request.rules.live.find((rule) => 'spread' in rule.spec && !request.holds(rule, home))?.per;
    const { census } = request.situation;
    return per === undefined ? undefined : { accepts: (node) => census.count(per, node) < census.count(per, home) };
  },
};

const spare: Improvement = {
  reason: 'spare',
  suspects: ({ kept, subject: { context } }) =>
    context.index.spares.size > 0 ? kept.filter(({ node }) => context.index.spares.has(node)) : [],
  gain: () => ({}),
};

const isUneven = (survey: Survey) => survey.subject.spec.spread.some((label) => survey.skew(label) > 1);

const spread: Improvement = {
  reason: 'spread',
  hasSuspects: isUneven,
  suspects: (survey) => (isUneven(survey) ? survey.worstSpreadFirst(survey.subject.spec.spread) : []),
  gain({ node: home }, request, ranking) {
    const [below, isEven] = [ranking.spreadOf(home), keepsSkew(home, request)];
    return {
      optional: true,
      below,
      accepts: (node) => compareRanks(ranking.spreadOf(node).slice(AHEAD), below.slice(AHEAD)) < 0 && isEven(node),
    };
  },
};

const score: Improvement = {
  reason: 'score',
  suspects(survey) {
    const { subject } = survey;
    const { spec, rules, context } = subject;
    if (spec.stickiness === null || !rules.replica.scores.some((rule) => rule.fixed)) return [];
    context.watches.facts(subject);
    const pools = [...context.index.view(rules.replica).pools.values()];
    const best = pools.reduce((most, pool) => Math.max(most, pool.score), Number.NEGATIVE_INFINITY);
    const rated = survey.allKept.map((copy) => ({ copy, score: fixedScore(rules.replica.scores, copy.node) }));
    const worstFirst = rated.sort((a, b) => a.score - b.score || b.copy.replica.index - a.copy.replica.index);
    return worstFirst.filter((one) => best - one.score > (spec.stickiness ?? 0)).map(({ copy }) => copy);
  },
  gain(copy, request, ranking) {
    const { rules, spec } = request.subject;
    const least = fixedScore(rules.replica.scores, copy.node) + (spec.stickiness ?? 0);
    const gains = (node: Node) => fixedScore(rules.replica.scores, node) > least;
    const { below, accepts } = noWorse(copy, request, ranking);
    const pools = (pool: Pool) => gains(pool.best(1)?.node ?? copy.node);
    return { optional: true, below, pools, accepts: (node) => gains(node) && accepts(node) };
  },
};

export const IMPROVEMENTS = [softDrain, skew, spare, spread, score];

export interface BetterPlace {
  arrival: Arrival;
  motive: Motive;
}

/** Only the zones whose emptiest conceivable node would clear the bar are worth watching. */
function awaitGain(request: Request, ranking: Ranking, { below }: Gain) {
  const { context, subject } = request;
  if (ranking.looksAhead || request.rules.all.some((rule) => rule.others))
    return context.watches.anything(subject, request.terms.optional);
  if (!below) return awaitPlace(request);
  context.watches.domains(subject, 'zone');
  // Any node that joins may bring a zone an empty domain of another label.
  if (subject.spec.spread.some((label) => label !== 'node' && label !== 'zone')) context.watches.facts(subject);
  const isHopeful = (zone: Zone) => compareRanks([...ranking.leastSpreadIn(zone), 0], below) < 0;
  awaitPlace(
    request,
    context.index.domains
      .liveZones()
      .filter(isHopeful)
      .map(({ name }) => name),
  );
}

export function improve(survey: Survey, copy: Copy, { reason, gain }: Improvement): BetterPlace | undefined {
  const [plain] = requestsFor(survey, { replacing: copy });
  const ranking = plain && new Ranking(plain);
  const wanted = plain && ranking && gain(copy, plain, ranking);
  if (!wanted) return undefined;
  const request = plain.with({ optional: wanted.optional, accepts: wanted.accepts });
  const choice = choose(request, wanted, ranking);
  if (!choice) return void awaitGain(request, ranking, wanted);
  const cause = copy.node.drain?.soft
    ? copy.node.drain.cause
    : Math.max(survey.judge.latestChange(copy), choice.node.changedBy);
  return { arrival: arrivalOf(choice, request), motive: { reason, causes: [cause] } };
}

/** The first improvement that this copy could make. */
export function betterPlace(survey: Survey, copy: Copy): BetterPlace | undefined {
  for (const improvement of IMPROVEMENTS) {
    const found = improvement.suspects(survey).includes(copy) ? improve(survey, copy, improvement) : undefined;
    if (found) return found;
  }
  return undefined;
}
