import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { rotateSecret } from '../../functions/dashboard/access.io.ts';
import { serve } from '../../infra/local/serve.ts';
import { busyDay, launchBrowser, linkOf } from '../support/dashboard.ts';
import { FLASH, Story } from '../support/story.ts';

const AXE = readFileSync('node_modules/axe-core/axe.min.js', 'utf8');
const TARGET = `/targets/checkout/${FLASH}`;
let browser;
let busy;
const open = [];

beforeAll(async () => {
  [browser, busy] = await Promise.all([launchBrowser(), busyDay().slowReplies().until('22:00')]);
});
afterEach(async () => {
  for (const one of open.splice(0)) await one.close();
});
afterAll(() => browser.close());

/** A tab whose clock the test moves. `faults` holds its script errors, policy violations and requests to other origins. */
async function visit(story, { signedIn = true, ...options } = {}) {
  const server = await serve(story.app.fetch);
  const page = await browser.newPage({ locale: 'en-GB', timezoneId: 'Asia/Kolkata', ...options });
  open.push(page, server);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content.Security/i.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(server.url) || faults.push(request.url()));
  await page.clock.install();
  if (signedIn) await page.goto(server.url + (await linkOf(story)));
  const shows = (selector) => expect.poll(() => page.locator(selector).first().innerText());
  return { page, server, faults, shows, go: (path) => page.goto(server.url + path) };
}

it('signs in with a link, which leaves the address and is out of scripts’ reach', async () => {
  const { page, server, shows, go } = await visit(busy, { signedIn: false });
  await go(TARGET);
  await shows('main').toMatch(/private[\s\S]*\/quota dashboard/);
  await go(await linkOf(busy));
  expect([page.url(), await page.evaluate('document.cookie')]).toEqual([`${server.url}/`, '']);
  // An alert's link is followed from another site.
  await page.goto(`data:text/html,<a href="${server.url}${TARGET}">alert</a>`);
  await page.getByText('alert').click();
  await shows('h1').toBe(FLASH);
});

it('says that a link has expired, and how to get another', async () => {
  const story = await new Story().until('10:05');
  const link = await linkOf(story);
  const { shows, go } = await visit(await story.until('11:10'), { signedIn: false });
  await go(link);
  await shows('main').toMatch(/has expired[\s\S]*quota-canary dashboard/);
});

it('shows a new incident with no reload, says when the monitor is gone, and signs out on a rotation', async () => {
  const story = await new Story({ faults: [{ cause: 'rpd', from: '10:10', until: '32:00' }] }).until('10:05');
  const { page, shows, faults } = await visit(story);
  await page.evaluate('window.unchanged = true');
  await page.locator('#q').focus();
  await story.until('10:20');
  await page.clock.runFor(15_000);
  // The reset at 08:00 UTC, in India.
  await shows('#incidents').toMatch(/Daily request quota used up[\s\S]*Expected back\s+Wed 13 Jan, 13:30/);
  expect(await page.evaluate('[window.unchanged, document.activeElement.id, document.title]')).toEqual([
    true,
    'q',
    '1 target is failing · quota-canary',
  ]);

  await page.context().setOffline(true);
  await page.clock.runFor(15_000);
  await expect.poll(() => page.getByRole('alert').isVisible()).toBe(true);
  await page.context().setOffline(false);
  await page.clock.runFor(15_000);
  await expect.poll(() => page.getByRole('alert').isVisible()).toBe(false);

  await rotateSecret(story.runtime.store);
  await page.clock.runFor(15_000);
  await shows('main').toContain('signed out');
  expect(faults).toEqual([]);
});

