// GA4's events and Consent Mode, from Tag Manager's objects or gtag's argument lists.
const VERBS = { view_item: "view", add_to_cart: "add", remove_from_cart: "remove" };
let layer;

export function listen(name, verbs) {
  if (layer) return;
  layer = window[name || "dataLayer"] ||= [];
  let answered, granted, denied, assumed;

  // Nothing here knows the visitor's region, so a default counts only if it holds in all.
  function consent(command, { analytics_storage: storage, region }) {
    if (!storage) return;
    if (command == "update") return (answered = true), verbs.consent(storage == "granted");
    if (storage != "granted") denied = true;
    else if (!region) granted = true;
    queueMicrotask(() => {
      if (!answered && (assumed || (granted && !denied))) verbs.consent((assumed = !denied));
    });
  }

  function read(entry) {
    try {
      if (entry?.[0] == "consent") return consent(entry[1], entry[2]);
      const event = entry?.event || entry?.[1], verb = VERBS[event];
      const items = ((entry?.ecommerce || entry?.[2])?.items || []).filter((item) => item.item_id);
      if (event == "view_cart") verbs.basket(items.map(({ item_id, quantity }) => ({ product: item_id, quantity })));
      if (verb) for (const item of items.slice(0, verb == "view" ? 1 : 20)) verbs[verb](item.item_id, item.quantity);
    } catch (error) {
      console.warn("shopplug:", error);
    }
  }

  layer.forEach(read);
  const push = layer.push;
  layer.push = (...entries) => (entries.forEach(read), push.apply(layer, entries));
}
