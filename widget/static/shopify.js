// Shopify: follows its consent signal, cart, currency and language.
const shopify = window.Shopify, root = shopify?.routes?.root || "/";
if (!shopify) return;
currency = shopify.currency?.active;

const followConsent = () => verbs.consent(!!shopify.customerPrivacy?.analyticsProcessingAllowed());
shopify.loadFeatures?.([{ name: "consent-tracking-api", version: "0.1" }], (error) => error || followConsent());
document.addEventListener("visitorConsentCollected", followConsent);

// The token ties the visitor to the order. Its key would open the cart, so it stays here.
const readCart = () => fetch(root + "cart.js").then((response) => response.json()).then(({ items, token }) => {
  verbs.basket(items.map((item) => ({ product: item.handle, variant: item.variant_id, quantity: item.quantity })), token?.split("?")[0]);
}).catch(() => {});
readCart();

// Themes announce no change of the cart, but each one is a request that can be seen.
new PerformanceObserver((seen) => {
  if (seen.getEntries().some(({ name }) => /\/cart\/(add|change|update|clear)/.test(name))) readCart();
}).observe({ type: "resource" });

addEventListener("shopplug:load", ({ target }) => {
  for (const link of all(target.root, "a[href]")) {
    if (link.pathname.startsWith("/products/")) link.href = root + link.pathname.slice(1) + link.search;
  }
});
