import { html, raw } from 'hono/html';
import type { Html } from '../../report/formats/page.ts';
import type { Badge, Group } from '../groups.ts';

const BIRD =
  '<rect width="24" height="24" rx="6" fill="#f6c35b"/><circle cx="11" cy="9.5" r="2" fill="#1b1f27"/><path d="m15 11 6 2.2-6 2.3z" fill="#c2560c"/>';
export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">${BIRD}</svg>`;

const RING = '<circle cx="12" cy="12" r="9.5"/>';
/** Each group has a shape of its own, so that none depends on its colour. */
const SHAPES: Record<Group, string> = {
  failing: '<path d="M8 2.5h8L21.5 8v8L16 21.5H8L2.5 16V8zM9 9l6 6m0-6-6 6"/>',
  risk: '<path d="M12 3l10 17.5H2zM12 10v4.5m0 3v.1"/>',
  unconfirmed: '<path d="m12 2 10 10-10 10L2 12zM12 8v4.5m0 3.3v.1"/>',
  recovering: `${RING}<path d="M12 16.5v-9m-4 4 4-4 4 4"/>`,
  unknown: `${RING}<path d="M9.3 9.5a2.7 2.7 0 1 1 4 2.4c-.9.5-1.3 1-1.3 1.9m0 3v.1"/>`,
  passing: `${RING}<path d="m7.8 12.3 3 3 5.5-6"/>`,
};

export const SYMBOLS = raw(
  `<svg class="symbols" aria-hidden="true">${Object.entries(SHAPES)
    .map(([group, shape]) => `<symbol id="icon-${group}" viewBox="0 0 24 24">${shape}</symbol>`)
    .join(
      '',
    )}<pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="2.5" height="5"/></pattern></svg>`,
);

export function icon(group: Group): Html {
  return html`<svg class="icon" aria-hidden="true"><use href="#icon-${group}"/></svg>`;
}

export function badge({ group, label }: Badge): Html {
  return html`<span class="badge ${group}">${icon(group)}${label}</span>`;
}
