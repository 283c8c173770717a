<?php
/**
 * Plugin Name: shopplug
 * Description: Places shopplug's panels, asks for consent to reminders, reports baskets and restores them.
 * Requires PHP: 7.4
 *
 * It does nothing until wp-config.php defines SHOPPLUG_URL and SHOPPLUG_SECRET.
 */

namespace Shopplug;

if (!defined('ABSPATH') || !defined('SHOPPLUG_URL') || !defined('SHOPPLUG_SECRET')) {
    return;
}

const LABELS = [
    'en' => 'Email me a reminder if I leave something in my basket',
    'de' => 'Per E-Mail erinnern, wenn ich etwas im Warenkorb lasse',
    'fr' => 'M’envoyer un rappel par e-mail si je laisse un article dans mon panier',
    'es' => 'Enviarme un recordatorio por correo si dejo algo en la cesta',
    'it' => 'Inviami un promemoria via e-mail se lascio qualcosa nel carrello',
    'nl' => 'Stuur mij een herinnering per e-mail als ik iets in mijn winkelwagen laat',
];

function url(string $path): string
{
    return rtrim(SHOPPLUG_URL, '/') . '/shopplug/' . $path;
}

/** The widget sets this cookie only once the shopper has consented. */
function visitor(): ?string
{
    $id = $_COOKIE['shopplug_visitor'] ?? '';
    return is_string($id) && preg_match('/^sp_[0-9a-f]{32}$/D', $id) ? $id : null;
}

// Panels

add_action('wp_enqueue_scripts', function () {
    wp_enqueue_script('shopplug', url('widget.js'), [], null, ['strategy' => 'async']);
    // Keeps the theme's calls until the script arrives. Only an `after` script would cancel `async`.
    wp_add_inline_script('shopplug', 'shopplug=Array.isArray(window.shopplug)?shopplug:[];for(const v of["consent","view","add","remove","basket"])shopplug[v]||=(...a)=>shopplug.push([v,...a])', 'before');
    // Tells the server of an address as soon as it is typed into the classic checkout.
    wp_add_inline_script('wc-checkout', "jQuery(document).on('change', '#billing_email', () => jQuery(document.body).trigger('update_checkout'));");
});

// Lets a signed-in customer's browser ask for their own panels, and nobody else's.
add_action('wp_head', function () {
    if (get_current_user_id()) {
        $claim = get_current_user_id() . '.' . (time() + 86400);
        $signature = hash_hmac('sha256', $claim, hash_hmac('sha256', 'customers', SHOPPLUG_SECRET));
        echo "<meta name=\"shopplug-customer\" content=\"$claim.$signature\">\n";
    }
});

function panel(string $attribute): string
{
    return apply_filters('shopplug_panel', "<shopplug-panel $attribute style=\"clear: both\"></shopplug-panel>");
}

add_action('woocommerce_after_single_product_summary', function () {
    echo panel('product="' . (int) get_the_ID() . '"');
}, 14);
add_action('woocommerce_after_cart', function () {
    echo panel('basket');
});
add_filter('render_block_woocommerce/cart', fn ($html) => $html . panel('basket'));

// The REST API and webhooks give prices as they were entered, perhaps without the tax that shoppers see.
function shown_prices($response, $product)
{
    foreach (['price', 'regular_price', 'sale_price'] as $name) {
        $entered = $product->{"get_$name"}();
        $response->data['shopplug_prices'][$name] = $entered === '' ? '' : wc_format_decimal(
            wc_get_price_to_display($product, ['price' => $entered]),
            wc_get_price_decimals()
        );
    }
    return $response;
}

add_filter('woocommerce_rest_prepare_product_object', __NAMESPACE__ . '\shown_prices', 10, 2);
add_filter('woocommerce_rest_prepare_product_variation_object', __NAMESPACE__ . '\shown_prices', 10, 2);

