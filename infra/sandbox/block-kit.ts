import * as z from 'zod';

// The blocks that the monitor uses, with the limits that Slack documents for them.

const text = (most: number): z.ZodString => z.string().min(1).max(most);
const plainText = (most: number): z.ZodType =>
  z.strictObject({ type: z.literal('plain_text'), text: text(most), emoji: z.boolean().optional() });
const anyText = (most: number): z.ZodType =>
  z.union([
    plainText(most),
    z.strictObject({ type: z.literal('mrkdwn'), text: text(most), verbatim: z.boolean().optional() }),
  ]);

function isUnique(values: unknown[]): boolean {
  return new Set(values).size === values.length;
}

const button = z.strictObject({
  type: z.literal('button'),
  action_id: text(255),
  text: plainText(75),
  value: text(2000).optional(),
  url: text(3000).optional(),
  style: z.enum(['primary', 'danger']).optional(),
});

const chart = z
  .strictObject({
    type: z.enum(['bar', 'line', 'area']),
    series: z
      .array(
        z.strictObject({
          name: text(20),
          data: z
            .array(z.strictObject({ label: text(20), value: z.number() }))
            .min(1)
            .max(20),
        }),
      )
      .min(1)
      .max(12),
    axis_config: z.strictObject({
      categories: z.array(text(20)),
      x_label: text(50).optional(),
      y_label: text(50).optional(),
    }),
  })
  .refine(({ series }) => isUnique(series.map(({ name }) => name)), 'series names must be unique')
  .refine(
    ({ series, axis_config: axis }) =>
      series.every(({ data }) => data.map(({ label }) => label).join() === axis.categories.join()),
    'every series needs one point for each category',
  );

const rows = z
  .array(
    z
      .array(z.strictObject({ type: z.literal('raw_text'), text: z.string().min(1) }))
      .min(1)
      .max(20),
  )
  .min(1)
  .max(100)
  .refine(
    (all) => all.flat().reduce((length, cell) => length + cell.text.length, 0) <= 10_000,
    'a table holds 10,000 characters',
  );

const id = { block_id: text(255).optional() };
const block = z.discriminatedUnion('type', [
  z.strictObject({ ...id, type: z.literal('header'), text: plainText(150) }),
  z.strictObject({ ...id, type: z.literal('divider') }),
  z
    .strictObject({
      ...id,
      type: z.literal('section'),
      text: anyText(3000).optional(),
      fields: z.array(anyText(2000)).min(1).max(10).optional(),
    })
    .refine((section) => section.text ?? section.fields, 'a section needs text or fields'),
  z.strictObject({ ...id, type: z.literal('context'), elements: z.array(anyText(3000)).min(1).max(10) }),
  z.strictObject({
    ...id,
    type: z.literal('actions'),
    elements: z
      .array(button)
      .min(1)
      .max(25)
      .refine((all) => isUnique(all.map((one) => one.action_id)), 'action_id must be unique in its block'),
  }),
  z.strictObject({ ...id, type: z.literal('data_visualization'), title: text(50), chart }),
  z.strictObject({ ...id, type: z.literal('table'), rows, column_settings: z.array(z.object({})).max(20).optional() }),
]);

const blocks = z
  .array(block)
  .max(50)
  .refine((all) => isUnique(all.flatMap((one) => one.block_id ?? [])), 'block_id must be unique')
  .refine((all) => all.filter(({ type }) => type === 'data_visualization').length <= 2, 'a message holds two charts')
  .refine((all) => all.filter(({ type }) => type === 'table').length <= 1, 'a message holds one table');

/** Why Slack would answer `invalid_blocks`, if it would. */
export function blockProblem(candidate: unknown): string | undefined {
  const issue = blocks.safeParse(candidate).error?.issues[0];
  return issue && `${issue.path.join('/')}: ${issue.message}`;
}
