import { handle } from 'hono/aws-lambda';
import { createApp } from '../http/app.ts';
import { host } from './host.ts';

export const route = handle(createApp(host));
