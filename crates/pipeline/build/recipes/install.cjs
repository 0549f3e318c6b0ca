// Unpacks each locked package where the lock has it, with npm's own library. `npm ci` would resolve the tree again, and
// one version of npm can refuse what another has locked.
const { spawnSync } = require('node:child_process')
const pacote = require('/opt/node/lib/node_modules/npm/node_modules/pacote')
const packages = Object.entries(require('/inputs/server/package-lock.json').packages)

function rebuild (words, failure) {
  const options = ['--offline', '--no-update-notifier', '--loglevel=error', '--logs-max=0']
  if (spawnSync('npm', ['rebuild', ...options, ...words], { stdio: 'inherit' }).status !== 0) {
    console.error(failure)
    process.exit(1)
  }
}

async function install () {
  for (const [place, { resolved, integrity, inBundle }] of packages) {
    if (resolved?.startsWith('file:') && !inBundle) await pacote.extract(resolved, place, { integrity })
  }
  rebuild(['--ignore-scripts'], 'the programs of the packages cannot be linked')
  for (const [place, entry] of packages.filter(([, entry]) => entry.runScripts)) {
    const name = entry.name ?? place.split('node_modules/').pop()
    rebuild([`./${place}`], `the install script of \`${name}\` fails in a build, which has no network and no compiler`)
  }
}

install()
