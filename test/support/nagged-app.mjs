import { App, Stack, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { QuotaCanary } from 'quota-canary/cdk';

const app = new App({ outdir: 'nagged' });
new QuotaCanary(new Stack(app, 'Mine'), 'Canary');
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
app.synth();
console.log('synthesised');