// An add from a card names its panel. The name goes with the line to the order, so it needs no cookie.
add_filter('woocommerce_store_api_add_to_cart_data', function ($data, $request) {
    if (is_string($request['_shopplug']) && preg_match('/^[\w-]{1,40}$/D', $request['_shopplug'])) {
        $data['cart_item_data']['_shopplug'] = $request['_shopplug'];
    }
    return $data;
}, 10, 2);
add_action('woocommerce_checkout_create_order_line_item', function ($line, $key, $item) {
    if (isset($item['_shopplug'])) {
        $line->add_meta_data('_shopplug', $item['_shopplug']);
    }
}, 10, 3);

// Consent, in the classic checkout and in the checkout block

function label(): string
{
    return apply_filters('shopplug_consent_label', LABELS[substr(get_locale(), 0, 2)] ?? LABELS['en']);
}

/** A box that has never been ticked is no answer. */
function answer(bool $ticked): void
{
    if (WC()->session && ($ticked || WC()->session->get('shopplug_consent') === 'yes')) {
        WC()->session->set('shopplug_consent', $ticked ? 'yes' : 'no');
    }
}

add_filter('woocommerce_checkout_fields', function ($fields) {
    $fields['billing']['shopplug_consent'] = [
        'type' => 'checkbox',
        'label' => esc_html(label()),
        'class' => ['form-row-wide', 'update_totals_on_change'],
        'priority' => 115,
        'default' => (int) (WC()->session && WC()->session->get('shopplug_consent') === 'yes'),
    ];
    return $fields;
});

function read_classic_form(array $form): void
{
    $email = $form['billing_email'] ?? '';
    if (is_string($email) && is_email($email)) {
        WC()->customer->set_billing_email($email);
    }
    answer(!empty($form['shopplug_consent']));
}

add_action('woocommerce_checkout_update_order_review', function ($query) {
    parse_str((string) $query, $form);
    read_classic_form($form);
});
add_action('woocommerce_after_checkout_validation', __NAMESPACE__ . '\read_classic_form');

add_action('woocommerce_init', function () {
    if (function_exists('woocommerce_register_additional_checkout_field')) {
        woocommerce_register_additional_checkout_field(
            ['id' => 'shopplug/consent', 'label' => label(), 'location' => 'contact', 'type' => 'checkbox']
        );
    }
});
add_action('woocommerce_set_additional_field_value', function ($key, $value) {
    if ($key === 'shopplug/consent') {
        answer((bool) $value);
    }
}, 10, 2);

// Baskets. Orders go by webhook, and carry the two ids that tie them to the visit.

function basket_id(): string
{
    if (!WC()->session->get('shopplug_basket')) {
        WC()->session->set('shopplug_basket', bin2hex(random_bytes(16)));
    }
    return WC()->session->get('shopplug_basket');
}

function mark_order($order): void
{
    $order->update_meta_data('_shopplug_basket', basket_id());
    if (visitor()) {
        $order->update_meta_data('_shopplug_visitor', visitor());
    }
}

add_action('woocommerce_checkout_create_order', __NAMESPACE__ . '\mark_order');
add_action('woocommerce_store_api_checkout_update_order_from_request', __NAMESPACE__ . '\mark_order');

/** The calls that would bring shopplug up to date with this session, by hook. */
function changes(): array
{
    $session = WC()->session;
    $lines = array_map(fn ($item) => [
        'product' => (string) $item['product_id'],
        'variant' => $item['variation_id'] ? (string) $item['variation_id'] : null,
        'quantity' => (int) ceil($item['quantity']),
        'price' => sprintf('%.4F', wc_get_price_to_display($item['data'])),
        'options' => (object) ($item['variation'] ?? []),
    ], array_values(WC()->cart->get_cart()));
    if (!$lines && !$session->get('shopplug_basket')) {
        return [];
    }
    $ids = ['visitor' => visitor(), 'basket_id' => basket_id(), 'n' => 0];
    $calls = ['basket' => $ids + ['lines' => $lines, 'locale' => get_locale(), 'currency' => get_woocommerce_currency()]];
    $consent = $session->get('shopplug_consent');
    $email = WC()->customer->get_billing_email();
    if ($consent && $email) {
        $calls['checkout'] = $ids + ['email' => $email, 'consent' => $consent === 'yes'];
    }
    $now = array_map(fn ($call) => md5(serialize($call)), $calls);
    $changed = array_diff_assoc($now, $session->get('shopplug_sent') ?: []);
    // An emptied basket is over, most often because it was bought.
    $session->set('shopplug_sent', $lines ? $now : null);
    $session->set('shopplug_basket', $lines ? $ids['basket_id'] : null);
    return isset($changed['checkout']) ? $calls : array_intersect_key($calls, $changed);
}

