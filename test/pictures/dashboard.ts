import { serve } from '../../infra/local/serve.ts';
import { busyDay, linkOf } from '../support/dashboard.ts';
import { FLASH, LITE, manyProjects, Story } from '../support/story.ts';

const WIDE = { viewport: { width: 1280, height: 400 } };
const PHONE = { viewport: { width: 375, height: 600 } };
const DARK = { colorScheme: 'dark' };
const TARGET = `/targets/checkout/${FLASH}`;

/** Draws the dashboard in each of its states. */
export async function drawDashboard(browser) {
  const shoot = async (story, shots, prepare) => {
    const server = await serve(story.app.fetch);
    for (const [name, path, options] of shots) {
      const page = await browser.newPage({ locale: 'en-GB', timezoneId: 'Europe/Berlin', ...options });
      if (name !== 'signed-out') await page.goto(server.url + (await linkOf(story)));
      await page.goto(server.url + path);
      for (const summary of (await page.locator('.history summary').all()).slice(0, 1)) await summary.click();
      await prepare?.(page);
      await page.screenshot({ path: `pictures/dashboard-${name}.png`, fullPage: name !== 'large' });
      console.log(`pictures/dashboard-${name}.png`);
      await page.close();
    }
    await server.close();
  };
  const busy = await busyDay().slowReplies().until('22:00');
  await shoot(busy, [
    ['overview', '/', WIDE],
    ['overview-dark', '/', { ...WIDE, ...DARK }],
    ['overview-phone', '/', PHONE],
    ['no-match', '/?q=nothing', WIDE],
    ['target', TARGET, WIDE],
    ['target-failing-dark', '/targets/search/gemini-4-neon', { ...WIDE, ...DARK }],
    ['target-phone', `/targets/support/${LITE}`, { ...PHONE, ...DARK }],
    ['reports', '/reports', WIDE],
    ['report', '/reports/2027-01-11', WIDE],
    ['signed-out', '/', WIDE],
  ]);
  const calm = await busyDay({ calm: true, start: '21:00' }).until('22:00');
  await shoot(calm, [['fine', '/', WIDE]]);
  calm.tick = async () => undefined;
  await shoot(await calm.until('23:00'), [['stopped', '/', WIDE]]);
  const fresh = Object.assign(new Story(), { tick: async () => undefined });
  await shoot(fresh, [
    ['empty', '/', WIDE],
    ['target-empty', `/targets/shop/${FLASH}`, WIDE],
  ]);
  await shoot(await new Story().until('11:00'), [
    ['no-usage', '/', WIDE],
    ['target-no-usage', `/targets/shop/${FLASH}`, WIDE],
  ]);
  await shoot(await new Story({ projects: manyProjects(500) }).until('10:03'), [
    ['large', '/?page=2', { viewport: { width: 1920, height: 1080 } }],
  ]);
}
