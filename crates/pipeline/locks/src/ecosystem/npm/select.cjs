// Judges the package-lock.json of the current folder for an image, with npm's own libraries, and answers in JSON.
// The argument is npm's program. `pages.json` has the registry's page of each pin.
const fs = require('node:fs')
const fromNpm = require('node:module').createRequire(fs.realpathSync(process.argv[2]))
const Arborist = fromNpm('@npmcli/arborist')
const { checkEngine, checkPlatform } = fromNpm('npm-install-checks')
const pickManifest = fromNpm('npm-pick-manifest')

function passes (check) {
  try {
    check()
    return true
  } catch {
    return false
  }
}

const suitsNode = manifest => passes(() => checkEngine(manifest, null, process.env.IMAGE_NODE))
const suitsSystem = manifest => passes(() => checkPlatform(manifest, false, { os: 'linux', cpu: process.env.IMAGE_CPU, libc: 'glibc' }))

// An optional package is of no use if it does not suit the image, or needs one that is of no use.
function useless (tree) {
  const nodes = [...tree.inventory.values()]
  const found = new Set(nodes.filter(node => node.optional && !(suitsNode(node.package) && suitsSystem(node.package))))
  for (const node of found) {
    for (const edge of node.edgesIn) {
      if (!edge.optional && edge.from.optional) found.add(edge.from)
    }
  }
  return found
}

function leftOut (tree) {
  const unwanted = useless(tree)
  const installed = new Set([tree])
  for (const node of installed) {
    for (const edge of node.edgesOut.values()) {
      if (edge.to && !edge.dev && edge.type !== 'peerOptional' && !unwanted.has(edge.to)) installed.add(edge.to)
    }
  }
  return [...tree.inventory.values()].filter(node => !installed.has(node)).map(node => node.location)
}

// npm passes over a version that is deprecated or wants another Node, and says nothing.
function newest (tree) {
  return Object.entries(JSON.parse(fs.readFileSync('pages.json'))).map(([name, text]) => {
    const page = JSON.parse(text, (key, value) => key === 'deprecated' ? undefined : value)
    const pin = tree.edgesOut.get(name)
    const manifest = pickManifest(page, pin.spec, { nodeVersion: null })
    return { name, version: manifest.version, chosen: pin.to.version, needs: suitsNode(manifest) ? null : manifest.engines.node }
  })
}

function missing (tree) {
  const edges = [...tree.inventory.values()].flatMap(node => [...node.edgesOut.values()])
  return edges.filter(edge => edge.type === 'optional' && !edge.to).map(edge => edge.name)
}

new Arborist().loadVirtual().then(tree => {
  console.log(JSON.stringify({ leftOut: leftOut(tree), missing: missing(tree), newest: newest(tree) }))
})