// WooCommerce saves the session at priority 20. The calls go once the shopper has the page.
add_action('shutdown', function () {
    if (!did_action('woocommerce_cart_loaded_from_session') || !($calls = changes())) {
        return;
    }
    add_action('shutdown', function () use ($calls) {
        if (function_exists('fastcgi_finish_request')) {
            fastcgi_finish_request();
        }
        foreach ($calls as $hook => $call) {
            send($hook, $call, microtime(true));
        }
    }, PHP_INT_MAX);
}, 5);

function send(string $hook, array $call, float $made): void
{
    if (!get_transient('shopplug_down')) {
        // With its age, a late answer cannot replace a newer one.
        $age = $hook === 'checkout' ? ['age' => max(0, microtime(true) - $made)] : [];
        $body = wp_json_encode($call + $age);
        [$time, $nonce] = [(string) time(), bin2hex(random_bytes(16))];
        $status = (int) wp_remote_retrieve_response_code(wp_remote_post(url("api/hooks/$hook"), [
            'body' => $body,
            'timeout' => 2,
            'redirection' => 0,
            'headers' => [
                'Content-Type' => 'application/json',
                'X-Shopplug-Timestamp' => $time,
                'X-Shopplug-Nonce' => $nonce,
                'X-Shopplug-Signature' => hash_hmac('sha256', "$time.$nonce.hooks/$hook.$body", SHOPPLUG_SECRET),
            ],
        ]));
        if ($status >= 200 && $status < 300) {
            return;
        }
        error_log("shopplug: $hook got " . ($status ?: 'no answer') . '. Check SHOPPLUG_URL and SHOPPLUG_SECRET.');
        if ($status === 400 || $status === 413) {
            return;
        }
        set_transient('shopplug_down', 1, 60);
    }
    // Losing an answer or an emptied basket could send an unwanted email, so those are kept.
    if (empty($call['lines']) && time() - $made < 7 * DAY_IN_SECONDS) {
        wp_schedule_single_event(time() + 120, 'shopplug_retry', [$hook, $call, $made]);
    }
}

add_action('shopplug_retry', __NAMESPACE__ . '\send', 10, 3);

// A reminder's link leads to /?shopplug=restore&token=...

add_action('template_redirect', function () {
    $token = $_GET['token'] ?? '';
    if (($_GET['shopplug'] ?? '') !== 'restore' || !is_string($token) || !function_exists('WC')) {
        return;
    }
    $lines = [];
    if (preg_match('/^[\w-]{1,200}\.[\w.-]{1,200}$/D', ltrim($token, '.'))) {
        $reply = wp_remote_get(url("restore/$token/lines"), ['timeout' => 5, 'redirection' => 0]);
        $lines = json_decode(wp_remote_retrieve_body($reply), true)['lines'] ?? [];
    }
    foreach ($lines as $line) {
        [$product, $variation, $options] = [(int) $line['product_id'], (int) $line['variant'], $line['options']];
        // Following the link twice adds nothing twice.
        $missing = $line['quantity'];
        foreach (WC()->cart->get_cart() as $item) {
            if ([$item['product_id'], $item['variation_id'], $item['variation']] == [$product, $variation, $options]) {
                $missing -= $item['quantity'];
            }
        }
        if ($missing > 0 && apply_filters('woocommerce_add_to_cart_validation', true, $product, $missing, $variation, $options)) {
            WC()->cart->add_to_cart($product, $missing, $variation, $options);
        }
    }
    nocache_headers();
    wp_safe_redirect(wc_get_cart_url());
    exit;
});
