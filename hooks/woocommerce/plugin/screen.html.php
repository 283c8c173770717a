<?php
namespace Shopplug\Plugin;

defined('ABSPATH') || exit;
?>
<div class="wrap">
  <h1>shopplug</h1>
  <?php if ($error || ($_POST && is_connected())) : ?>
    <div class="notice notice-<?= $error ? 'error' : 'success' ?>"><p><?= esc_html($error ?: 'Saved.') ?></p></div>
  <?php endif ?>

  <?php if (is_connected()) : ?>
    <table class="widefat striped" style="max-width: 56rem; margin-top: 1em">
      <?php foreach (status_rows() as [$label, $is_well, $said]) : ?>
        <tr>
          <th scope="row" style="white-space: nowrap; vertical-align: top">
            <span class="dashicons dashicons-<?= $is_well ? 'yes-alt' : 'warning' ?>" style="color: <?= $is_well ? '#008a20' : '#996800' ?>" aria-hidden="true"></span>
            <?= esc_html($label) ?>
          </th>
          <td><?= esc_html($said) ?></td>
        </tr>
      <?php endforeach ?>
    </table>
    <p><a href="<?= esc_url(url('admin/')) ?>">Open the dashboard</a></p>

    <form method="post">
      <?php wp_nonce_field('shopplug') ?>
      <table class="form-table" role="presentation">
        <?php foreach (CHOICES as $name => [$label, $values]) : ?>
          <tr>
            <th scope="row"><?= esc_html($label) ?></th>
            <td><fieldset aria-label="<?= esc_attr($label) ?>">
              <?php foreach ($values as $value => $meaning) : ?>
                <label><input type="radio" name="<?= $name ?>" value="<?= $value ?>" <?php checked(choice($name), $value) ?>> <?= esc_html($meaning) ?></label><br>
              <?php endforeach ?>
            </fieldset></td>
          </tr>
        <?php endforeach ?>
      </table>
      <p>For a panel anywhere else, add the block "Recommendations" or the shortcode <code>[shopplug]</code>.</p>
      <p class="submit">
        <button class="button button-primary">Save changes</button>
        <button class="button" name="disconnect" value="1">Disconnect</button>
      </p>
    </form>
  <?php elseif (connection()) : ?>
    <p><?= esc_html(alarm()) ?></p>
  <?php endif ?>

  <form method="post">
    <?php wp_nonce_field('shopplug') ?>
    <h2><label for="shopplug-code"><?= is_connected() ? 'A new connection code' : 'Connection code' ?></label></h2>
    <p>It is printed by <code>shopplug init woocommerce</code>, and shown on the dashboard's set-up page.
      The plugin then makes a key that can only read, and webhooks for products and orders.</p>
    <textarea id="shopplug-code" name="code" rows="3" class="large-text code" style="max-width: 56rem" autocomplete="off" spellcheck="false" required></textarea>
    <p><button class="button <?= is_connected() ? '' : 'button-primary' ?>">Connect</button></p>
  </form>
</div>
