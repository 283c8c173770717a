// WooCommerce's Store API. Reading the cart gives the nonce that changing it needs.
addOnPlatform.works = () => true;
addOnPlatform.add = async ({ cartId, placement }) => {
  const nonce = (await fetch(shopplugCartUrl, { cache: "no-store" })).headers.get("Nonce");
  await json(shopplugCartUrl + "/add-item", { id: +cartId, quantity: 1, _shopplug: placement }, { Nonce: nonce });
  // The theme's mini cart redraws itself on one of these.
  window.jQuery?.(document.body).trigger("wc_fragment_refresh");
  document.body.dispatchEvent(new CustomEvent("wc-blocks_added_to_cart", { bubbles: true, detail: {} }));
  return document.body.matches(".woocommerce-cart, .woocommerce-checkout") ? location.href : window.wc_add_to_cart_params?.cart_url;
};
