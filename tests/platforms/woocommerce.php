<?php
/**
 * Plugin Name: A stand-in for WooCommerce
 *
 * As much of WooCommerce 11 as shopplug's plugin calls, and a page with one product, the
 * cart and the classic checkout's two fields. WordPress around it is the real one.
 */

class WC_Session
{
    public $id, $data;
    function __construct()
    {
        $this->id = 'woo_' . (get_current_user_id() ?: $_COOKIE['woo'] ?? '');
        $this->data = get_option($this->id, []);
    }
    function get($name) { return $this->data[$name] ?? null; }
    function set($name, $value) { $this->data[$name] = $value; }
    function set_customer_session_cookie() {}
    // The customer.
    function get_billing_email() { return $this->get('email'); }
    function set_billing_email($email) { $this->set('email', $email); }
    // The cart.
    function get_cart() { return array_map(fn ($item) => $item + ['data' => new WC_Product()], $this->get('cart') ?? []); }
    function add_to_cart($product_id, $quantity, $variation_id, $variation)
    {
        if (in_array($product_id, get_option('woo_sold_out', []))) {
            return false;
        }
        return $this->data['cart'][] = compact('product_id', 'quantity', 'variation_id', 'variation');
    }
    // The countries.
    function __call($name, $arguments) { return $name === 'get_base_country' ? 'GB' : ''; }
}

class WC_Product
{
    public $meta = [];
    function get_id() { return 1; }
    function get_price() { return '55'; }
    function get_regular_price() { return '65'; }
    function get_sale_price() { return ''; }
    function is_type($type) { return isset($this->meta['attributes']); }
    function get_variation_attributes() { return $this->meta['attributes']; }
    // An order.
    function get_status() { return $this->meta['status']; }
    function get_order_number() { return $this->meta['number']; }
    function update_meta_data($key, $value) { $this->meta[] = compact('key', 'value'); }
}

class WC_Webhook
{
    public $id = 0, $props = ['status' => 'disabled', 'failure_count' => 0], $changes = [];
    function get_id() { return $this->id; }
    function get_changes() { return $this->changes; }
    function get_failure_count() { return $this->props['failure_count']; }
    function set_props($props) { $this->changes += array_diff_assoc($props, $this->props); }
    function save()
    {
        [$this->id, $this->props, $this->changes] = [$this->id ?: mt_rand(1, 2 ** 30), $this->changes + $this->props, []];
        update_option('woo_webhooks', [$this->id => $this] + get_option('woo_webhooks', []));
        return $this->id;
    }
    function delete() { update_option('woo_webhooks', array_diff_key(get_option('woo_webhooks'), [$this->id => 1])); }
    // Once only, and the seventh failure in a row switches it off.
    function deliver($id)
    {
        ['topic' => $topic, 'secret' => $secret, 'failure_count' => $failures] = $this->props;
        [$resource, $event] = explode('.', $topic);
        $payload = $event === 'deleted' ? ['id' => $id] : get_option("woo_body_$id");
        $body = wp_json_encode(apply_filters('woocommerce_webhook_payload', $payload, $resource, $id, $this->id));
        $args = ['method' => 'POST', 'body' => $body, 'redirection' => 0, 'headers' => [
            'X-WC-Webhook-Topic' => $topic,
            'X-WC-Webhook-Signature' => base64_encode(hash_hmac('sha256', $body, $secret, true)),
            'X-WC-Webhook-Delivery-ID' => md5($this->id . time()),
        ]];
        $reply = wp_safe_remote_request($this->props['delivery_url'], $args);
        $status = (int) wp_remote_retrieve_response_code($reply);
        $this->set_props($status >= 200 && $status < 303 ? ['failure_count' => 0] : ($failures > 5 ? ['status' => 'disabled'] : ['failure_count' => $failures + 1]));
        $this->save();
        do_action('woocommerce_webhook_delivery', $args, $reply, 0, $id, $this->id);
    }
}

