<?php
// WooCommerce > shopplug: the connection, its status and the merchant's choices.

namespace Shopplug\Plugin;

defined('ABSPATH') || exit;

/** Each choice's label and its values. The first value is the default. */
const CHOICES = [
    'product' => ['Product pages', [
        'replace' => 'Show recommendations in place of "Related products"',
        'beside' => 'Show both',
        'off' => 'Only where I put the block or the shortcode',
    ]],
    'cart' => ['Cart page', [
        'on' => 'Suggest what goes with the cart',
        'off' => 'Only where I put the block or the shortcode',
    ]],
    'reminders' => ['Checkout', [
        'on' => 'Ask whether the shopper wants a reminder',
        'off' => 'Do not ask, and send none',
    ]],
    'measure' => ['Following a visit', [
        'consent' => 'Set a cookie once my consent banner allows statistics',
        'always' => 'Always set it: my shoppers need not be asked',
    ]],
];

function choice(string $name): string
{
    return (get_option('shopplug_choices') ?: [])[$name] ?? array_key_first(CHOICES[$name][1]);
}

function screen_url(): string
{
    return admin_url('admin.php?page=shopplug');
}

add_action('admin_menu', function () {
    add_submenu_page('woocommerce', 'shopplug', 'shopplug', 'manage_options', 'shopplug', __NAMESPACE__ . '\draw_screen');
}, 60);
add_filter('plugin_action_links_' . plugin_basename(MAIN_FILE), fn ($links) => ['settings' => '<a href="' . esc_url(screen_url()) . '">Settings</a>'] + $links);

/** What the owner should hear of on any page. An outage of a few minutes mends itself. */
function alarm(): string
{
    $status = status();
    if (!is_connected()) {
        return connection() ? "This site's address has changed, so shopplug is paused. If this is the live shop, paste the connection code again." : 'Paste the connection code to begin.';
    }
    if (isset($status['trouble'])) {
        return time() - $status['trouble_since'] > 15 * MINUTE_IN_SECONDS ? $status['trouble'] : '';
    }
    return $status['answer']['trouble'] ?? '';
}

add_action('admin_notices', function () {
    if (current_user_can('manage_options') && ($_GET['page'] ?? '') !== 'shopplug' && ($alarm = alarm())) {
        printf('<div class="notice notice-warning"><p><strong>shopplug:</strong> %s <a href="%s">Settings</a></p></div>', esc_html($alarm), esc_url(screen_url()));
    }
});

/** Gives what went wrong, if anything. */
function take_form(): string
{
    check_admin_referer('shopplug');
    if (isset($_POST['code'])) {
        return connect(sanitize_textarea_field(wp_unslash($_POST['code'])));
    }
    if (isset($_POST['disconnect'])) {
        disconnect();
        return '';
    }
    foreach (CHOICES as $name => [, $values]) {
        $given = sanitize_key($_POST[$name] ?? '');
        $chosen[$name] = isset($values[$given]) ? $given : choice($name);
    }
    update_option('shopplug_choices', $chosen);
    return '';
}

/** Each row's label, whether it is well, and what to say. */
function status_rows(): array
{
    $status = status();
    $rows = [['Connection', !isset($status['trouble']), $status['trouble'] ?? 'Connected to ' . connection()['url']]];
    if ($waiting = count_waiting()) {
        $rows[] = ['Waiting', false, "Changes kept here until the server takes them: $waiting"];
    }
    if (!isset($status['trouble']) && isset($status['answer']['products'])) {
        ['products' => $products, 'synced_at' => $at, 'trouble' => $trouble, 'reminders' => $reminders, 'version' => $version] = $status['answer'];
        $synced = $at ? "$products for sale, fetched " . human_time_diff((int) $at) . ' ago' : 'The server fetches them within a minute or two.';
        $rows[] = ['Products', $at && !$trouble, $trouble ?: $synced];
        if (choice('reminders') === 'on') {
            $rows[] = ['Reminders', !$reminders, $reminders ?: 'The server is set up to send them.'];
        }
        if ($version !== packed('version')) {
            $rows[] = ['Plugin', false, "The server is at version $version. Upload the plugin from its set-up page."];
        }
    }
    $follows = choice('measure') === 'always' || function_exists('wp_has_consent');
    $rows[] = ['Reports', $follows, $follows
        ? 'Sales after a click on a card are counted, where the cookie is allowed.'
        : 'Only adds straight from a card are counted. To count sales after a click too, install "WP Consent API" and a banner that supports it, or change "Following a visit".'];
    return $rows;
}

function draw_screen(): void
{
    $error = $_POST ? take_form() : '';
    isset($_POST['code']) || check_link();
    require __DIR__ . '/screen.html.php';
}
