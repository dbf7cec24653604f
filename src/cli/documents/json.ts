// JSON.parse knows no lines and no limits, so a scanner first finds where each item stands.
import { printParseErrorCode, visit } from 'jsonc-parser';
import { faultAt } from '../files.ts';
import { DEEPEST, requireSmall, type Take, tooDeep } from './item.ts';

export function readJson(path: string, text: string, take: Take) {
  const itemDepth = text.trimStart().startsWith('[') ? 1 : 0;
  let depth = 0;
  let start = { offset: 0, line: 0 };
  function open(offset: number, _length: number, line: number) {
    if (depth === itemDepth) start = { offset, line: line + 1 };
    if (++depth > DEEPEST) throw tooDeep(path, line + 1);
  }
  function close(offset: number, length: number) {
    if (--depth !== itemDepth) return;
    const item = text.slice(start.offset, offset + length);
    requireSmall(path, start.line, item);
    take(JSON.parse(item), start.line);
  }
  visit(
    text,
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close,
      onArrayEnd: close,
      onLiteralValue(value, _offset, _length, line) {
        if (depth === itemDepth) take(value, line + 1);
      },
      onError(code, _offset, _length, line, column) {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        throw faultAt(path, line + 1, `this is not JSON: ${cause.toLowerCase()} at column ${column + 1}`);
      },
    },
    { disallowComments: true },
  );
}
