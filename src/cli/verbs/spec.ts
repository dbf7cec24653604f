import { Argument, type Command } from 'commander';
import { ROUTES } from '../../http/routes/all.ts';
import { specs } from '../../http/specs/specs.ts';
import { printJson } from '../text.ts';

export function declare(command: Command) {
  const all = specs(() => ROUTES);
  const names = all.map(({ name }) => name);
  command
    .addArgument(new Argument('<name>', 'the last five are JSON Schema').choices(names))
    .action((name: string) => printJson(all.find((one) => one.name === name)?.make()));
}
