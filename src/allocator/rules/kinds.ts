// The meaning of each kind of rule, under its name in the contract. The type checker asks for one that is missing.
export { apart } from './apart.ts';
export { avoid } from './avoid.ts';
export { limit } from './limit.ts';
export { match } from './match.ts';
export { spread } from './spread.ts';
export { together } from './together.ts';
export { beside as with } from './with.ts';
