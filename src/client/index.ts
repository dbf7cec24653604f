// What `import ... from 'allot'` gives.
export type { Plan } from '../contract/api/plan.ts';
export type { Receipt } from '../contract/api/receipt.ts';
export type { ClusterHead, Problem, Status } from '../contract/api/status.ts';
export type { EventInput } from '../contract/events.ts';
export type { CommandMessage, NoticeMessage } from '../contract/outgoing.ts';
export { AllotClient, type At, type ClientEvent, type ClientOptions } from './client.ts';
export { AllotError } from './connection.ts';
export type { CommandFilter } from './desk.ts';
export { type CarryOut, CommandFailed, type ExecutorOptions, execute } from './executor.ts';
