<?php
// What the REST API and the webhooks leave out of a product.

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

/** A price as it was entered, with the tax that a shopper at home sees. */
function price_at_home($product, $entered): float
{
    // No shopper may be present, and WooCommerce then has no place to tax by.
    $home = WC()->countries;
    $at_home = fn ($place) => get_option('woocommerce_default_customer_address') === ''
        ? $place
        : [$home->get_base_country(), $home->get_base_state(), $home->get_base_postcode(), $home->get_base_city()];
    add_filter('woocommerce_get_tax_location', $at_home);
    $price = wc_get_price_to_display($product, ['price' => $entered]);
    remove_filter('woocommerce_get_tax_location', $at_home);
    return $price;
}

/** Whether this shopper is shown the prices that the server has. */
function is_taxed_as_at_home(): bool
{
    $any = new \WC_Product();
    return !WC()->customer || abs(wc_get_price_to_display($any, ['price' => 100]) - price_at_home($any, 100)) < 0.005;
}

function shown_prices($product): array
{
    foreach (['price', 'regular_price', 'sale_price'] as $name) {
        $entered = $product->{"get_$name"}();
        $prices[$name] = $entered === '' ? '' : wc_format_decimal(price_at_home($product, $entered), wc_get_price_decimals());
    }
    return $prices;
}

function complete_product($response, $product)
{
    $response->data['shopplug_prices'] = shown_prices($product);
    // A variation that leaves an attribute as "Any" cannot be added until the shopper has chosen it.
    $response->data['shopplug_addable'] = !($product->is_type('variation') && in_array('', $product->get_variation_attributes(), true));
    // Only Polylang's paid editions say this themselves.
    if (function_exists('pll_get_post_language') && ($language = pll_get_post_language($product->get_id()))) {
        $response->data += ['lang' => $language, 'translations' => pll_get_post_translations($product->get_id())];
    }
    return $response;
}

add_filter('woocommerce_rest_prepare_product_object', __NAMESPACE__ . '\complete_product', 10, 2);
add_filter('woocommerce_rest_prepare_product_variation_object', __NAMESPACE__ . '\complete_product', 10, 2);
