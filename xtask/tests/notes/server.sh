#!/bin/sh
# Keeps numbered notes in /data.
set -eu
field() { echo "$request" | sed -n "s/.*\"$1\":\"\{0,1\}\([^\",}]*\).*/\1/p"; }
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$(field id)" "$1"; }
say() { answer "{\"content\":[{\"type\":\"text\",\"text\":\"$1\"}],\"isError\":${2:-false}}"; }
tool() { echo "{\"name\":\"$1\",\"description\":\"$2\",\"inputSchema\":{\"type\":\"object\"}}"; }

while read -r request; do
    case $(field method)/$(field name)$(field cursor) in
    initialize/*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"notes","version":"1"}}' ;;
    tools/list/) answer "{\"tools\":[$(tool read 'Reads a note')],\"nextCursor\":\"more\"}" ;;
    tools/list/more) answer "{\"tools\":[$(tool add 'Adds a note')]}" ;;
    tools/call/add)
        number=$(($(find /data -type f | wc -l) + 1))
        if echo "$(field words) by $AUTHOR" >"/data/$number"; then
            answer "{\"content\":[],\"structuredContent\":{\"note\":{\"number\":$number}}}"
        else
            say "cannot write" true
        fi
        ;;
    tools/call/read) say "$(cat "/data/$(field number)")" ;;
    tools/call/*) say "hello, $(field whom)" ;;
    esac
done
