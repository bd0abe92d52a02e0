import { header, type Message, section } from '../../slack/blocks.ts';
import { code, link, when } from '../../slack/text.ts';

export function retirementMessage(model: string, retiresAt: number, zone: string): Message {
  const text = `Google will retire ${code(model)} on ${when(retiresAt, zone, '{date} at {time}')}.`;
  const advice = `After that, calls may fail or be sent to another model. Move to ${link('https://aistudio.google.com/docs/deprecations', 'its successor')} first.`;
  return { text, blocks: [...header(`🟡 Model being retired: ${model}`), ...section(text, advice)] };
}
