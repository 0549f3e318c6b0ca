<?php

// A visitor with cookies, who reads pages and fills in their forms through the kernel.

declare(strict_types=1);

use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpKernel\Kernel;

final class Browser
{
    /** What a rename adds to a name, also as Symfony derives ids and labels from it. */
    private const string SUFFIX = '/[_ ]?zq\d+/i';

    /** @var list<string> each request with its response */
    public array $log = [];
    /** @var array<string, true> */
    public array $matchedRoutes = [];
    private array $cookies = [];

    public function __construct(private readonly Kernel $kernel)
    {
    }

    /** Follows redirects, and gives the last body. */
    public function request(string $url, string $method = 'GET', array $fields = []): string
    {
        $request = Request::create($url, $method, $fields, array_filter($this->cookies));
        $response = $this->kernel->handle($request);
        $this->kernel->terminate($request, $response);
        $this->matchedRoutes[$request->attributes->get('_route', '')] = true;
        foreach ($response->headers->getCookies() as $cookie) {
            $this->cookies[$cookie->getName()] = $cookie->getValue();
        }

        $body = (string) $response->getContent();
        $shown = preg_replace('/(\[_token\]"[^>]* value=")[^"]*/', '$1', $body);
        $this->log[] = "$method $url {$response->getStatusCode()} {$response->headers->get('X-Shop')}\n$shown";

        return $response->isRedirection() ? $this->request($response->headers->get('Location')) : $body;
    }

    /**
     * Sends the page's form with its hidden fields and these values.
     *
     * @param array<string, string|list<string>> $values by the end of a control's name before any rename, as `address.city`
     */
    public function submit(string $url, array $values): void
    {
        $page = Dom\HTMLDocument::createFromString($this->request($url), LIBXML_NOERROR);
        $pairs = [];
        foreach ($page->querySelectorAll('form [name]') as $control) {
            $name = $control->getAttribute('name');
            $path = preg_split('/[][]+/', preg_replace(self::SUFFIX, '', $name), flags: PREG_SPLIT_NO_EMPTY);
            $key = implode('.', array_slice($path, 1) ?: $path);
            $given = 'hidden' === $control->getAttribute('type') ? $control->getAttribute('value') : $values[$key] ?? [];
            unset($values[$key]);
            foreach ((array) $given as $value) {
                $pairs[] = urlencode($name).'='.urlencode($value);
            }
        }
        if ([] !== $values) {
            throw new RuntimeException("the form at $url has no ".implode(', ', array_keys($values)));
        }
        parse_str(implode('&', $pairs), $fields);
        $this->request($url, 'POST', $fields);
    }
}
