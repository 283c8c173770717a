<?php
// As much of WordPress and WooCommerce as shopplug.php calls. The site's state comes as
// JSON on standard input and leaves on standard output. Any PHP warning is fatal.

set_error_handler(fn ($level, $message, $file, $line) => throw new ErrorException($message, 0, $level, $file, $line));
$site = json_decode(stream_get_contents(STDIN), true)
    + ['session' => [], 'cart' => [], 'email' => '', 'transients' => [], 'cron' => [], 'cookies' => [], 'query' => [], 'locale' => 'en_GB'];
$site['posts'] = 0;
[$_COOKIE, $_GET, $hooks] = [$site['cookies'], $site['query'], []];

define('ABSPATH', __DIR__);
define('DAY_IN_SECONDS', 86400);
define('SHOPPLUG_URL', $site['url']);
define('SHOPPLUG_SECRET', $site['secret']);

function add_filter($hook, $call, $priority = 10, $count = 1) { $GLOBALS['hooks'][$hook][$priority][] = [$call, $count]; }
function add_action(...$all) { add_filter(...$all); }
function apply_filters($hook, $value, ...$more) {
    foreach (array_merge(...$GLOBALS['hooks'][$hook] ?? []) as [$call, $count]) {
        $value = $call(...array_slice([$value, ...$more], 0, $count));
    }
    return $value;
}
// As in WordPress, a running action may add to itself at a later priority.
function do_action($hook, ...$all) {
    for ($at = -1; $later = array_filter(array_keys($GLOBALS['hooks'][$hook] ?? []), fn ($p) => $p > $at);) {
        foreach ($GLOBALS['hooks'][$hook][$at = min($later)] as [$call, $count]) {
            $call(...array_slice($all, 0, $count));
        }
    }
}
function did_action($hook) { return 1; }
function get_locale() { return $GLOBALS['site']['locale']; }
function get_current_user_id() { return $GLOBALS['site']['user'] ?? 0; }
function get_the_ID() { return 42; }
function esc_html($text) { return htmlspecialchars($text); }
function is_email($text) { return filter_var($text, FILTER_VALIDATE_EMAIL); }
function wp_json_encode($value) { return json_encode($value); }
function wp_enqueue_script($name, $url) { echo "<script src=\"$url\"></script>"; }
function wp_add_inline_script($name, $code) {}
function get_transient($name) { return $GLOBALS['site']['transients'][$name] ?? false; }
function set_transient($name, $value) { $GLOBALS['site']['transients'][$name] = $value; }
function wp_schedule_single_event($at, $hook, $arguments) { $GLOBALS['site']['cron'][] = [$hook, ...$arguments]; }
function nocache_headers() {}
function wp_safe_redirect($url) { echo "Location: $url"; }
function wp_remote_get($url, $options, $method = 'GET') {
    $headers = $options['headers'] ?? [];
    $http = [
        'method' => $method, 'content' => $options['body'] ?? '', 'timeout' => 30, 'ignore_errors' => true,
        'header' => array_map(fn ($name) => "$name: $headers[$name]", array_keys($headers)),
    ];
    try {
        $body = file_get_contents($url, false, stream_context_create(['http' => $http]));
        return ['status' => (int) explode(' ', $http_response_header[0])[1], 'body' => $body];
    } catch (ErrorException) {
        return ['status' => '', 'body' => ''];
    }
}
function wp_remote_post($url, $options) { $GLOBALS['site']['posts']++; return wp_remote_get($url, $options, 'POST'); }
function wp_remote_retrieve_response_code($reply) { return $reply['status']; }
function wp_remote_retrieve_body($reply) { return $reply['body']; }

function wc_get_cart_url() { return '/cart/'; }
function wc_get_price_to_display($product) { return 5.0; }
function get_woocommerce_currency() { return 'EUR'; }
function woocommerce_register_additional_checkout_field($field) { echo json_encode($field, JSON_UNESCAPED_UNICODE); }

// The session, the cart, the customer and an order, in one.
class Woo {
    function __get($part) { return $this; }
    function get($name) { return $GLOBALS['site']['session'][$name] ?? null; }
    function set($name, $value) { $GLOBALS['site']['session'][$name] = $value; }
    function get_billing_email() { return $GLOBALS['site']['email']; }
    function set_billing_email($email) { $GLOBALS['site']['email'] = $email; }
    function update_meta_data($key, $value) { $GLOBALS['site']['meta'][$key] = $value; }
    function get_cart() { return array_map(fn ($item) => $item + ['data' => null], $GLOBALS['site']['cart']); }
    function add_to_cart($product_id, $quantity, $variation_id, $variation) {
        $GLOBALS['site']['cart'][] = compact('product_id', 'quantity', 'variation_id', 'variation');
    }
}
function WC() { return new Woo(); }

ob_start();
register_shutdown_function(function () {
    do_action('shutdown');
    $printed = ob_get_clean();
    echo json_encode(['printed' => $printed, 'query' => []] + $GLOBALS['site']);
});
require $argv[1];
foreach ($site['actions'] as $action) {
    if ($action[0] === 'FILTER') {
        echo json_encode(apply_filters($action[1], $action[2]), JSON_UNESCAPED_UNICODE);
    } else {
        do_action(...array_map(fn ($one) => $one === 'ORDER' ? WC() : $one, $action));
    }
}
