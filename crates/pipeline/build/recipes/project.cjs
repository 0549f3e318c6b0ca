// Builds the project's own packages, and puts into the layer what `npm pack` would take of each.
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const fromNpm = require('node:module').createRequire('/opt/node/lib/node_modules/npm/')
const Arborist = fromNpm('@npmcli/arborist')
const packlist = fromNpm('npm-packlist')
const { packages, own, links } = require('/inputs/server/package-lock.json')

const LAYER = '/out/opt/server'

function run (words, what, { name, place }) {
  if (spawnSync(words[0], words.slice(1), { cwd: `./${place}`, stdio: 'inherit' }).status !== 0) {
    console.error(`${what} of \`${name}\` fails in a build, which has no network`)
    process.exit(1)
  }
}

function runScript (script, member) {
  const options = ['--if-present', '--offline', '--no-update-notifier', '--logs-max=0']
  run(['npm', 'run', script, ...options], `the \`${script}\` script`, member)
}

// `npm run` adds the scripts before and after only to one that exists. Without one, an install compiles any addon.
function install (member) {
  const { scripts = {} } = require(path.resolve(member.place, 'package.json'))
  if (scripts.install) return runScript('install', member)
  runScript('preinstall', member)
  if (!scripts.preinstall && fs.existsSync(path.resolve(member.place, 'binding.gyp'))) {
    run(['node', fromNpm.resolve('node-gyp/bin/node-gyp.js'), 'rebuild'], 'the addon', member)
  }
  runScript('postinstall', member)
}

function copy (from, to) {
  fs.mkdirSync(path.dirname(to), { recursive: true })
  fs.copyFileSync(from, to)
}

// A package that lies inside another has a place of its own.
function filesOf (folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap(entry => {
    const file = path.join(folder, entry.name)
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : filesOf(file)
    return entry.isFile() ? [file] : []
  })
}

// A script can patch a dependency or generate code in it. The layer below has only what the registry gave.
function watchDependencies () {
  const shipped = Object.entries(packages).filter(([place, entry]) => entry.placeInImage && fs.existsSync(place))
  const stamp = file => fs.statSync(file, { bigint: true }).ctimeNs
  const before = new Map(shipped.flatMap(([place]) => filesOf(place)).map(file => [file, stamp(file)]))
  return function shipChanges () {
    for (const [place, { placeInImage }] of shipped) {
      for (const file of filesOf(place).filter(file => before.get(file) !== stamp(file))) {
        copy(file, path.join(LAYER, placeInImage, path.relative(place, file)))
      }
    }
  }
}

async function pack ({ name, version, place }) {
  const folder = path.resolve(place)
  // The source has only tracked files, and what git ignores is what the build has made.
  for (const file of filesOf(folder).filter(file => path.basename(file) === '.gitignore')) fs.rmSync(file)
  const files = await packlist(await new Arborist({ path: folder, workspacesEnabled: false }).loadActual())
  // A package's `files` never name what is compiled on installing. The settings mark the folder for tidying.
  files.push(...fs.globSync(['build/config.gypi', 'build/Release/*.node'], { cwd: folder }))
  const target = path.join(LAYER, 'node_modules', name)
  for (const file of files.filter(file => !file.split('/').includes('node_modules'))) {
    copy(path.join(folder, file), path.join(target, file))
  }
  // An inventory knows a package by its name and version, which a private one may lack.
  const manifest = { ...require(path.join(folder, 'package.json')), name, version }
  fs.writeFileSync(path.join(target, 'package.json'), JSON.stringify(manifest, null, 2) + '\n')
}

async function main () {
  for (const [place, target] of Object.entries(links)) {
    fs.mkdirSync(path.dirname(place), { recursive: true })
    fs.symlinkSync(path.resolve(target), place)
  }
  const shipChanges = watchDependencies()
  own.filter(member => member.runScripts).forEach(install)
  for (const member of own.filter(member => member.isBuilt)) runScript('build', member)
  shipChanges()
  for (const member of own.filter(member => member.isShipped)) await pack(member)
}

main()
