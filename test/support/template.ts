// Reads a synthesised template as CloudFormation and IAM would.

const PSEUDO = { 'AWS::Partition': 'aws', 'AWS::Region': 'us-east-1', 'AWS::AccountId': '123456789012' };

export function resourcesOf(template, type) {
  return Object.entries(template.Resources).flatMap(([id, resource]) =>
    resource.Type === type ? [{ id, ...resource, ...resource.Properties }] : [],
  );
}

/** A resource's name is its logical ID, and its ARN is `arn:ID`. */
export function resolved(value, template, queueHost) {
  const again = (inner) => resolved(inner, template, queueHost);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(again);
  if (value['Fn::Join']) return again(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
  if (value['Fn::Select']) return again(value['Fn::Select'][1])[value['Fn::Select'][0]];
  if (value['Fn::Split']) return again(value['Fn::Split'][1]).split(value['Fn::Split'][0]);
  if (value['Fn::GetAtt']?.[1] === 'FunctionUrl') return 'https://abc.lambda-url.us-east-1.on.aws/';
  if (value['Fn::GetAtt']) return `arn:${value['Fn::GetAtt'][0]}`;
  if (!value.Ref) return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, again(inner)]));
  const prefix =
    { 'AWS::SQS::Queue': `${queueHost}/`, 'AWS::SNS::Topic': 'arn:' }[template.Resources[value.Ref]?.Type] ?? '';
  return PSEUDO[value.Ref] ?? prefix + value.Ref;
}

function permissionsFor({ service, action, input }) {
  if (service === 'sqs') return [{ action: 'sqs:SendMessage', resource: `arn:${input.QueueUrl.split('/').at(-1)}` }];
  if (service === 'sns') return [{ action: `sns:${action}`, resource: input.TopicArn }];
  if (service === 'ssm')
    return (input.Names ?? [input.Name]).map((name) => ({
      action: `ssm:${action}`,
      resource: `arn:aws:ssm:us-east-1:123456789012:parameter${name}`,
    }));
  const resource = `arn:${input.TableName}${input.IndexName ? `/index/${input.IndexName}` : ''}`;
  return [
    {
      action: `dynamodb:${action}`,
      resource,
      key: (input.Key?.pk ?? input.Item?.pk ?? input.ExpressionAttributeValues[':pk'])?.S,
    },
  ];
}

function matches(patterns, text) {
  return [patterns]
    .flat()
    .some((pattern) => (pattern.endsWith('*') ? text.startsWith(pattern.slice(0, -1)) : pattern === text));
}

export function isAllowed(template, lambda, call) {
  const role = lambda.Role['Fn::GetAtt'][0];
  const policies = resourcesOf(template, 'AWS::IAM::Policy').filter(({ Roles }) =>
    Roles.some(({ Ref }) => Ref === role),
  );
  const statements = resolved(
    policies.flatMap(({ PolicyDocument }) => PolicyDocument.Statement),
    template,
  );
  return permissionsFor(call).every(({ action, resource, key }) =>
    statements.some(({ Action, Resource, Condition }) => {
      const keys = Condition?.['ForAllValues:StringLike']['dynamodb:LeadingKeys'];
      return matches(Action, action) && matches(Resource, resource) && (!keys || matches(keys, key));
    }),
  );
}
