<?php
// The widget's script, and panels: placed by themselves, by the block and by the shortcode.

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

const ATTRIBUTES = ['product', 'kind', 'count', 'title', 'layout', 'placement', 'category', 'brand', 'exclude'];
const RELATED = '.related.products, [data-collection="woocommerce/product-collection/related"], .wp-block-woocommerce-related-products';

add_action('wp_head', function () {
    if (!is_connected()) {
        return;
    }
    $cart = 'shopplugCartUrl=' . wp_json_encode(rest_url('wc/store/v1/cart')) . ';shopplugCartPage=' . wp_json_encode(wc_get_cart_url());
    $consent = choice('measure') === 'always' ? ['data-consent' => 'true'] : [];
    wp_print_inline_script_tag("$cart;" . packed('loader'), ['data-shopplug-src' => url('widget.js')] + $consent);
    // Done in CSS, so that "Related products" are back whenever the server has nothing to show.
    echo '<style>shopplug-panel{clear:both;outline:0}shopplug-panel[placement=product]:not([empty]),shopplug-panel[basket]:not([empty]){margin-block:2em}';
    echo choice('product') === 'replace' ? 'body:has(shopplug-panel.shopplug-related:defined:not([empty])) :is(' . RELATED . '){display:none}' : '';
    echo '</style>';
});

// Lets a signed-in customer's browser ask for their own panels, and nobody else's.
add_action('wp_head', function () {
    if (is_connected() && is_user_logged_in()) {
        $claim = get_current_user_id() . '.' . (time() + DAY_IN_SECONDS);
        $signature = hash_hmac('sha256', $claim, hash_hmac('sha256', 'customers', connection()['secret']));
        echo "<meta name=\"shopplug-customer\" content=\"$claim.$signature\">\n";
    }
}, 9);

/** An attribute that is null is left out. */
function panel(array $attributes): string
{
    if (!is_connected()) {
        return '';
    }
    // XXX is the code for no currency, so cards show no price sooner than one with another tax.
    $currency = is_taxed_as_at_home() ? get_woocommerce_currency() : 'XXX';
    $html = '<shopplug-panel';
    foreach (array_filter($attributes + compact('currency'), fn ($one) => $one !== null) as $name => $value) {
        $html .= " $name=\"" . esc_attr($value) . '"';
    }
    return apply_filters('shopplug_panel', "$html></shopplug-panel>");
}

/** A panel for whatever page it stands on. */
function panel_here(array $given): string
{
    $attributes = array_intersect_key($given, array_flip(ATTRIBUTES));
    if (isset($given['basket']) || (!isset($given['product']) && (is_cart() || is_checkout()))) {
        return panel(['basket' => ''] + $attributes);
    }
    if (isset($given['product']) || is_product()) {
        return panel($attributes + ['product' => get_queried_object_id()]);
    }
    $category = is_product_category() ? wp_specialchars_decode(single_term_title('', false), ENT_QUOTES) : null;
    return panel($attributes + ['category' => $category, 'placement' => $category ? 'category' : 'page']);
}

add_shortcode('shopplug', function ($given) {
    $given = $given ?: [];
    // WordPress gives a bare word, as in [shopplug basket], as a value.
    return panel_here($given + (in_array('basket', array_filter($given, 'is_int', ARRAY_FILTER_USE_KEY), true) ? ['basket' => ''] : []));
});

add_action('init', function () {
    $needs = ['wp-blocks', 'wp-block-editor', 'wp-components', 'wp-element'];
    wp_register_script('shopplug-block', plugins_url('block.js', MAIN_FILE), $needs, packed('version'));
    register_block_type(__DIR__, ['render_callback' => function ($given) {
        $panel = panel_here(array_filter($given));
        return $panel ? '<div ' . get_block_wrapper_attributes() . ">$panel</div>" : '';
    }]);
});

/** Block themes give 645 px to anything that is not `alignwide`. */
function wide(): string
{
    return wp_is_block_theme() ? 'alignwide' : '';
}

add_action('woocommerce_after_single_product_summary', function () {
    if (choice('product') !== 'off' && !post_password_required()) {
        echo panel(['product' => get_the_ID(), 'placement' => 'product', 'class' => trim('shopplug-related ' . wide())]);
    }
}, 19);

function cart_panel(): string
{
    return choice('cart') === 'off' ? '' : panel(['basket' => '', 'class' => wide() ?: null]);
}

add_action('woocommerce_after_cart', fn () => print(cart_panel()));
add_filter('render_block_woocommerce/cart', fn ($html) => $html . cart_panel());
