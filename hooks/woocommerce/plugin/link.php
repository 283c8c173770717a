<?php
// Products and orders travel by WooCommerce's own REST API and webhooks. This sets both up and keeps them working.

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

const TOPICS = ['product.created', 'product.updated', 'product.deleted', 'product.restored', 'order.created', 'order.updated', 'order.deleted', 'order.restored'];

/** Gives what is wrong, if anything. A code that does not work replaces nothing. */
function connect(string $code): string
{
    if (!$connection = read_code($code)) {
        return 'That is not a connection code. Copy all of it, from "shopplug-" on.';
    }
    [$status, $text] = call('woocommerce', about_shop(), 10, $connection);
    if ($status !== 200) {
        return explain($status, $text);
    }
    update_option('shopplug_connection', $connection + ['site' => this_site()]);
    check_link();
    return '';
}

function disconnect(): void
{
    close_link();
    drop_outbox();
    delete_option('shopplug_connection');
    delete_option('shopplug_status');
}

function about_shop(): array
{
    return [
        'shop_url' => home_url(),
        'shop_name' => wp_specialchars_decode(get_bloginfo('name'), ENT_QUOTES),
        'locale' => get_locale(),
        'currency' => get_option('woocommerce_currency'),
        'timezone' => wp_timezone_string(),
        'version' => packed('version'),
    ];
}

/** Mends the key and the webhooks, tells the server how things stand, and sends what has waited. */
function check_link(): void
{
    if (!is_connected() || !function_exists('WC')) {
        return;
    }
    make_outbox();
    forget_stale();
    $reader = reader();
    mend_key($reader);
    mend_webhooks($reader);
    [$status, $text] = call('woocommerce', about_shop() + ['waiting' => count_waiting()], 10);
    if ($status !== 200 || !is_array($answer = json_decode($text, true))) {
        note_trouble(explain($status, $text));
        return;
    }
    $before = array_intersect_key(status(), ['trouble_since' => 1]);
    update_option('shopplug_status', ['heard_at' => time(), 'answer' => $answer]);
    delete_transient('shopplug_down');
    send_waiting();
    if (isset(status()['trouble'])) {
        update_option('shopplug_status', $before + status());
    }
}

add_filter('cron_schedules', fn ($all) => $all + ['shopplug' => ['interval' => 5 * MINUTE_IN_SECONDS, 'display' => 'Every five minutes']]);
add_action('shopplug_check_link', __NAMESPACE__ . '\check_link');
add_action('init', function () {
    if (is_connected() && !wp_next_scheduled('shopplug_check_link')) {
        wp_schedule_event(time(), 'shopplug', 'shopplug_check_link');
    }
});

/** WooCommerce reads as a user. This is looked up each time, since staff come and go. */
function reader(): int
{
    return (int) current(get_users(['role' => 'administrator', 'orderby' => 'ID', 'number' => 1, 'fields' => 'ID'])) ?: get_current_user_id();
}

function keys(): string
{
    return $GLOBALS['wpdb']->prefix . 'woocommerce_api_keys';
}

const OUR_KEY = ['description' => 'shopplug (kept by its plugin)'];

function mend_key(int $reader): void
{
    global $wpdb;
    $key = [
        'user_id' => (string) $reader,
        'permissions' => 'read',
        'consumer_key' => wc_api_hash('ck_' . derived('key')),
        'consumer_secret' => 'cs_' . derived('secret'),
        'truncated_key' => substr(derived('key'), -7),
    ];
    $sql = 'SELECT ' . implode(', ', array_keys($key)) . ' FROM ' . keys() . ' WHERE description = %s';
    if ($wpdb->get_row($wpdb->prepare($sql, OUR_KEY['description']), ARRAY_A) !== $key) {
        $wpdb->delete(keys(), OUR_KEY);
        $wpdb->insert(keys(), OUR_KEY + $key);
    }
}

/** The ids of this plugin's webhooks, by topic. */
function webhook_ids(): array
{
    return get_option('shopplug_webhooks') ?: [];
}

function mend_webhooks(int $reader): void
{
    $ids = webhook_ids();
    foreach (TOPICS as $topic) {
        $webhook = (isset($ids[$topic]) ? wc_get_webhook($ids[$topic]) : null) ?: new \WC_Webhook();
        $webhook->set_props([
            'name' => "shopplug: $topic",
            'topic' => $topic,
            'status' => 'active',
            'user_id' => $reader,
            'delivery_url' => url('webhooks/woocommerce'),
            'secret' => derived('webhooks'),
            'api_version' => 'wp_api_v3',
            'pending_delivery' => false,
        ]);
        $ids[$topic] = $webhook->get_changes() ? $webhook->save() : $webhook->get_id();
    }
    update_option('shopplug_webhooks', $ids);
}

function close_link(): void
{
    wp_clear_scheduled_hook('shopplug_check_link');
    if (function_exists('WC')) {
        foreach (array_filter(array_map('wc_get_webhook', webhook_ids())) as $webhook) {
            $webhook->delete(true);
        }
        delete_option('shopplug_webhooks');
        $GLOBALS['wpdb']->delete(keys(), OUR_KEY);
    }
}

add_filter('woocommerce_webhook_should_deliver', function ($should, $webhook) {
    return $should && (is_connected() || !in_array($webhook->get_id(), webhook_ids()));
}, 10, 2);

// A deletion names only the post. An order that has since come out of the bin is left unnamed.
add_filter('woocommerce_webhook_payload', function ($payload, $resource, $id, $webhook_id) {
    $order = $webhook_id === (webhook_ids()['order.deleted'] ?? null) ? wc_get_order($id) : null;
    return $order && $order->get_status() === 'trash' ? $payload + ['shopplug_binned' => $order->get_order_number()] : $payload;
}, 10, 4);

// WordPress refuses private addresses and unusual ports, but an administrator gave this one.
add_filter('http_request_args', function ($args, $url) {
    $ours = is_connected() && $url === url('webhooks/woocommerce');
    return $ours ? ['reject_unsafe_urls' => false, 'timeout' => 10] + $args : $args;
}, 10, 2);

// WooCommerce never repeats a delivery, takes a redirect for success, and gives up on a webhook that keeps failing.
add_action('woocommerce_webhook_delivery', function ($args, $reply, $duration, $id, $webhook_id) {
    if (!($topic = array_search($webhook_id, webhook_ids()))) {
        return;
    }
    if (is_worth_repeating(...outcome($reply))) {
        keep('webhook', "$topic $id", compact('topic', 'id'));
    }
    if (($webhook = wc_get_webhook($webhook_id)) && $webhook->get_failure_count()) {
        $webhook->set_props(['status' => 'active', 'failure_count' => 0]);
        $webhook->save();
    }
}, 10, 5);

/** The body is made afresh, so it says how things stand now. */
function redeliver(string $topic, $id): void
{
    // What has since come out of the bin is no longer deleted.
    if ($topic !== 'product.deleted' || in_array(get_post_status($id), [false, 'trash'], true)) {
        wc_get_webhook(webhook_ids()[$topic])->deliver($id);
    }
}
