import { UsageError } from '../../functions/common/usage-error.ts';
import { reportJson } from '../../functions/report/formats/json.ts';
import { reportPage } from '../../functions/report/formats/page.ts';
import { reportMessage } from '../../functions/report/formats/slack.ts';
import { readReport, readWeekChoice } from '../../functions/report/report.io.ts';
import { writeText } from '../local/files.ts';
import { print, printJson, remark, render } from '../local/terminal.ts';
import { loadFleet } from './setup.ts';
import { reading, type SourceOptions } from './source.ts';

export async function report(words: string, options: SourceOptions & { html?: string | true }): Promise<void> {
  const { html, json } = options;
  // In "report --html this week", the week is taken for the option's file.
  const isWeek = typeof html === 'string' && readWeekChoice(html) !== undefined;
  const week = readWeekChoice(isWeek ? `${html} ${words}` : words);
  if (!week) throw new UsageError('Say "report last week" or "report this week".');
  const figures = await reading(loadFleet(options), options, (reader) => readReport(reader, week));
  if (typeof html === 'string' && !isWeek && html !== '-') writeText(html, reportPage(figures));
  else if (html) print(reportPage(figures));
  else if (json) printJson(reportJson(figures));
  else print(render(reportMessage(figures), figures.zone));
  if (!figures.hasData && week === 'last') remark('For the days since Monday, ask for "report this week".');
}
