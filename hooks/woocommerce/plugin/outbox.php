<?php
// Calls wait in a table until the server has taken them. Only the latest word on a subject is kept.

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

function outbox(): string
{
    return $GLOBALS['wpdb']->prefix . 'shopplug_outbox';
}

function make_outbox(): void
{
    global $wpdb;
    $wpdb->query('CREATE TABLE IF NOT EXISTS ' . outbox() . ' (
        subject char(32) NOT NULL PRIMARY KEY,
        made bigint NOT NULL,
        target varchar(40) NOT NULL,
        body longtext NOT NULL,
        KEY (made)
    ) ' . $wpdb->get_charset_collate());
}

function drop_outbox(): void
{
    $GLOBALS['wpdb']->query('DROP TABLE IF EXISTS ' . outbox());
}

function count_waiting(): int
{
    return (int) $GLOBALS['wpdb']->get_var('SELECT COUNT(*) FROM ' . outbox());
}

/** `made` is in microseconds. */
function keep(string $target, string $subject, array $call): array
{
    $row = ['subject' => md5("$target $subject"), 'made' => sprintf('%.0F', microtime(true) * 1e6), 'target' => $target, 'body' => wp_json_encode($call)];
    $GLOBALS['wpdb']->replace(outbox(), $row);
    return $row;
}

/** Keeps a hook's call, and sends it once the shopper has the page. */
function report(string $hook, string $subject, array $call): void
{
    $row = keep("hooks/$hook", $subject, $call);
    add_action('shutdown', function () use ($row) {
        foreach (array_filter(['fastcgi_finish_request', 'litespeed_finish_request'], 'function_exists') as $finish) {
            $finish();
        }
        get_transient('shopplug_down') || send($row, 2);
    }, PHP_INT_MAX);
}

/** False if the server is not taking calls. */
function send(array $row, int $timeout): bool
{
    $call = json_decode($row['body']);
    if ($row['target'] === 'webhook') {
        // One that fails again is kept again.
        redeliver($call->topic, $call->id);
    } else {
        // With its age, a late call cannot replace a newer one.
        $age = max(0, microtime(true) - $row['made'] / 1e6);
        if (is_worth_repeating(...call($row['target'], (array) $call + ['age' => $age], $timeout))) {
            return false;
        }
    }
    $GLOBALS['wpdb']->delete(outbox(), ['subject' => $row['subject'], 'made' => $row['made']]);
    return !get_transient('shopplug_down');
}

function is_worth_repeating(int $status, string $text): bool
{
    if ($status === 200) {
        return false;
    }
    // The server will never take this one, and it must not hold up the rest.
    if ($status === 400 || $status === 413) {
        error_log('shopplug: ' . explain($status, $text));
        return false;
    }
    note_trouble(explain($status, $text));
    return true;
}

/** Oldest first, for as long as one run of WP-Cron can safely take. */
function send_waiting(): void
{
    global $wpdb;
    $until = time() + 20;
    foreach ($wpdb->get_results('SELECT * FROM ' . outbox() . ' ORDER BY made LIMIT 2000', ARRAY_A) as $row) {
        if (!send($row, 10) || time() > $until) {
            return;
        }
    }
}

/** Calls hold addresses, so they do not wait for ever. Orders and products also come by sync. */
function forget_stale(): void
{
    global $wpdb;
    $wpdb->query($wpdb->prepare('DELETE FROM ' . outbox() . ' WHERE made / 1000000 < %d', time() - 30 * DAY_IN_SECONDS));
}
