<?php
// Which shopplug server this shop belongs to, and signed calls to it.

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

/** The `url` and `secret` in a connection code, or null if it is none. */
function read_code(string $code): ?array
{
    $text = preg_replace('/^shopplug-/', '', preg_replace('/\s/', '', $code));
    $found = json_decode((string) base64_decode(strtr($text, '-_', '+/'), true), true);
    [$url, $secret] = [$found['url'] ?? null, $found['secret'] ?? null];
    return is_string($url) && is_string($secret) && preg_match('~^https?://~', $url) ? compact('url', 'secret') : null;
}

function connection(): array
{
    return get_option('shopplug_connection') ?: [];
}

/** A digest, so that the search and replace that makes a staging copy leaves it as it was. */
function this_site(): string
{
    return md5(preg_replace('~^https?://(www\.)?~', '', get_option('home')));
}

/** A copy of the site must not report its trial orders as the shop's. */
function is_connected(): bool
{
    return (connection()['site'] ?? '') === this_site();
}

function url(string $path, ?array $connection = null): string
{
    return ($connection ?? connection())['url'] . "/$path";
}

/** The REST key and the webhooks' secret follow from the one secret, here as on the server. */
function derived(string $purpose): string
{
    return substr(hash_hmac('sha256', "woocommerce $purpose", connection()['secret']), 0, 40);
}

/** Gives the status, which is 0 without an answer, and the answer's text. */
function call(string $target, array $call, int $timeout, ?array $connection = null): array
{
    $connection ??= connection();
    [$body, $time, $nonce] = [wp_json_encode($call), (string) time(), bin2hex(random_bytes(16))];
    return outcome(wp_remote_post(url("api/$target", $connection), [
        'body' => $body,
        'timeout' => $timeout,
        'redirection' => 0,
        'headers' => [
            'Content-Type' => 'application/json',
            'X-Shopplug-Timestamp' => $time,
            'X-Shopplug-Nonce' => $nonce,
            'X-Shopplug-Signature' => hash_hmac('sha256', "$time.$nonce.$target.$body", $connection['secret']),
        ],
    ]));
}

function outcome($reply): array
{
    return is_wp_error($reply)
        ? [0, $reply->get_error_message()]
        : [(int) wp_remote_retrieve_response_code($reply), wp_remote_retrieve_body($reply)];
}

function explain(int $status, string $text): string
{
    $text = mb_substr(trim(wp_strip_all_tags($text)), 0, 300);
    if ($status === 401) {
        return "The server refused this shop's connection code. Paste the current one. It said: $text";
    }
    return $status ? "The server answered $status: $text" : "The server cannot be reached: $text";
}

/** What the last contacts showed: `heard_at` and `answer`, or `trouble` and `trouble_since`. */
function status(): array
{
    return get_option('shopplug_status') ?: [];
}

function note_trouble(string $trouble): void
{
    update_option('shopplug_status', ['trouble' => $trouble] + status() + ['trouble_since' => time()]);
    // For a minute, no shopper's request waits for a server that is down.
    set_transient('shopplug_down', 1, MINUTE_IN_SECONDS);
}
