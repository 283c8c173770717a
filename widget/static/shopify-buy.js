// Shopify's Ajax API.
addOnPlatform.works = () => window.Shopify;
addOnPlatform.add = async ({ product, cartId, label, placement }) => {
  const root = Shopify.routes?.root || "/";
  // A product file holds no variant ids, so the storefront is asked. Handles are translated below `root`.
  const page = `products/${encodeURIComponent(product)}.js`;
  const { variants } = await json(root + page).catch(() => json("/" + page));
  const variant = variants.find((one) => [String(one.id), one.sku].includes(cartId)) ||
    variants.find((one) => variants.length == 1 || one.title == label);
  await json(root + "cart/add.js", { items: [{ id: variant.id, quantity: 1, properties: { _shopplug: placement } }] });
  return location.origin + root + "cart";
};
