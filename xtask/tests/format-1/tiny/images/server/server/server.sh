#!/bin/sh
set -eu
field() { echo "$request" | sed -n "s/.*\"$1\":\"\{0,1\}\([^\",}]*\).*/\1/p"; }
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$(field id)" "$1"; }

while read -r request; do
    case $(field method) in
    initialize) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"tiny","version":"1"}}' ;;
    tools/call) answer "{\"content\":[{\"type\":\"text\",\"text\":\"hello, $(field whom)\"}]}" ;;
    esac
done
