import { chromium } from 'playwright-core';
import { DAY, HOUR, MINUTE } from '../../functions/common/time.ts';
import { at, FLASH, LITE, MONITOR, PAID, Story } from './story.ts';
import { LONG_AGO, TIER_1 } from './usage.ts';

const PRO = 'gemini-4-neon';
const DAY_SHAPE = [2, 1, 2, 5, 7, 6, 4, 3];

/** The path and key of the link that `/quota dashboard` gives. */
export async function linkOf(story, name = '') {
  const { blocks } = await story.ask(`dashboard ${name}`);
  return /<([^|]+)\|/.exec(blocks[0].text.text)[1].replace(MONITOR, '').replaceAll('&amp;', '&');
}

/** Signs in without a browser, and gives a way to fetch pages. */
export async function visitor(story) {
  const { headers } = await story.app.request(await linkOf(story));
  const cookie = headers.get('set-cookie').split(';')[0];
  const get = (path) => story.app.request(path, { headers: { cookie } });
  const source = async (path) => (await get(path)).text();
  const text = async (path) =>
    (await source(path))
      .replace(/<head>.*<\/head>/s, '')
      .replace(/<[^>]*>/g, '')
      .replace(/\s+/g, ' ');
  return { cookie, get, source, text };
}

export function launchBrowser() {
  const args = ['--disable-background-networking', '--disable-component-update', '--disable-sync'];
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium', args });
}

/** An afternoon with a target in nearly every state. With `calm`, nothing is wrong. */
export function busyDay({ calm = false, start = '14:00' } = {}) {
  const usual = (project, model, scale, key = 'web') => ({
    project,
    model,
    key,
    inputTokens: 9000,
    from: LONG_AGO - 16 * HOUR,
    until: '999:00',
    stepMinutes: 180,
    perMinute: DAY_SHAPE.map((pace) => scale * pace),
  });
  const cloud = (name, models) => ({ cloudProject: `${name}-123456`, models });
  const trouble = [
    { cause: 'rpm', project: 'checkout', model: FLASH, from: '15:10', until: '15:50', fullAt: 30 },
    { cause: 'overloaded', model: PRO, from: '21:20', until: '23:30', share: 0.8 },
    { cause: 'rpm', project: 'support', model: LITE, from: '21:15', until: at('22:00') - 7 * MINUTE },
  ];
  return new Story({
    start,
    projects: {
      checkout: { ...cloud('checkout', { [FLASH]: {}, [LITE]: {} }), runbook: 'https://wiki.example/gemini' },
      search: cloud('search', { [FLASH]: {}, [PRO]: {} }),
      support: { models: { [LITE]: PAID } },
    },
    limits: Object.fromEntries(
      [`checkout/${FLASH}`, `checkout/${LITE}`, `search/${FLASH}`, `search/${PRO}`].map((id) => [
        id,
        { ...TIER_1, rpm: 150 },
      ]),
    ),
    faults: calm ? [] : trouble,
    traffic: [
      usual('checkout', FLASH, 1.3),
      usual('checkout', LITE, 0.6),
      usual('search', FLASH, 1.1),
      usual('search', PRO, 0.3),
      { ...usual('support', LITE, 0.8, 'helpdesk'), from: at('00:00') - DAY, reported: true },
      ...(calm
        ? []
        : [
            {
              project: 'checkout',
              key: 'backfill',
              inputTokens: 20_000,
              from: '21:10',
              until: '26:00',
              perMinute: [38, 52, 45, 41, 57],
              reported: true,
            },
          ]),
    ],
  });
}