class WC_AJAX
{
    static function get_endpoint($name) { return "/?wc-ajax=$name"; }
}

function WC()
{
    static $shop;
    return $shop ??= (object) array_fill_keys(['session', 'cart', 'customer', 'countries'], new WC_Session());
}
function wc_get_webhook($id) { return ($found = get_option('woo_webhooks', [])[$id] ?? null) ? clone $found : null; }
function wc_get_order($id)
{
    $order = new WC_Product();
    return ($order->meta = get_option("woo_body_$id")) ? $order : false;
}
function wc_api_hash($key) { return hash_hmac('sha256', $key, 'wc-api'); }
function wc_get_cart_url() { return home_url('/?cart'); }
function wc_add_notice($text) { WC()->session->set('notice', $text); }
function wc_get_price_decimals() { return 2; }
function wc_format_decimal($number, $places) { return number_format($number, $places, '.', ''); }
function get_woocommerce_currency() { return 'GBP'; }
function is_cart() { return isset($_GET['cart']); }
function is_checkout() { return isset($_GET['checkout']); }
function is_product() { return is_single(); }
function is_product_category() { return false; }
function woocommerce_register_additional_checkout_field($field) { $GLOBALS['woo_block_field'] = $field; }
// Prices are entered net, and have 20% added where the place is known to be at home.
function wc_get_price_to_display($product, $args)
{
    $place = apply_filters('woocommerce_get_tax_location', PHP_SAPI === 'cli' ? [] : [$_COOKIE['country'] ?? 'GB']);
    return ($args['price'] ?? $product->get_price()) * (($place[0] ?? '') === 'GB' ? 1.2 : 1);
}

/** Something has happened to a product or an order. */
function woo_announce($topic, $body)
{
    update_option("woo_body_$body[id]", $body);
    foreach (get_option('woo_webhooks', []) as $webhook) {
        $should = [$webhook->props['topic'], $webhook->props['status']] === [$topic, 'active'];
        apply_filters('woocommerce_webhook_should_deliver', $should, $webhook) && (clone $webhook)->deliver($body['id']);
    }
}

add_action('init', fn () => do_action('woocommerce_init'));
add_action('admin_menu', fn () => add_menu_page('WooCommerce', 'WooCommerce', 'read', 'woocommerce'));
add_action('wp_loaded', function () {
    if (isset($_COOKIE['woo']) && !is_admin()) {
        do_action('woocommerce_cart_loaded_from_session');
        add_action('shutdown', fn () => update_option(WC()->session->id, WC()->session->data), 20);
    }
});
add_action('template_redirect', function () {
    if (isset($_GET['wc-ajax'])) {
        do_action('wc_ajax_' . $_GET['wc-ajax']);
    } elseif (isset($_POST['cart'])) {
        WC()->session->set('cart', json_decode(wp_unslash($_POST['cart']), true));
    } elseif (isset($_POST['order'])) {
        do_action('woocommerce_checkout_create_order', $order = new WC_Product());
        wp_send_json($order->meta);
    } elseif (isset($_GET['session'])) {
        wp_send_json(WC()->session->data);
    }
    wp_head();
    echo '<body>';
    if (is_product()) {
        the_post();
        do_action('woocommerce_after_single_product_summary');
        echo '<section class="related products">Related products</section>';
    } elseif (is_cart()) {
        echo WC()->session->get('notice');
        do_action('woocommerce_after_cart');
    } elseif (is_checkout()) {
        echo '<input id="billing_email" value="' . esc_attr(WC()->customer->get_billing_email()) . '">';
        foreach (apply_filters('woocommerce_checkout_fields', ['billing' => []])['billing'] as $id => $field) {
            echo "<label><input type=checkbox id=$id " . ($field['default'] ? 'checked' : '') . ">$field[label]</label>";
        }
    }
    wp_footer();
    exit;
}, 20);
