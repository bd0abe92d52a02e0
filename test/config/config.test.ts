import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../functions/config/parse.ts';

const parse = (text) => parseConfig(text, 'my.yaml');
const withModel = (lines, top = '') =>
  `${top}projects:\n  shop:\n    models:\n      gemini-3.8-flash:\n${lines.map((line) => `        ${line}\n`).join('')}`;

function errorsOf(text) {
  try {
    return parse(text) && [];
  } catch (error) {
    return error.message.split('\n');
  }
}

describe('a config', () => {
  it.each(['10000', '10,000', '"10 000"', '10_000', '10K', '1e4'])('reads rpd: %s', (typed) => {
    expect(parse(withModel([`rpd: ${typed}`])).targets[0].rpd).toBe(10_000);
  });

  it('is the same as people type it', () => {
    const clean = parse(withModel(['rpd: 10000', 'rpm: 1000'], 'probeBudget: 5%\n'));
    const typed =
      '\ufeffprobeBudget: 5 %\r\nprojects:\r\n  shop:\r\n    models:\r\n      models/Gemini-3.8-Flash: { rpd: 10,000, rpm: 1,000 }\r\n';
    const merged =
      'x-paid: &paid { rpd: 10000 }\nprojects: { shop: { models: { gemini-3.8-flash: { <<: *paid, rpm: 1000 } } } }';
    const json = JSON.stringify(
      { projects: { shop: { models: { 'gemini-3.8-flash': { rpd: 10_000, rpm: 1000, tpm: null } } } } },
      null,
      '\t',
    );
    const copied = merged.replaceAll(' ', '\u00a0').replace('\n', '\r');
    for (const text of [typed, merged, json, copied]) expect(parse(text)).toEqual(clean);
    expect(clean.targets[0].keyNames).toEqual(['GEMINI_API_KEY_SHOP', 'GEMINI_API_KEY']);
  });

  it.each([
    [
      withModel(['rpm: 5']),
      /my.yaml:4: projects.shop.models.gemini-3.8-flash.rpd is missing.*aistudio.google.com\/rate-limit/,
    ],
    [withModel(['rpd: 20', 'inputToken: 5']), /my.yaml:6: .*inputToken is not a known key; did you mean inputTokens\?/],
    [withModel(['rpd: 10.000']), /my.yaml:5: .*a dot does not separate thousands/],
    [withModel(['rpd: 20', 'rpd: 30']), /my.yaml:6: rpd is given twice/],
    [withModel(['rpd: 20', 'api: rest']), /one of generate, interactions, embed, openai/],
    [withModel(['rpd: 20'], 'probeBudget: 5\n'), /my.yaml:1: probeBudget .*such as 5%/],
    [withModel(['rpd: 20'], 'timezone: Berlin\n'), /such as Europe\/Berlin/],
    [withModel(['rpd: 20'], 'slack:\n  channel: #alerts\n'), /my.yaml:2: .*a bare # starts a comment/],
    ['projects:\n\tshop: {}', /my.yaml:2: the file is not valid YAML/],
    ['', /projects must list at least one/],
  ])('is refused with file, line, key and what is accepted (%#)', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  it('has all its errors told in one run, in the order of their lines', () => {
    const text = [
      'timzone: UTC',
      'projects:',
      '  a-b:',
      '    notfy: page',
      '    models:',
      '      one: { rpd: lots, fallback: one }',
      '      two: { rpd: 5, rpd: 6 }',
      '  a_b:',
      '    models:',
      '      veo-3: { rpd: 5, probe: yes, rpm: 0 }',
      'probeBudget: 5',
    ].join('\n');
    expect(errorsOf(text).map((line) => /^my.yaml:(\d+: )(?:\S+\.)?(\S+)/.exec(line).slice(1).join(''))).toEqual([
      '1: timzone',
      '4: notfy',
      '6: rpd',
      '6: fallback',
      '7: rpd',
      '8: a_b',
      '10: rpm',
      '10: probe',
      '11: probeBudget',
    ]);
  });

  it('does not let one error in an anchor crowd out another', () => {
    const uses = Array.from({ length: 150 }, (_, n) => `  p${n}: *m\n`).join('');
    const errors = errorsOf(`x-m: &m { models: { a: { rpd: lots } } }\nprojects:\n${uses}timezone: Berlin`);
    expect(errors.slice(-2)).toEqual([expect.stringContaining('my.yaml:153: timezone'), '…and 51 more.']);
  });

  it('does not repeat a key that was pasted into it', () => {
    const text = withModel(['rpd: 20']).replace(
      '    models',
      '    apiKeyEnv: AIzaSyD0000000000000000000000000000000\n    models',
    );
    expect(() => parse(text)).toThrow(/cannot be "\[redacted\]".*never the key itself/);
  });

  it('holds 5,000 targets and no more', () => {
    const listing = (count) =>
      `x: &m { models: { a: { rpd: 20 } } }\nprojects:\n${Array.from({ length: count }, (_, n) => `  p${n}: *m\n`).join('')}`.replace(
        'x:',
        'x-m:',
      );
    expect(parse(listing(5000)).targets).toHaveLength(5000);
    expect(() => parse(listing(5001))).toThrow('names 5,001 targets, and one monitor watches at most 5,000');
  });
});
