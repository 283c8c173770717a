// WooCommerce: follows the WP Consent API and the cart.
// Until a banner has declared itself, wp_has_consent says yes to everything.
const followConsent = () => window.wp_has_consent && (window.wp_consent_type || window.wp_fallback_consent_type) &&
  verbs.consent(!!wp_has_consent("statistics"));
followConsent();
for (const name of ["DOMContentLoaded", "wp_consent_type_defined", "wp_listen_for_consent_change"]) {
  document.addEventListener(name, followConsent);
}

// The cart is slow to read, and only a basket's panel needs it: the server reports it.
const api = document.querySelector('link[rel="https://api.w.org/"]')?.href || "/wp-json/";
window.shopplugCartUrl ||= api + "wc/store/v1/cart";
const followCart = ({ items }) => verbs.basket(items.map(({ id, quantity }) => ({ product: id, quantity })));
const readCart = () => document.querySelector('shopplug-panel[basket=""]') &&
  fetch(shopplugCartUrl, { cache: "no-store" }).then((response) => response.json()).then(followCart).catch(() => {});
readCart();

// The Cart block announces nothing, but its data store can be watched.
const followBlock = () => window.wp?.data?.subscribe(() => {
  const store = wp.data.select("wc/store/cart");
  if (store?.hasFinishedResolution("getCartData")) followCart(store.getCartData());
}, "wc/store/cart");
followBlock() || addEventListener("load", followBlock);

// Classic themes announce changes through jQuery, and blocks through the DOM.
const followJQuery = () => window.jQuery?.(document.body).on("added_to_cart removed_from_cart updated_wc_div", readCart);
followJQuery() || document.addEventListener("DOMContentLoaded", followJQuery);
for (const name of ["wc-blocks_added_to_cart", "wc-blocks_removed_from_cart"]) addEventListener(name, readCart, true);
