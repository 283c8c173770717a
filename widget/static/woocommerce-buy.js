// WooCommerce's Store API. Reading the cart gives the nonce that changing it needs.
addOnPlatform.works = () => true;
addOnPlatform.add = async ({ cartId, placement }) => {
  const nonce = (await fetch(shopplugCartUrl, { cache: "no-store" })).headers.get("Nonce");
  await json(shopplugCartUrl + "/add-item", { id: +cartId, quantity: 1, _shopplug: placement }, { Nonce: nonce });
  // The theme's mini cart redraws itself on one of these.
  window.jQuery?.(document.body).trigger("wc_fragment_refresh");
  document.body.dispatchEvent(new CustomEvent("wc-blocks_added_to_cart", { bubbles: true, detail: {} }));
  // So do the cart and the checkout: their blocks on the event above, and the classic ones on these.
  if (document.querySelector(".woocommerce-cart-form")) window.jQuery?.(document.body).trigger("wc_update_cart");
  if (document.querySelector("form.woocommerce-checkout")) window.jQuery?.(document.body).trigger("update_checkout");
  if (!document.body.matches(".woocommerce-cart, .woocommerce-checkout")) return window.shopplugCartPage;
};
