// Puts each package of a staged lock in its place. Debian's npm would bring several hundred packages for that.
const { execFileSync } = require('node:child_process')
const fs = require('node:fs')

for (const [place, { resolved, bin = {} }] of Object.entries(require(process.argv[2]).packages)) {
  if (resolved) {
    fs.mkdirSync(place, { recursive: true })
    execFileSync('tar', ['-xzf', resolved.replace('file:', ''), '-C', place, '--strip-components=1', '--no-same-owner'])
    Object.values(bin).forEach(program => fs.chmodSync(`${place}/${program}`, 0o755))
  }
}
