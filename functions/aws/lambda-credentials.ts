// The bundles have this in place of the SDK's chain of credential providers. Lambda always uses the environment, and
// the rest of the chain would only slow a cold start.
export { fromEnv as defaultProvider } from '@aws-sdk/credential-provider-env';
