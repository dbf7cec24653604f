/** The caller asked for something wrong. The message names the place and the cause, and is safe to show them. */
export class InputError extends Error {}

/** The caller named something that does not exist. The message says what does. */
export class NotFound extends InputError {}
