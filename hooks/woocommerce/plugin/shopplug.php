<?php
/**
 * Plugin Name: shopplug
 * Description: Recommendations on product and cart pages, and reminders of abandoned carts, from your own shopplug server.
 * Version: {version}
 * Requires at least: 6.1
 * Requires PHP: 7.4
 * Requires Plugins: woocommerce
 * License: MIT
 * Update URI: false
 */

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

const MAIN_FILE = __FILE__;

require_once __DIR__ . '/server.php';
require_once __DIR__ . '/outbox.php';
require_once __DIR__ . '/link.php';

add_action('plugins_loaded', function () {
    if (!function_exists('WC')) {
        return;
    }
    foreach (['screen', 'panels', 'products'] as $part) {
        require_once __DIR__ . "/$part.php";
    }
    if (is_connected()) {
        require_once __DIR__ . '/baskets.php';
        require_once __DIR__ . '/restore.php';
    }
});

add_action('before_woocommerce_init', function () {
    foreach (['custom_order_tables', 'cart_checkout_blocks'] as $feature) {
        \Automattic\WooCommerce\Utilities\FeaturesUtil::declare_compatibility($feature, MAIN_FILE);
    }
});

register_deactivation_hook(MAIN_FILE, __NAMESPACE__ . '\close_link');
register_uninstall_hook(MAIN_FILE, __NAMESPACE__ . '\uninstall');

function uninstall(): void
{
    drop_outbox();
    foreach (['connection', 'status', 'choices', 'webhooks'] as $name) {
        delete_option("shopplug_$name");
    }
    delete_metadata('user', 0, '_shopplug_basket', '', true);
}

/** What the server put into the zip: its version, the shoppers' phrases, and a line of script. */
function packed(string $name)
{
    static $packed;
    $packed ??= wp_json_file_decode(__DIR__ . '/packed.json', ['associative' => true]);
    return $packed[$name];
}

function phrase(string $key): string
{
    $phrases = packed('phrases');
    return ($phrases[strtok(get_locale(), '_')] ?? $phrases['en'])[$key];
}
