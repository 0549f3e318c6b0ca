<?php

// Serves TLS on loopback, and prints which clients got as far as sending it a request.

declare(strict_types=1);

$context = stream_context_create(['ssl' => ['local_cert' => 'ca.pem', 'local_pk' => 'key.pem']]);
$server = stream_socket_server('tls://127.0.0.1:8443', $code, $message, context: $context);
$url = 'https://localhost:8443';
$clients = [
    'streams' => "php -r 'readfile(\"$url\");'",
    'ext-curl' => "php -r 'curl_exec(curl_init(\"$url\"));'",
    'curl' => "curl $url",
    'git' => "git ls-remote $url/a.git",
    'composer' => "composer create-project --no-interaction --repository=$url a/b /tmp/b",
];
$trusting = [];
foreach ($clients as $name => $command) {
    $client = proc_open("HOME=/tmp exec $command >/dev/null 2>&1", [], $pipes);
    $connection = @stream_socket_accept($server, 60);
    if ($connection && str_starts_with((string) @fgets($connection), 'GET ')) {
        $trusting[] = $name;
    }
    proc_terminate($client, SIGKILL);
    proc_close($client);
    // A client that was refused may have tried again.
    while (($waiting = [$server]) && stream_select($waiting, $none, $none, 0)) {
        @stream_socket_accept($server, 0);
    }
}
echo implode(' ', $trusting), "\n";
