// Shopify: follows its consent signal, reads its cart and adds to it.
(() => {
  const queue = (window.shopplug ||= []), shopify = window.Shopify;
  if (!shopify || queue.panels) return;
  const root = shopify.routes?.root || "/";
  const json = async (path, options) => {
    const response = await fetch(root + path, options);
    if (!response.ok) throw new Error(`${path} gave ${response.status}`);
    return response.json();
  };

  const followConsent = () =>
    queue.push(["consent", !!shopify.customerPrivacy?.analyticsProcessingAllowed()]);
  shopify.loadFeatures?.([{ name: "consent-tracking-api", version: "0.1" }], (error) => error || followConsent());
  document.addEventListener("visitorConsentCollected", followConsent);

  // The token ties the visitor to the order. Its key would open the cart, so it stays here.
  const readCart = () => json("cart.js").then(({ items, token }) => {
    const lines = items.map((item) => ({ product: item.handle, variant: item.variant_id, quantity: item.quantity }));
    queue.push(["basket", lines, token?.split("?")[0]]);
  }).catch(() => {});
  readCart();

  // Themes announce no change of the cart, but each one is a request that can be seen.
  new PerformanceObserver((seen) => {
    if (seen.getEntries().some(({ name }) => /\/cart\/(add|change|update|clear)/.test(name))) readCart();
  }).observe({ type: "resource" });

  addEventListener("shopplug:add", async (event) => {
    if (event.defaultPrevented) return;
    event.preventDefault();
    const { product, cartId } = event.detail, page = "products/" + encodeURIComponent(product);
    try {
      // A product file holds no variant ids, so the storefront is asked for the one to add.
      const { variants } = await json(page + ".js");
      const { id } = variants.find((one) => [String(one.id), one.sku].includes(cartId)) || variants[0];
      const body = JSON.stringify({ items: [{ id, quantity: 1 }] });
      await json("cart/add.js", { method: "POST", headers: { "Content-Type": "application/json" }, body });
      location.assign(root + "cart");
    } catch {
      location.assign(root + page);
    }
  });
})();
