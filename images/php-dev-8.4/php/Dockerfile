FROM scratch
# In place of Debian's settings for production, which hide errors and skip assertions.
COPY php.ini /etc/php/8.4/cli/php.ini
