// How the leader of the workers' group deals out the partitions.
import kafkajs, { type PartitionAssigner } from 'kafkajs';

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;

/** Shares the partitions evenly and moves as few as it can, since each move costs a reload. */
export function share(partitions: number, held: number[][]): number[][] {
  const free = new Set(Array.from({ length: partitions }, (_, partition) => partition));
  const shares = held.map((had) => had.filter((partition) => free.delete(partition)));
  const bySize = () => shares.toSorted((a, b) => a.length - b.length);
  for (const partition of free) bySize()[0]?.push(partition);
  for (;;) {
    const [fewest, most] = [bySize()[0], bySize().at(-1)];
    if (!fewest || !most || most.length - fewest.length <= 1) return shares;
    fewest.push(...most.splice(-1));
  }
}

/** Each member tells the leader what it holds. */
export function sticky(topic: string, mine: () => number[]): PartitionAssigner {
  return ({ cluster }) => ({
    name: 'allot-sticky',
    version: 0,
    protocol: ({ topics }) => ({
      name: 'allot-sticky',
      metadata: MemberMetadata.encode({ version: 0, topics, userData: Buffer.from(JSON.stringify(mine())) }),
    }),
    async assign({ members }) {
      const held = members.map((member) => JSON.parse(String(MemberMetadata.decode(member.memberMetadata)?.userData)));
      const shares = share(cluster.findTopicPartitionMetadata(topic).length, held);
      return members.map(({ memberId }, i) => {
        const assignment = { [topic]: shares[i] ?? [] };
        return {
          memberId,
          memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData: Buffer.of() }),
        };
      });
    },
  });
}
