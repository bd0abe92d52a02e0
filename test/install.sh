#!/usr/bin/env bash
# Installs the package outside the checkout, from a tarball and from a git URL, and uses it as the docs say.
# It also carries out the Dockerfile's steps.
# It needs the npm registry, so it is no part of "npm test". The git URL gives the last commit.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

pinned() { node -p "'$1@' + require('$root/package.json').devDependencies['$1']"; }

use() {
  echo "== Installing from $1 with npm $(npm --version)"
  cd "$(mktemp -d -p "$scratch")"
  echo '{ "private": true }' > package.json
  echo 'allow-git=root' >> .npmrc
  npm install --prefer-offline --loglevel=error "$1"
  npx quota-canary demo | grep '3 faults, 3 alerts'
  npm install --prefer-offline --loglevel=error "$(pinned aws-cdk-lib)" "$(pinned constructs)"
  cp node_modules/quota-canary/quota-canary.example.yaml quota-canary.yaml
  cat > app.cjs <<'APP'
const { App, Stack } = require('aws-cdk-lib');
const { QuotaCanary } = require('quota-canary/cdk');
const { createCanaryFetch } = require('quota-canary/client');

const app = new App({ outdir: 'out' });
new QuotaCanary(new Stack(app, 'Mine'), 'Canary');
app.synth();
createCanaryFetch({ url: 'https://monitor.example', project: 'checkout', token: 'unused' });
APP
  node app.cjs
  grep -c 'nodejs24.x' out/Mine.template.json
  test -f node_modules/quota-canary/dist/types/infra/aws/quota-canary.d.ts
}

cd "$root"
npm pack --loglevel=error --pack-destination "$scratch" > /dev/null
use "$scratch"/quota-canary-*.tgz
use "git+file://$root"

echo "== The Dockerfile's steps"
cd "$root"
chmod 755 "$scratch"
npx tsx test/dockerfile.ts "$(mktemp -d -p "$scratch")"
