# Installs PHPactor, and has it list which of its stubs declares each of PHP's built-ins. That takes seconds, which
# every uncached session would otherwise spend.
set -euo pipefail

# The list names files inside the archive, so that must be in its final place.
install -D -m 644 /inputs/phpactor/phpactor.phar /opt/phpactor/phpactor.phar

# It makes the list at the first name that it does not know. The launcher's settings name the same folder.
cd "$(mktemp -d)"
echo '<?php new Unknown();' | HOME=$PWD sh /context/phpactor language-server:diagnostics \
    --config-extra '{"worse_reflection.cache_dir": "/opt/phpactor/built-ins"}' >/dev/null
grep -q DateTimeImmutable /opt/phpactor/built-ins/*.map
chmod -R u=rwX,go=rX /opt/phpactor
