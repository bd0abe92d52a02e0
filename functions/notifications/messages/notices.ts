import { context, header, type Message, section } from '../../slack/blocks.ts';
import { code, inert, link, number, pace, when } from '../../slack/text.ts';
import type { Target } from '../../targets/fleet.ts';
import type { Forecast } from '../../usage/forecast.ts';

export function retirementMessage(model: string, retiresAt: number, zone: string): Message {
  const text = `Google will retire ${code(model)} on ${when(retiresAt, zone, '{date} at {time}')}.`;
  const advice = `After that, calls may fail or be sent to another model. Move to ${link('https://aistudio.google.com/docs/deprecations', 'its successor')} first.`;
  return { text, blocks: [...header(`🟡 Model being retired: ${model}`), ...section(text, advice)] };
}

export function forecastMessage(target: Target, forecast: Forecast, zone: string): Message {
  const { used, limit, perMinute, runsOutAt, resetsAt, lastingPace } = forecast;
  const warning = `At this pace (${pace(perMinute)}), the daily quota is out at about *${when(runsOutAt, zone, '{time}')}*.`;
  return {
    text: `${inert(target.id)}: ${warning.replaceAll('*', '')} ${pace(lastingPace)} would last the day.`,
    blocks: [
      ...header(`🟡 Daily quota running out: ${target.id}`),
      ...section(
        warning,
        `*${pace(lastingPace)}* would last the day, until the reset ${when(resetsAt, zone)}. Put off background work, or move it to the Batch API.`,
      ),
      ...context(
        `Applications have reported ${number(used)} of ${number(limit)} requests today. That is a lower bound: calls that nobody reports are not counted.`,
      ),
    ],
  };
}