it('can be filtered and read with the keyboard alone', async () => {
  const { page, shows, faults } = await visit(busy);
  const tabTo = async (selector) => {
    for (
      let presses = 0;
      !(await page
        .locator(selector)
        .first()
        .evaluate((one) => one === document.activeElement));
      presses++
    ) {
      expect(presses).toBeLessThan(40);
      await page.keyboard.press('Tab');
    }
  };
  await tabTo('#q');
  await page.keyboard.type('checkout 3.8');
  await shows('#targets h2').toBe('Targets 1 of 5');
  await tabTo('tbody a');
  await page.keyboard.press('Enter');
  await shows('h1').toBe(FLASH);
  await tabTo('.history summary');
  await page.keyboard.press('Enter');
  await shows('.history').toContain('Evidence');
  expect(faults).toEqual([]);
});

it('redraws a target’s charts as figures come, and keeps what the reader has opened', async () => {
  const story = await busyDay({ start: '21:00' }).until('21:20');
  const { page, shows, go, faults } = await visit(story);
  await go(TARGET);
  await page.locator('#table-rpm summary').click();
  const picture = () => page.locator('#chart-rpm canvas').evaluate((canvas) => canvas.toDataURL());
  const before = await picture();
  await story.until('21:40');
  await page.clock.runFor(30_000);
  await shows('.updated').toContain('03:10:00');
  await expect.poll(picture).not.toBe(before);
  await story.wait(1);
  await page.clock.runFor(30_000);
  await shows('.updated').toContain('03:10:01');
  expect([await page.locator('canvas').count(), await page.locator('#table-rpm table').isVisible(), faults]).toEqual([
    4,
    true,
    [],
  ]);
});

describe.each([
  ['a light desktop', { viewport: { width: 1280, height: 800 } }],
  ['a dark phone', { viewport: { width: 320, height: 640 }, colorScheme: 'dark' }],
])('on %s', (_, options) => {
  it.each(['/', TARGET, '/targets/search/gemini-4-neon', '/reports', '/reports/2027-01-11', '/?key=1'])(
    '%s fits, and passes the accessibility check',
    async (path) => {
      const { page, go, faults } = await visit(busy, { ...options, signedIn: !path.includes('key') });
      await go(path);
      await page.evaluate("for (const one of document.querySelectorAll('details')) one.open = true");
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(options.viewport.width);
      expect(faults).toEqual([]);
      const { violations, passes } = await page.evaluate(`${AXE};axe.run({ preload: false })`);
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
      expect(passes.map(({ id }) => id)).toContain('color-contrast');
    },
  );
});

it('markup in a model’s name, an error and a service’s name stays text', async () => {
  const markup = '"><img src=x onerror=alert(1)><b>x&amp;';
  const story = new Story();
  // The config file would refuse such a name, so it is put in behind that check.
  const { config } = story.runtime.fleet;
  story.configure({
    ...config,
    targets: [{ ...config.targets[0], id: `shop/${markup}`, model: markup, probe: false }],
  });
  story.gemini = () => ({ status: 200, body: { name: 'models/x' } });
  await story.until('10:01');
  const error = {
    code: 402,
    status: 'FAILED_PRECONDITION',
    message: `Your prepayment credits are depleted. <https://a.example|here> ${markup}`,
  };
  await story.observe([
    { model: markup, status: 200, service: markup, at: '2027-01-12T10:00:00Z' },
    { model: markup, status: 402, body: JSON.stringify({ error }), count: 5 },
  ]);
  const { page, shows, go, faults } = await visit(story);
  const injected = () => page.locator('main img, main b:not(.heat b), a[href*="a.example"]').count();
  await shows('tbody th').toContain(markup);
  expect(await injected()).toBe(0);
  await page.locator('tbody a').click();
  await page.locator('.history summary').click();
  for (const selector of ['h1', '#users', '.history code']) await shows(selector).toContain(markup);
  expect(await injected()).toBe(0);
  for (const path of ['/reports/2027-01-11', `/?q=${encodeURIComponent(markup)}`]) {
    await go(path);
    await shows('main').toContain(markup);
    expect(await injected()).toBe(0);
  }
  expect([await page.locator('#q').inputValue(), faults]).toEqual([markup, []]);
});
