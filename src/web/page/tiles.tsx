// A zone too large for a page, as one square for each node. It is a canvas, since 10,000 elements would be slow.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ZoneView } from '../topology.ts';
import { choosing, go } from './address.tsx';

/** In CSS pixels. The squares are sized to fill about this height. */
const HEIGHT = 200;
const SIDE = { least: 3, most: 18 };

const COLOUR = { up: 'accent', down: 'bad', fenced: 'bad', draining: 'warn', drained: 'warn', cordoned: 'warn' };

export function Tiles({ tiles }: Pick<ZoneView, 'tiles'>) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState<number>();
  const [width, setWidth] = useState(HEIGHT);
  const side = Math.max(SIDE.least, Math.min(SIDE.most, Math.floor(Math.sqrt((width * HEIGHT) / tiles.length))));
  const columns = Math.max(1, Math.floor(width / side));
  const height = Math.ceil(tiles.length / columns) * side;

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([seen]) => setWidth(Math.floor(seen?.contentRect.width ?? 0)));
    if (canvas.current?.parentElement) observer.observe(canvas.current.parentElement);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const context = canvas.current?.getContext('2d');
    if (!context) return;
    const style = getComputedStyle(context.canvas);
    const colours = new Map(
      Object.entries(COLOUR).map(([state, name]) => [state, style.getPropertyValue(`--${name}`)]),
    );
    const inner = side - Math.ceil(side / 8);
    context.clearRect(0, 0, width, height);
    for (const [i, [, state, percent]] of tiles.entries()) {
      context.fillStyle = colours.get(state) ?? '';
      context.globalAlpha = state === 'up' ? 0.12 + 0.0088 * Math.min(100, percent) : 1;
      context.fillRect((i % columns) * side, Math.floor(i / columns) * side, inner, inner);
    }
  }, [tiles, width]);

  function indexAt({ offsetX, offsetY }: MouseEvent): number {
    return Math.floor(offsetY / side) * columns + Math.min(columns - 1, Math.floor(offsetX / side));
  }

  function open(event: MouseEvent) {
    const [name] = tiles[indexAt(event)] ?? [];
    if (name !== undefined) go({ ...choosing({ kind: 'node', name }), zone: undefined, page: undefined });
  }

  const tile = tiles[pointed ?? -1];
  return (
    <figure class="tiles">
      <canvas
        ref={canvas}
        width={width}
        height={height}
        onClick={open}
        onMouseMove={(event) => setPointed(indexAt(event))}
        onMouseLeave={() => setPointed(undefined)}
      />
      <figcaption class="name">
        {tile ? `${tile[0]}: ${tile[1]}, ${tile[2]}% full` : 'A square for each node; stronger is fuller'}
      </figcaption>
    </figure>
  );
}
