// Loaded before npm, which prefers the versions that suit the Node and the npm that it runs on, and has no setting for
// others. The image has another Node, and no npm.
const npm = require('node:fs').realpathSync(process.argv[1])
const checks = require('node:module').createRequire(npm)('npm-install-checks')
const { checkEngine } = checks
checks.checkEngine = manifest => checkEngine(manifest, null, process.env.IMAGE_NODE)
