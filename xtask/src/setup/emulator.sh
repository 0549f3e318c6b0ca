# Registers an emulator with the kernel, says so, and removes it when stdin closes. That happens however the parent ends.
#
# Arguments: the folder of binfmt_misc, the entry's name, and the line that registers it.

folder=$1 name=$2 line=$3

trap '' HUP INT PIPE TERM
[ -e "$folder/register" ] || mount -t binfmt_misc binfmt_misc "$folder" || exit
printf '%s' "$line" >"$folder/register" || exit
echo registered
exec >/dev/null 2>&1

read -r _
echo -1 >"$folder/$name"
