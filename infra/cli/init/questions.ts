import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkbox, input, password } from '@inquirer/prompts';
import type * as z from 'zod';
import { unique } from '../../../functions/common/lists.ts';
import { messageOf } from '../../../functions/common/usage-error.ts';
import * as value from '../../../functions/config/values.ts';
import { GOOGLE_URL } from '../../../functions/targets/fleet.ts';
import { localZone, print, remark } from '../../local/terminal.ts';
import { keyFor } from '../setup.ts';
import { checkedCloudProject, modelsInUse } from './cloud.ts';
import { type Draft, type InitOptions, keyNamesOf, type Limits } from './draft.ts';
import { listModels } from './models.ts';

function problemWith(type: z.ZodType, text: string): string | undefined {
  const message = type.safeParse(text).error?.issues[0]?.message;
  return message && `That ${message}.`;
}

async function ask(message: string, type: z.ZodType, fallback?: string): Promise<string> {
  return input({ message, default: fallback, validate: (text) => problemWith(type, text) ?? true });
}

async function askOptional(message: string, type: z.ZodType): Promise<string | undefined> {
  const answer = await input({
    message: `${message} (optional)`,
    validate: (text) => !text.trim() || (problemWith(type, text) ?? true),
  });
  return answer.trim() || undefined;
}

async function askList(message: string, type: z.ZodType): Promise<string[]> {
  const split = (text: string): string[] => text.split(',').map((item) => item.trim());
  const validate = (text: string): string | true =>
    split(text)
      .map((item) => problemWith(type, item))
      .find(Boolean) ?? true;
  return split(await input({ message: `${message}, separated by commas`, validate }));
}

/** Asks again for a key that lists no models, and saves only one that does. */
async function askKey([name = '']: string[], envFile: string, baseUrl: string): Promise<string[]> {
  const message = `${name} is not set. Paste the key to save it in ${envFile}, or press Enter to skip`;
  for (;;) {
    const key = (
      await password({
        message,
        mask: true,
        validate: (text) =>
          /^[\w.~+/=-]*$/.test(text.trim()) || 'That has characters that no API key has. Paste only the key.',
      })
    ).trim();
    if (!key) return [];
    const visible = await listModels(baseUrl, key);
    if (visible.length === 0) continue;
    appendFileSync(envFile, `\n${name}=${key}\n`, { mode: 0o600 });
    process.env[name] = key;
    return visible;
  }
}

/** `inUse` is set for a Cloud project, whose limits need not be asked for. */
async function askModels(
  project: string,
  visible: string[],
  inUse: string[] | undefined,
): Promise<Record<string, Limits>> {
  const message = `Models of ${project} to watch`;
  const choices = unique([...(inUse ?? []), ...visible]).map((model) => ({
    value: model,
    checked: inUse?.includes(model),
  }));
  const chosen =
    choices.length > 0
      ? await checkbox<string>({ message, choices, required: true, pageSize: 15 })
      : await askList(message, value.model);
  if (inUse) return Object.fromEntries(chosen.map((model) => [model, {}]));
  print(`Google shows this project’s limits at ${value.RATE_LIMIT_PAGE}`);
  const models: Record<string, Limits> = {};
  for (const model of chosen) {
    models[model] = {
      rpd: await ask(`${model}: requests a day (a number, unlimited or unknown)`, value.dailyLimit),
      rpm: await askOptional(`${model}: requests a minute`, value.rateLimit),
      tpm: await askOptional(`${model}: input tokens a minute`, value.rateLimit),
    };
  }
  return models;
}

export async function fromQuestions(options: InitOptions, file: string): Promise<Draft> {
  const { baseUrl } = options;
  const names =
    options.project ?? (await askList('A short name for each Google project, such as checkout', value.label));
  const projects: Draft['projects'] = {};
  for (const name of names) {
    const typed = await askOptional(
      `The ID of the Google Cloud project of ${name}, to read its usage and limits from`,
      value.cloudProject,
    );
    const cloudProject = typed && checkedCloudProject(typed);
    const location =
      cloudProject &&
      (await askOptional('If it calls Gemini through Vertex AI: the locations, such as global', value.locations));
    const keyNames = keyNamesOf(name, names);
    const key = await keyFor({ keyNames });
    const address = baseUrl ?? GOOGLE_URL;
    const visible = location
      ? []
      : await (key ? listModels(address, key) : askKey(keyNames, join(dirname(file), '.env'), address));
    const inUse = cloudProject
      ? await modelsInUse(cloudProject, visible, Boolean(location)).catch((error) => void remark(messageOf(error)))
      : undefined;
    const models = await askModels(name, visible, cloudProject ? (inUse ?? []) : undefined);
    projects[name] = { baseUrl, cloudProject, vertex: location ? { location } : undefined, models };
  }
  const channel = options.channel ?? (await askOptional('Slack channel ID, such as C0123456789', value.channel));
  const timezone = options.timezone ?? (await ask('Time zone of the weekly report', value.timezone, localZone()));
  return { slack: channel ? { channel } : undefined, timezone, projects };
}
