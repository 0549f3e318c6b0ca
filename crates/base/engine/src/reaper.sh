# Creates a container, prints its id, and removes it when stdin closes. That happens however the parent ends, KILL
# included. Since one process does both, there is no moment at which the container exists and nothing would remove it.
#
# Arguments: the grace in seconds, the engine's client, its global options as one, and the arguments of `create`.

grace=$1 program=$2 global_options=$3
shift 3
engine() { "$program" $global_options "$@" </dev/null; }

# PIPE, because the parent may be gone before it has read the id.
trap '' HUP INT PIPE TERM
id=$(engine create "$@") || exit
echo "$id"
exec >/dev/null 2>&1

read -r _

# Docker's `rm --force` sends KILL at once, whatever the container's stop timeout.
if [ "$grace" -gt 0 ]; then
    engine stop "$id"
fi
# An engine can refuse while the container is starting, or is removing itself.
attempts=100
until engine rm --force --volumes "$id"; do
    attempts=$((attempts - 1))
    if [ "$attempts" -eq 0 ] || ! engine container inspect "$id"; then
        exit
    fi
    sleep 0.05
done
