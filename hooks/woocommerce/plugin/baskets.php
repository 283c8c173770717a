<?php
// WooCommerce has no webhook for carts and no field for consent, so this reports both.

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

/** The widget sets this cookie only once the shopper has consented. */
function visitor(): ?string
{
    $id = $_COOKIE['shopplug_visitor'] ?? '';
    return is_string($id) && preg_match('/^sp_[0-9a-f]{32}$/D', $id) ? $id : null;
}

/** Signing out ends the session but not the cart, so a customer's basket id is kept with the customer. */
function saved_basket_id(): ?string
{
    return get_user_meta(get_current_user_id(), '_shopplug_basket', true) ?: null;
}

/** A sign-in merges two carts. The customer's goes on with its address, unless the guest's has one. */
function known_basket_id(): ?string
{
    $own = WC()->session->get('shopplug_basket');
    $has_address = $own && $own === WC()->session->get('shopplug_addressed');
    return $has_address ? $own : saved_basket_id() ?? $own;
}

function basket_id(): string
{
    $id = known_basket_id() ?? bin2hex(random_bytes(16));
    become_basket($id);
    return $id;
}

/** A basket that this cart was until now has been merged into it, and must not be reminded. */
function become_basket(?string $id): void
{
    foreach (array_diff(array_filter([WC()->session->get('shopplug_basket'), saved_basket_id()]), [$id]) as $former) {
        report('basket', $former, ['basket_id' => $former, 'lines' => [], 'n' => 0]);
    }
    WC()->session->set('shopplug_basket', $id);
    if (is_user_logged_in()) {
        update_user_meta(get_current_user_id(), '_shopplug_basket', $id ?? '');
    }
}

function report_basket(): void
{
    $lines = array_map(fn ($item) => [
        'product' => (string) $item['product_id'],
        'variant' => $item['variation_id'] ? (string) $item['variation_id'] : null,
        'quantity' => (int) ceil($item['quantity']),
        'price' => wc_format_decimal(wc_get_price_to_display($item['data'], ['display_context' => 'cart']), wc_get_price_decimals()),
        'options' => (object) ($item['variation'] ?? []),
    ], array_values(WC()->cart->get_cart()));
    if (!$lines) {
        // An emptied basket is over, most often because it was bought.
        known_basket_id() && become_basket(null);
        return;
    }
    $call = ['visitor' => visitor(), 'basket_id' => basket_id(), 'lines' => $lines, 'locale' => get_locale(), 'currency' => get_woocommerce_currency(), 'n' => 0];
    if (WC()->session->get('shopplug_sent') !== ($digest = md5(serialize($call)))) {
        WC()->session->set('shopplug_sent', $digest);
        report('basket', $call['basket_id'], $call);
    }
}

// WooCommerce saves the session at priority 20. Signing in and out leaves the cart in between two states.
add_action('shutdown', function () {
    if (did_action('woocommerce_cart_loaded_from_session') && !did_action('wp_login') && !did_action('wp_logout')) {
        report_basket();
    }
}, 5);

// An order goes by webhook, with the ids that tie it to the visit.

function mark_order($order): void
{
    $order->update_meta_data('_shopplug_basket', basket_id());
    if (visitor()) {
        $order->update_meta_data('_shopplug_visitor', visitor());
    }
}

add_action('woocommerce_checkout_create_order', __NAMESPACE__ . '\mark_order');
add_action('woocommerce_store_api_checkout_update_order_from_request', __NAMESPACE__ . '\mark_order');

// An add from a card names its panel. The name goes with the line to the order, so it needs no cookie.
add_filter('woocommerce_store_api_add_to_cart_data', function ($data, $request) {
    if (is_string($placement = $request['_shopplug']) && preg_match('/^[\w-]{1,40}$/D', $placement)) {
        // As the item's own data, it would put the same product on a second line.
        add_action('woocommerce_add_to_cart', fn ($key) => WC()->cart->cart_contents[$key]['_shopplug'] = $placement, 0);
    }
    return $data;
}, 10, 2);
add_action('woocommerce_checkout_create_order_line_item', function ($line, $key, $item) {
    if (isset($item['_shopplug'])) {
        $line->add_meta_data('_shopplug', $item['_shopplug']);
    }
}, 10, 3);
add_filter('woocommerce_hidden_order_itemmeta', fn ($hidden) => [...$hidden, '_shopplug']);

// Consent. Both checkouts get a box, and checkout.js tells of the box and the address.

function label(): string
{
    return apply_filters('shopplug_consent_label', phrase('checkout.consent'));
}

function asks_consent(): bool
{
    return choice('reminders') === 'on';
}

add_filter('woocommerce_checkout_fields', function ($fields) {
    if (asks_consent()) {
        $fields['billing']['shopplug_consent'] = [
            'type' => 'checkbox',
            'label' => esc_html(label()),
            'class' => ['form-row-wide'],
            'priority' => 115,
            'default' => (int) (WC()->session && WC()->session->get('shopplug_ticked')),
        ];
    }
    return $fields;
});

add_action('woocommerce_init', function () {
    if (asks_consent() && function_exists('woocommerce_register_additional_checkout_field')) {
        woocommerce_register_additional_checkout_field([
            'id' => 'shopplug/consent',
            'label' => label(),
            'optionalLabel' => label(),
            'location' => 'contact',
            'type' => 'checkbox',
            'show_in_order_confirmation' => false,
        ]);
    }
});

// WooCommerce ties a guest's nonce to the session only if the action begins with its name.
const ANSWER = 'woocommerce-shopplug-answer';

add_action('wp_enqueue_scripts', function () {
    if (asks_consent() && is_checkout()) {
        wp_enqueue_script('shopplug-checkout', plugins_url('checkout.js', MAIN_FILE), [], packed('version'), true);
        wp_localize_script('shopplug-checkout', 'shopplugCheckout', ['url' => \WC_AJAX::get_endpoint('shopplug_answer'), 'nonce' => wp_create_nonce(ANSWER)]);
    }
});

add_action('wc_ajax_shopplug_answer', function () {
    check_ajax_referer(ANSWER, 'nonce');
    $consent = ['yes' => true, 'no' => false][sanitize_key($_POST['answer'] ?? '')] ?? null;
    $typed = $_POST['email'] ?? '';
    $email = is_string($typed) && strlen($typed) < 255 && is_email(wp_unslash($typed)) ? wp_unslash($typed) : '';
    WC()->session->set('shopplug_ticked', $consent ?: null);
    report_basket();
    WC()->session->set('shopplug_addressed', $email && $consent !== null ? known_basket_id() : null);
    if (known_basket_id() || ($email && $consent === false)) {
        // An address leaves the shop only with an answer. Without one, the basket loses the address that it had.
        $said = $consent === null || (!$email && $consent) ? ['email' => ''] : ['email' => $email ?: null, 'consent' => $consent];
        // A refusal for one address is not replaced by consent for another.
        report('checkout', known_basket_id() . wp_json_encode($said['email']), $said + ['visitor' => visitor(), 'basket_id' => known_basket_id(), 'n' => 0]);
    }
    wp_send_json_success();
});
