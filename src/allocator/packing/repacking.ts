// When the usual choice leaves replicas waiting, rearranges the starts of the same decision so that more of them fit.
import { byName, type Node } from '../../cluster/node.ts';
import { addsReplica, type OpenCommand } from '../../cluster/open-command.ts';
import { fitsIn, type Vector } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import { isCommand } from '../../contract/entries.ts';
import type { Agenda } from '../agenda/agenda.ts';
import { wantsOnlyRoom } from '../balance/verdicts.ts';
import type { Case } from '../case.ts';
import type { Choice } from '../choice/choose.ts';
import { place } from '../choice/placing.ts';
import { Ranking } from '../choice/ranking.ts';
import { Request } from '../choice/request.ts';
import { Tally } from '../choice/tally.ts';
import { Trial } from '../choice/trial.ts';
import type { Context } from '../context.ts';
import type { Draft } from '../draft.ts';
import { isSeated } from '../rules/neighbours.ts';
import { isGang } from '../stages/attempts.ts';
import { isOpen, type Stage } from '../stages/stage.ts';
import { type Member, pack, roomsWithout } from './batch.ts';
import { Stalled } from './stalled.ts';

/** The room that a role takes, and the places of those that others look to, are more than a size in a bin. */
const isPlain = ({ reserves, rules, workload, context, spec }: Case) =>
  !reserves &&
  rules.role.all.length === 0 &&
  spec.replicas !== 'all' &&
  context.relations.mentionsOf(workload).length === 0;

export class Repacking implements Stage {
  readonly #context: Context;
  readonly #agenda: Agenda;
  /** Placement adds each workload for which it finds no node. */
  readonly stalled = new Stalled();

  constructor(context: Context, agenda: Agenda) {
    this.#context = context;
    this.#agenda = agenda;
  }

  /** It only follows on placement's steps. */
  hasWork(): boolean {
    return false;
  }

  #starts({ steps }: Draft): OpenCommand[] {
    const context = this.#context;
    return steps.flatMap((step) => {
      const command = isCommand(step) && !step.heir ? context.cluster.commands.get(step.id) : undefined;
      return command?.copy && addsReplica(command) && isPlain(context.caseOf(command.copy.workload)) ? command : [];
    });
  }

  /** The workloads that wait, and could have one of these nodes if its starts went elsewhere. */
  #hopeful(rooms: Map<Node, Vector>): Case[] {
    return this.stalled.fittingIn([...rooms.values()]).filter((subject) => {
      if (!isOpen(subject) || !isPlain(subject)) return false;
      const { survey, workload } = subject;
      const [need] = survey.placeable;
      if (!need || need.replacing || isGang(survey, need) || workload.holds.length > 0) return false;
      const request = new Request(survey);
      return [...rooms].some(([node, room]) => fitsIn(request.grains, room) && wantsOnlyRoom(request, node));
    });
  }

  /** Asks the rules about each member in turn, as if it were placed there in the first place. */
  #confirm(members: Member[]): Choice[] | undefined {
    const tallies = new Map<Workload, Tally>();
    const surveyed = members.map(({ subject, node }) => ({ survey: subject.survey, node }));
    return Trial.run(this.#context, (trial) => {
      for (const { start } of members) if (start?.copy) trial.lift(start.copy);
      const choices: Choice[] = [];
      for (const { survey, node } of surveyed) {
        const { workload } = survey.subject;
        const staying = (): Node[] =>
          [...workload.copies].filter((copy) => isSeated(copy) && survey.counts(copy)).map((copy) => copy.node);
        const tally = tallies.get(workload) ?? new Tally(staying(), survey.tally.lingering);
        const request = new Request(survey, { tally });
        if (!request.admits(node)) return undefined;
        choices.push({ node, why: new Ranking(request).why(node) });
        trial.place(workload, node);
        tally.add(node);
        tallies.set(workload, tally);
      }
      return choices;
    });
  }

  #adopt(members: Member[], choices: Choice[], draft: Draft) {
    for (const [i, { subject, start }] of members.entries()) {
      const choice = choices[i];
      if (choice && start) draft.retarget(start, choice);
      if (!choice || start || draft.isFull) continue;
      this.#agenda.settle();
      const { survey } = subject;
      const [need] = survey.placeable;
      if (need) place(draft, survey, { ...choice, heir: false }, need.motive, need);
    }
  }

  run(draft: Draft) {
    const starts = this.stalled.isEmpty ? [] : this.#starts(draft);
    if (starts.length === 0) return;
    const rooms = roomsWithout(this.#context.cluster, starts);
    const waiting = this.#hopeful(rooms).sort((a, b) => byName(a.workload, b.workload));
    if (waiting.length === 0) return;
    const isUrgent = draft.steps.some((step) => isCommand(step) && step.data.reason !== 'missing');
    for (const members of pack(this.#context, { starts, rooms, waiting, isUrgent })) {
      const choices = this.#confirm(members);
      if (choices) return this.#adopt(members, choices, draft);
    }
  }
}
