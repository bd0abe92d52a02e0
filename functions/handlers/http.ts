import type { APIGatewayProxyResult, LambdaEvent } from 'hono/aws-lambda';
import { slackRoute } from '../http/slack.ts';
import { host } from './host.ts';

/** Slack allows 3 s, cold start included, so its requests skip the router and the web classes that it would load. */
export async function handler(event: Extract<LambdaEvent, { rawPath: string }>): Promise<APIGatewayProxyResult> {
  if (!/^\/+slack$/.test(event.rawPath) || event.requestContext.http.method !== 'POST')
    return (await import('./routes.ts')).route(event);
  const body = Buffer.from(event.body ?? '', event.isBase64Encoded ? 'base64' : 'utf8');
  const { status, json } = await slackRoute(host, { headers: event.headers, body });
  return {
    statusCode: status,
    headers: json ? { 'content-type': 'application/json' } : {},
    body: json ? JSON.stringify(json) : '',
    isBase64Encoded: false,
  };
}
