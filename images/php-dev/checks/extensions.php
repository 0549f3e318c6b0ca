<?php

// One real use of each extension, with its exact result.
// The inventory gate decides which must be loaded, since an adopted parent has others.

declare(strict_types=1);

chdir('/tmp');

/** The message of what $action throws or warns of. Clients with no server to talk to are judged by it. */
function failure(Closure $action): string
{
    set_error_handler(fn (int $level, string $message) => throw new ErrorException($message));
    try {
        $action();

        return 'no failure';
    } catch (Throwable $error) {
        return $error->getMessage();
    } finally {
        restore_error_handler();
    }
}

/** Runs $child in a copy of this process, and gives its id. */
function forked(Closure $child): int
{
    return pcntl_fork() ?: exit($child());
}

function file_with(string $name, string $content): string
{
    file_put_contents($name, $content);

    return realpath($name);
}

/** The socket of a server that lets one client in, and answers its query with one row: that query. */
function mysql_echo(string $name): string
{
    $listener = stream_socket_server("unix:///tmp/$name");
    forked(function () use ($listener) {
        $client = stream_socket_accept($listener);
        // A packet starts with its length in three bytes, and its number in the exchange.
        $send = fn (int $number, string $body) => fwrite($client, pack('V', $number << 24 | strlen($body)).$body);
        $receive = fn () => fread($client, unpack('V', fread($client, 4))[1] & 0xFFFFFF);
        $text = fn (string $value) => chr(strlen($value)).$value;
        [$capabilities, $utf8, $string, $end] = [0x8200, 45, 0xFD, "\xfe\0\0\0\0"];

        $send(0, pack('CZ*VZ*vCx15Z*', 10, '8.0.0', 1, 'saltsalt', $capabilities, $utf8, 'saltsaltsalt'));
        $receive();
        $send(2, str_repeat("\0", 7));
        $query = substr($receive(), 1);
        $column = implode(array_map($text, ['def', '', '', '', 'query', ''])).pack('CvVCx5', 12, $utf8, 255, $string);
        foreach (["\1", $column, $end, $text($query), $end] as $index => $body) {
            $send($index + 1, $body);
        }
        stream_get_contents($client);

        return 0;
    });

    return "/tmp/$name";
}

// Only libpq knows this rule.
const BAD_POSTGRES = 'host=/tmp sslmode=never';
const POSTGRES_ANSWER = 'invalid sslmode value: "never"';

