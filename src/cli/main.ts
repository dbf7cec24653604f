#!/usr/bin/env node
import { Command } from 'commander';

const program = new Command('allot').description('An event-sourced allocator.');

await program.parseAsync();
