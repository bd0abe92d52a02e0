import { createHash, randomUUID } from 'node:crypto';
import { serve } from '../../infra/local/serve.ts';

const json = (body, status = 200) =>
  Response.json(body, { status, headers: { 'content-type': 'application/x-amz-json-1.0' } });
const md5 = (text) => createHash('md5').update(text).digest('hex');

/** SQS, SSM and SNS on loopback, in front of an embedded DynamoDB. It notes who made each call, by access key. */
export async function startAws(dynamoEndpoint) {
  const aws = { calls: [], messages: [], parameters: new Map(), published: [], denied: new Set() };
  const stored = (Name) => ({ Name, ...aws.parameters.get(Name) });
  const services = {
    SendMessageBatch({ QueueUrl, Entries }) {
      const isValid =
        Entries.length <= 10 &&
        Entries.every(({ DelaySeconds: delay }) => Number.isInteger(delay) && delay >= 0 && delay <= 900);
      if (!isValid) return json({ __type: 'InvalidParameterValue' }, 400);
      for (const { MessageBody: body, DelaySeconds: delay } of Entries)
        aws.messages.push({ queue: QueueUrl, body, messageId: randomUUID(), visibleAt: Date.now() + delay * 1000 });
      return json({
        Successful: Entries.map(({ Id, MessageBody }) => ({ Id, MessageId: Id, MD5OfMessageBody: md5(MessageBody) })),
        Failed: [],
      });
    },
    GetParameters({ Names, WithDecryption }) {
      if (Names.length > 10) return json({ __type: 'ValidationException' }, 400);
      const found = Names.filter((name) => aws.parameters.has(name)).map(stored);
      const shown = found.map((parameter) =>
        WithDecryption || parameter.Type === 'String' ? parameter : { ...parameter, Value: 'ciphertext' },
      );
      return json({ Parameters: shown, InvalidParameters: Names.filter((name) => !aws.parameters.has(name)) });
    },
    GetParameter: ({ Name }) =>
      aws.parameters.has(Name) ? json({ Parameter: stored(Name) }) : json({ __type: 'ParameterNotFound' }, 400),
    GetParametersByPath({ Path, NextToken = '0' }) {
      const names = [...aws.parameters.keys()].filter((name) => name.slice(0, name.lastIndexOf('/')) === Path);
      const next = Number(NextToken) + 10;
      const Parameters = names.slice(Number(NextToken), next).map(stored);
      return json({ Parameters, ...(next < names.length && { NextToken: String(next) }) });
    },
    DeleteParameters: ({ Names }) => json({ DeletedParameters: Names.filter((name) => aws.parameters.delete(name)) }),
    PutParameter({ Name, Value, Type }) {
      if (Buffer.byteLength(Value) > 4096) return json({ __type: 'ValidationException' }, 400);
      aws.parameters.set(Name, { Value, Type, Version: (aws.parameters.get(Name)?.Version ?? 0) + 1 });
      return json({});
    },
  };
  const server = await serve(async (request) => {
    const body = await request.text();
    const [, caller, service] = /Credential=([^/]+)\/\d+\/[^/]+\/(\w+)/.exec(request.headers.get('authorization'));
    const input = service === 'sns' ? Object.fromEntries(new URLSearchParams(body)) : JSON.parse(body);
    const action = input.Action ?? request.headers.get('x-amz-target').split('.')[1];
    const call = { caller, service, action, input };
    aws.calls.push(call);
    if (service === 'sns') {
      aws.published.push(input);
      return new Response('<PublishResponse><PublishResult><MessageId>1</MessageId></PublishResult></PublishResponse>');
    }
    if (aws.denied.has(action)) return json({ __type: 'AccessDeniedException', message: 'Not allowed.' }, 400);
    if (service !== 'dynamodb') return services[action](input);
    const headers = Object.fromEntries(
      ['authorization', 'x-amz-date', 'x-amz-target', 'content-type'].map((name) => [name, request.headers.get(name)]),
    );
    const response = await fetch(dynamoEndpoint, { method: 'POST', headers, body });
    call.output = await response.json();
    return json(call.output, response.status);
  });
  return Object.assign(aws, server);
}

export function awsEnvironment(aws, caller) {
  return {
    AWS_ENDPOINT_URL: aws.url,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: caller,
    AWS_SECRET_ACCESS_KEY: 'dummy',
  };
}

export function urlEvent(method, address, headers = {}, body = '') {
  const [path, query = ''] = address.split('?');
  return {
    version: '2.0',
    routeKey: '$default',
    rawPath: path,
    rawQueryString: query,
    headers: { host: 'abc.lambda-url.us-east-1.on.aws', 'content-length': String(Buffer.byteLength(body)), ...headers },
    requestContext: { domainName: 'abc.lambda-url.us-east-1.on.aws', http: { method, path } },
    ...(body && { body: Buffer.from(body).toString('base64') }),
    isBase64Encoded: Boolean(body),
  };
}
