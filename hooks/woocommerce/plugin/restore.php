<?php
// A reminder's link leads to /?shopplug=restore&token=...

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

add_action('template_redirect', function () {
    if (($_GET['shopplug'] ?? '') !== 'restore') {
        return;
    }
    // A browser that is new to the shop has no session to keep a notice in.
    WC()->session->set_customer_session_cookie(true);
    $outcome = restore($_GET['token'] ?? '');
    wc_add_notice(esc_html(phrase("page.$outcome")), $outcome === 'restored' ? 'success' : 'notice');
    nocache_headers();
    wp_safe_redirect(wc_get_cart_url());
    exit;
}, 5);

/** Gives the key of the phrase that says what happened. */
function restore($token): string
{
    if (!is_string($token) || !preg_match('/^\.?[\w-]{1,200}\.[\w.-]{1,200}$/D', $token)) {
        return 'invalid';
    }
    [$status, $text] = outcome(wp_remote_get(url("restore/$token/lines"), ['timeout' => 5, 'redirection' => 0]));
    $basket = json_decode($text, true);
    if ($status !== 200 || !isset($basket['lines'])) {
        return in_array($basket['error'] ?? '', ['invalid', 'expired', 'ordered', 'nothing'], true) ? $basket['error'] : 'trouble';
    }
    $back = count(array_filter(array_map(__NAMESPACE__ . '\put_back', $basket['lines'])));
    if (!$back) {
        return 'nothing';
    }
    if (!empty($basket['basket_id'])) {
        become_basket($basket['basket_id']);
        WC()->session->set('shopplug_addressed', $basket['basket_id']);
    }
    if (is_email($basket['email'] ?? '') && !WC()->customer->get_billing_email()) {
        WC()->customer->set_billing_email($basket['email']);
    }
    return $back < count($basket['lines']) ? 'partly_restored' : 'restored';
}

/** Whether the cart now holds the line. Following a link twice adds nothing twice. */
function put_back(array $line): bool
{
    [$product, $variation, $missing] = [(int) $line['product_id'], (int) $line['variant'], $line['quantity']];
    $options = $line['options'] ?: [];
    foreach (WC()->cart->get_cart() as $item) {
        if ([$item['product_id'], $item['variation_id'], $item['variation']] == [$product, $variation, $options]) {
            $missing -= $item['quantity'];
        }
    }
    return $missing <= 0 || (
        apply_filters('woocommerce_add_to_cart_validation', true, $product, $missing, $variation, $options)
        && WC()->cart->add_to_cart($product, $missing, $variation, $options)
    );
}