$uses = [
    'bcmath' => [fn () => bcadd('0.1', '0.2', 20), '0.30000000000000000000'],
    'bz2' => [fn () => bzdecompress(bzcompress('text')), 'text'],
    'calendar' => [fn () => easter_days(2024), 10],
    'core' => [fn () => strlen('é'), 2],
    'ctype' => [fn () => [ctype_digit('12'), ctype_digit('1a')], [true, false]],
    'curl' => [function () {
        $transfer = curl_init('file://'.file_with('page', 'text'));
        curl_setopt($transfer, CURLOPT_RETURNTRANSFER, true);

        return curl_exec($transfer);
    }, 'text'],
    'date' => [fn () => new DateTime('2024-07-01 12:00 UTC')->setTimezone(new DateTimeZone('Europe/Paris'))->format('G'), '14'],
    'dom' => [fn () => Dom\XMLDocument::createFromString('<a><b>text</b></a>')->documentElement->textContent, 'text'],
    'exif' => [fn () => exif_read_data(file_with('a.tif', "II*\0\10\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0\0\0\0\0"))['Orientation'], 6],
    'ffi' => [fn () => FFI::cdef('int abs(int);', 'libc.so.6')->abs(-7), 7],
    'fileinfo' => [fn () => new finfo(FILEINFO_MIME_TYPE)->buffer(gzencode('text')), 'application/gzip'],
    'filter' => [fn () => filter_var('0x1f', FILTER_VALIDATE_INT, FILTER_FLAG_ALLOW_HEX), 31],
    'ftp' => [function () {
        $server = stream_socket_server('tcp://127.0.0.1:0');
        $child = forked(function () use ($server) {
            fwrite($client = stream_socket_accept($server), "220 ready\r\n");
            fwrite($client, '215 '.fgets($client));

            return 0;
        });
        $answer = ftp_systype(ftp_connect('127.0.0.1', parse_url(stream_socket_get_name($server, false), PHP_URL_PORT)));
        pcntl_waitpid($child, $status);

        return $answer;
    }, 'SYST'],
    'gd' => [function () {
        imagesetpixel($image = imagecreatetruecolor(2, 1), 1, 0, 0x123456);
        imagepng($image, 'a.png');
        imagejpeg($image, 'a.jpg');
        imagewebp($image, 'a.webp', IMG_WEBP_LOSSLESS);

        return [
            imagecolorat(imagecreatefrompng('a.png'), 1, 0),
            imagecolorat(imagecreatefromwebp('a.webp'), 1, 0),
            imagesx(imagecreatefromjpeg('a.jpg')),
        ];
    }, [0x123456, 0x123456, 2]],
    'gettext' => [function () {
        // Nothing is translated in the image's only locale, so it gets another name.
        mkdir('/tmp/locales');
        symlink('/usr/lib/locale/C.utf8', '/tmp/locales/de');
        putenv('LOCPATH=/tmp/locales');
        mkdir($folder = '/tmp/'.setlocale(LC_MESSAGES, 'de').'/LC_MESSAGES', recursive: true);
        // A catalogue of one message: its header, the length and offset of each text, and the texts.
        file_with("$folder/a.mo", pack('V*', 0x950412DE, 0, 1, 28, 36, 0, 0, 3, 44, 2, 48)."yes\0ja\0");
        bindtextdomain('a', '/tmp');

        return dgettext('a', 'yes');
    }, 'ja'],
    'gmp' => [fn () => gmp_strval(gmp_pow(2, 70)), '1180591620717411303424'],
    'hash' => [fn () => hash('crc32b', '123456789'), 'cbf43926'],
    'iconv' => [fn () => iconv('UTF-8', 'ISO-8859-15', '€'), "\xa4"],
    'igbinary' => [fn () => igbinary_unserialize(igbinary_serialize(['a' => 1.5])), ['a' => 1.5]],
    'intl' => [fn () => NumberFormatter::create('de_DE', NumberFormatter::DECIMAL)->format(1234.5), '1.234,5'],
    'json' => [fn () => json_decode('{"a": [1]}', true), ['a' => [1]]],
    'lexbor' => [fn () => Dom\HTMLDocument::createFromString('<!DOCTYPE html><p>a<p>b')->querySelector('p + p')->textContent, 'b'],
    'libxml' => [function () {
        libxml_use_internal_errors(true);
        simplexml_load_string("<a>\n</b>");

        return libxml_get_errors()[0]->line;
    }, 2],
    'mbstring' => [fn () => mb_strtoupper('été'), 'ÉTÉ'],
    'mysqli' => [fn () => new mysqli(socket: mysql_echo('mysqli'))->query('select 1')->fetch_assoc(), ['query' => 'select 1']],
    'mysqlnd' => [function () {
        ($connection = new mysqli(socket: mysql_echo('mysqlnd')))->query('select 1');

        return $connection->get_connection_stats()['rows_fetched_from_server_normal'];
    }, '1'],
    'openssl' => [function () {
        $key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
        openssl_sign('text', $signature, $key, 'sha256');
        $firstRoot = file_get_contents(openssl_get_cert_locations()['default_cert_file']);

        return [
            openssl_verify('text', $signature, openssl_pkey_get_details($key)['key'], 'sha256'),
            openssl_x509_parse($firstRoot)['extensions']['basicConstraints'],
        ];
    }, [1, 'CA:TRUE']],
    'pcntl' => [function () {
        pcntl_waitpid(forked(fn () => 7), $status);

        return pcntl_wexitstatus($status);
    }, 7],
    'pcov' => [function () {
        $covered = file_with('covered.php', "<?php\nif (\$argc > 1) {\n    echo 'never';\n}\n");
        $code = escapeshellarg("pcov\\start(); require '$covered'; echo json_encode(pcov\\collect()['$covered']);");
        $lines = json_decode(shell_exec("php -d pcov.enabled=1 -d pcov.directory=/tmp -r $code"), true);

        return [ini_get('pcov.enabled'), $lines[2], $lines[3]];
    }, ['0', 1, -1]],
    'pcre' => [fn () => preg_replace('/\p{Lu}/u', '_', 'aÉb'), 'a_b'],
    'pdo' => [fn () => PDO::connect('sqlite::memory:')->quote("it's"), "'it''s'"],
    'pdo_mysql' => [function () {
        $statement = new PDO('mysql:unix_socket='.mysql_echo('pdo'))->prepare('select ?');
        $statement->execute(["it's"]);

        return $statement->fetchColumn();
    }, "select 'it\\'s'"],
    'pdo_pgsql' => [fn () => str_contains(failure(fn () => new PDO('pgsql:'.BAD_POSTGRES)), POSTGRES_ANSWER), true],
    'pdo_sqlite' => [fn () => new PDO('sqlite::memory:')->query('select 6 * 7')->fetchColumn(), 42],
    'pgsql' => [fn () => str_contains(failure(fn () => pg_connect(BAD_POSTGRES)), POSTGRES_ANSWER), true],
    'phar' => [function () {
        new PharData('a.tar')->addFromString('b', 'text');

        return file_get_contents('phar://a.tar/b');
    }, 'text'],
    'posix' => [fn () => posix_getpwnam('dev')['uid'], 1000],
    'random' => [fn () => unpack('V', new Random\Engine\Mt19937(5489)->generate())[1], 3499211612],
    'readline' => [fn () => readline_add_history('text') ? readline_list_history() : null, ['text']],
    'redis' => [function () {
        // The other end is no Redis: it shows what was sent, and answers with what it read.
        $listener = stream_socket_server('unix:///tmp/redis');
        forked(function () use ($listener) {
            $request = fread($connection = stream_socket_accept($listener), 100);

            return (int) !fwrite($connection, sprintf("$%d\r\n%s\r\n", strlen($request), $request));
        });

        return new Redis(['host' => '/tmp/redis', 'port' => -1])->get('key');
    }, "*2\r\n$3\r\nGET\r\n$3\r\nkey\r\n"],
    'reflection' => [fn () => new ReflectionFunction('file_with')->getNumberOfParameters(), 2],
    'session' => [function () {
        session_start(['use_cookies' => false, 'cache_limiter' => '']);
        $_SESSION['a'] = 1;
        session_write_close();

        return file_get_contents('sess_'.session_id());
    }, 'a|i:1;'],
    'shmop' => [function () {
        shmop_write($memory = shmop_open(1, 'n', 0o600, 4), 'text', 0);
        shmop_delete($memory);

        return shmop_read($memory, 1, 3);
    }, 'ext'],
    'simplexml' => [fn () => (string) simplexml_load_string('<a b="text"/>')['b'], 'text'],
    'soap' => [function () {
        $server = new SoapServer(null, ['uri' => 'urn:a']);
        $server->addFunction('strrev');
        ob_start();
        @$server->handle('<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body><strrev><a>text</a></strrev></Body></Envelope>');

        return trim(strip_tags(ob_get_clean()));
    }, 'txet'],
    'sockets' => [function () {
        socket_create_pair(AF_UNIX, SOCK_STREAM, 0, $pair);
        socket_write($pair[0], 'text');

        return socket_read($pair[1], 4);
    }, 'text'],
    'sodium' => [function () {
        $keys = sodium_crypto_box_keypair();

        return sodium_crypto_box_seal_open(sodium_crypto_box_seal('text', sodium_crypto_box_publickey($keys)), $keys);
    }, 'text'],
    'spl' => [fn () => iterator_to_array(new LimitIterator(new ArrayIterator([1, 2, 3]), 2)), [2 => 3]],
    'sqlite3' => [fn () => new SQLite3(':memory:')->querySingle('select 6 * 7'), 42],
    'standard' => [fn () => password_verify('text', password_hash('text', PASSWORD_BCRYPT, ['cost' => 4])), true],
    'sysvmsg' => [function () {
        msg_send($queue = msg_get_queue(2), 1, 'text');
        msg_receive($queue, 1, $type, 100, $message);
        msg_remove_queue($queue);

        return $message;
    }, 'text'],
    'sysvsem' => [fn () => [sem_acquire($lock = sem_get(3)), sem_acquire($lock, true), sem_remove($lock)], [true, false, true]],
    'sysvshm' => [fn () => [shm_put_var($memory = shm_attach(4), 1, 'text'), shm_get_var($memory, 1), shm_remove($memory)], [true, 'text', true]],
    'tokenizer' => [fn () => PhpToken::tokenize('<?php fn')[1]->getTokenName(), 'T_FN'],
    'uri' => [fn () => new Uri\Rfc3986\Uri('a://b/c/d')->resolve('../e')->toString(), 'a://b/e'],
    'xdebug' => [function () {
        // As an IDE would: wait for its call, and have it evaluate an expression.
        $ide = stream_socket_server('unix:///tmp/ide');
        $script = file_with('debugged.php', '<?php $answer = 6;'."\nxdebug_break();\nexit;");
        $process = popen("XDEBUG_MODE=debug XDEBUG_TRIGGER=1 php -d xdebug.client_host=unix:///tmp/ide $script", 'r');
        fwrite($debugger = stream_socket_accept($ide), "run -i 1\0eval -i 2 -- ".base64_encode('$answer * 7')."\0detach -i 3\0");
        preg_match('/type="int"><!\[CDATA\[(\d+)/', stream_get_contents($debugger), $value);
        pclose($process);

        return [xdebug_info('mode'), $value[1]];
    }, [[], '42']],
    'xml' => [fn () => xml_parse_into_struct(xml_parser_create(), '<a>text</a>', $nodes) ? $nodes[0]['value'] : null, 'text'],
    'xmlreader' => [fn () => ($reader = XMLReader::fromString('<a>text</a>'))->read() ? $reader->readString() : null, 'text'],
    'xmlwriter' => [fn () => ($writer = XMLWriter::toMemory())->writeElement('a', '<') ? $writer->outputMemory() : null, '<a>&lt;</a>'],
    'xsl' => [function () {
        $sheet = '<stylesheet xmlns="http://www.w3.org/1999/XSL/Transform" version="1.0"><output method="text"/>'
            .'<template match="/"><value-of select="count(//b)"/></template></stylesheet>';
        ($processor = new XSLTProcessor())->importStylesheet(simplexml_load_string($sheet));

        return $processor->transformToXml(simplexml_load_string('<a><b/><b/></a>'));
    }, '2'],
    'zend opcache' => [fn () => opcache_compile_file($file = file_with('a.php', '<?php ')) && opcache_is_script_cached($file), true],
    'zip' => [function () {
        ($archive = new ZipArchive())->open('a.zip', ZipArchive::CREATE);
        $archive->addFromString('b', 'text');
        $archive->close();

        return file_get_contents('zip://a.zip#b');
    }, 'text'],
    'zlib' => [fn () => gzdecode(gzencode('text')), 'text'],
];

$faults = [];
foreach (array_filter($uses, extension_loaded(...), ARRAY_FILTER_USE_KEY) as $name => [$use, $expected]) {
    try {
        $found = $use();
    } catch (Throwable $error) {
        $found = $error->getMessage();
    }
    if ($found !== $expected) {
        $faults[] = sprintf('%s: expected %s, found %s', $name, var_export($expected, true), var_export($found, true));
    }
}
echo implode("\n", $faults ?: ['every extension works']), "\n";
