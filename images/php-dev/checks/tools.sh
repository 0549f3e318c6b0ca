#!/bin/sh
export HOME=/tmp
git init --quiet --initial-branch=main /tmp/repository
cd /tmp/repository || exit
echo '{"answer": 42}' >notes.json
git add notes.json
git -c user.name=check -c user.email=check@example.invalid commit --quiet --message=first
git log --format=%s
curl --silent --show-error "file://$PWD/notes.json" | jq .answer
rg --count --with-filename answer notes.json
