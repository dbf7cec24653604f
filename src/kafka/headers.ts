// The headers that allot adds to records. Ledgers in use hold these names, so they never change.
import type { IHeaders } from 'kafkajs';

/** On an event: the name under which the API awaits the receipt. */
export const TICKET = 'allot-ticket';
/** On an event: who sent it, and the API's signature for that. */
export const ACTOR = 'allot-actor';
export const SIGNATURE = 'allot-signature';
/** In place of an event: why there is none. */
export const UNREADABLE = 'allot-unreadable';

/** In the ledger: the next record holds more of this line. */
export const CONTINUES = 'allot-continues';
/** On a commit's last record: the offset of the first input that it has not taken. */
export const INPUT = 'allot-input';
/** On a term's marker: how many partitions its writer saw. */
export const PARTITIONS = 'allot-partitions';
/** In the ledger: tickets with their receipts, as JSON. */
export const ANSWERS = 'allot-answers';

export const header = (record: { headers: IHeaders }, name: string) => record.headers[name]?.toString();
