// <shopplug-panel>: recommendations for any page. See docs/widget.md.
(() => {
  const script = document.currentScript, queue = (window.shopplug ||= []);
  if (["", "true"].includes(script.dataset.consent)) queue.push(["consent", true]);
  if ("layer" in script.dataset) queue.push(["listen", script.dataset.layer]);
  if (queue.panels) return;

  const base = script.src.replace(/[^/]*$/, "");
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("panel.css");
  const panels = (queue.panels = new Set()), events = [];
  const COOKIE = "shopplug_visitor", VIEWED = "shopplug_viewed";
  let visitor, ticket, basket, timer, layer, page = {}, viewed = [], loading = Promise.resolve();

  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const safely = (work) => {
    try { return work(); } catch (error) { console.warn("shopplug:", error); }
  };
  const ids = (text) =>
    text?.[0] == "[" ? JSON.parse(text) : (text || "").split(",").map((id) => id.trim());
  const line = (one) => ({
    product: String(one.product ?? one),
    variant: one.variant ? String(one.variant) : undefined,
    quantity: Math.ceil(one.quantity) || 1,
  });

  function report(event) {
    events.push(event);
    timer ||= setTimeout(flush, 1000);
  }

  function flush() {
    timer = clearTimeout(timer);
    if (document.prerendering) return;
    while (events.length) {
      const body = JSON.stringify({ visitor, ticket, events: events.splice(0, 20) });
      fetch(base + "events", { method: "POST", body, keepalive: true }).catch(() => {});
    }
  }
  addEventListener("pagehide", flush);
  for (const name of ["visibilitychange", "prerenderingchange"]) document.addEventListener(name, flush);

  // What the page says of its product. The server takes the first that it knows.
  function hints() {
    const nodes = all(document, '[type="application/ld+json"]')
      .flatMap((tag) => safely(() => JSON.parse(tag.text)))
      .flatMap((node) => node?.["@graph"] || node)
      .filter((node) => /Product/.test(node?.["@type"]));
    const { sku, productID, productGroupID } = (nodes.length == 1 && nodes[0]) || {};
    const url = document.querySelector("link[rel=canonical]")?.href || location.href;
    return [productGroupID, sku, productID, url].flat().filter(Boolean).slice(-8).map((one) => String(one).slice(0, 1000));
  }

  // One view a page, however many panels and data layers announce it.
  function view(product, by) {
    const found = product ? undefined : hints(), key = product || found.join(), url = location.href;
    if (key == page.key || (url == page.url && by != page.by)) return;
    const from = page.url || document.referrer;
    const referrer = from.startsWith(location.origin + "/") ? from.slice(0, 1000) : undefined;
    report({ type: "view", product, hints: found, previous: page.product, referrer });
    page = { key, url, by, product, hint: product || found.at(-1) };
    remember();
  }

  function remember() {
    if (!visitor) return;
    safely(() => {
      viewed = JSON.parse(sessionStorage[VIEWED] || "[]").filter((id) => id != page.hint).slice(-12);
      sessionStorage[VIEWED] = JSON.stringify(page.hint ? [...viewed, page.hint] : viewed);
    });
  }

  const reportBasket = () => visitor && basket && report({ type: "basket", ...basket });

  const verbs = {
    consent(given) {
      const before = visitor;
      if (given === true && !navigator.globalPrivacyControl) {
        visitor = document.cookie.match(COOKIE + "=(sp_[0-9a-f]{32})")?.[1] ||
          "sp_" + [...crypto.getRandomValues(new Uint8Array(32))].map((n) => (n % 16).toString(16)).join("");
      } else {
        visitor = ticket = undefined;
        viewed = [];
        sessionStorage.removeItem(VIEWED);
      }
      document.cookie = `${COOKIE}=${visitor || ""};path=/;samesite=lax;max-age=${visitor ? 90 * 86400 : 0}`;
      if (!visitor || before) return;
      remember();
      reportBasket();
      for (const panel of panels) if (panel.shadowRoot && !panel.seen) panel.refresh();
    },
    view: (product) => view(String(product), verbs),
    add: (product, quantity) => report({ type: "add", ...line({ product, quantity }) }),
    remove: (product) => report({ type: "remove", ...line(product) }),
    basket(lines, basket_id) {
      const next = { lines: lines.slice(0, 100).map(line), basket_id };
      if (JSON.stringify(next) == JSON.stringify(basket)) return;
      basket = next;
      reportBasket();
      for (const panel of panels) if (panel.getAttribute("basket") == "") panel.refresh();
    },
    // Reads both Tag Manager's objects and gtag's argument lists.
    listen(name) {
      if (layer) return;
      layer = window[name || "dataLayer"] ||= [];
      const read = (entry) => safely(() => {
        const { items = [], analytics_storage: storage } = entry?.ecommerce || entry?.[2] || {};
        const verb = { view_item: "view", add_to_cart: "add", remove_from_cart: "remove" }[entry?.event || entry?.[1]];
        if (storage && (entry[1] == "update" || storage == "granted")) verbs.consent(storage == "granted");
        if (verb) for (const item of items.slice(0, verb == "view" ? 1 : 20)) {
          if (item.item_id) verbs[verb](item.item_id, item.quantity);
        }
      });
      layer.forEach(read);
      const push = layer.push;
      layer.push = (...entries) => (entries.forEach(read), push.apply(layer, entries));
    },
  };

  const watch = (options, then) => new IntersectionObserver((entries, observer) => {
    for (const { isIntersecting, target } of entries) if (isIntersecting) observer.unobserve(target), then(target);
  }, options);
  const near = watch({ rootMargin: "600px" }, (panel) => panel.load());
  const onScreen = watch({ threshold: 0.5 }, (card) => card.getRootNode().host?.shown());
  const placement = (node) => node.closest("[data-placement]").dataset.placement;
  const about = ({ dataset: { product, source } }) => ({ product, source });

  // Unlike fetch, this gives inert nodes with no HTML sink, as Trusted Types require.
  const download = (url) => new Promise((done) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.responseType = "document";
    request.timeout = 5000;
    request.onloadend = () => {
      if (request.status != 200) console.warn("shopplug: no panel from", url);
      done(request.response?.querySelector("[data-placement]"));
    };
    request.send();
  });

  function make(name, ...children) {
    const node = document.createElement("div");
    node.className = name;
    node.append(...children);
    return node;
  }

  class Panel extends HTMLElement {
    static observedAttributes = "product basket kind count title layout placement exclude total locale category brand".split(" ");

    constructor() {
      super();
      this.listen(this);
    }

    get cards() { return all(this.shadowRoot || this, "[data-product]"); }

    connectedCallback() {
      panels.add(this);
      if (!this.hasAttribute("rendered")) return this.refresh();
      if (!navigator.globalPrivacyControl) ticket = this.getAttribute("ticket") || ticket;
      this.announce();
    }

    disconnectedCallback() { panels.delete(this); }

    attributeChangedCallback(name, before, now) {
      if (panels.has(this) && before != now) this.refresh();
    }

    announce() {
      const get = (name) => this.getAttribute(name);
      const elsewhere = get("basket") != null || (get("placement") || "product") != "product";
      if (!elsewhere && get("kind") != "replacement") view(get("product") || undefined, this);
    }

    refresh() {
      if (!this.shadowRoot) {
        // Blank cards keep the panel's room, so that nothing moves when it loads.
        const part = (name, ...inside) => make("shopplug-" + name, ...inside);
        const blank = () => part("card", part("image"), part("text"), part("buy"));
        const cards = Array.from({ length: Math.min(this.getAttribute("count") || 8, 48) }, blank);
        const title = this.getAttribute("title") == "" ? "" : part("title");
        const room = make("shopplug shopplug-" + this.getAttribute("layout"), title, part("cards", ...cards));
        room.inert = true;
        this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
        this.shadowRoot.append(room);
        this.listen(this.shadowRoot);
      }
      this.turn = {};
      this.removeAttribute("empty");
      queueMicrotask(() => this.announce());
      near.observe(this);
    }

    // One after another, so that each can leave out what the others show.
    load() {
      const turn = this.turn;
      loading = loading.then(async () => {
        if (turn != this.turn) return;
        const url = safely(() => this.url()), section = url && await download(url);
        if (turn != this.turn) return;
        this.shadowRoot.replaceChildren(section || "");
        this.toggleAttribute("empty", !section);
        this.seen = false;
        for (const card of this.cards) onScreen.observe(card);
      });
    }

    url() {
      const query = new URLSearchParams(), get = (name) => this.getAttribute(name);
      const add = (name, values) => values.slice(0, 100).forEach((one) => one && query.append(name, one));
      for (const name of Panel.observedAttributes) if (!/basket|exclude/.test(name)) add(name, [get(name)]);
      if (get("title") == "") query.set("title", "");
      if (!get("locale")) add("locale", [this.closest("[lang]")?.lang]);
      if (get("basket") != null) {
        query.set("basket", "");
        add("basket", get("basket") ? ids(get("basket")) : basket?.lines.map((one) => one.variant || one.product) || []);
      } else {
        if (!get("product")) add("hint", hints());
        add("viewed", viewed.filter((id) => id.length < 200));
      }
      const others = [...panels].flatMap((panel) => panel == this ? [] : panel.cards);
      add("exclude", [...ids(get("exclude")), ...others.map((card) => card.dataset.product)]);
      add("visitor", [visitor]);
      return base + "panel?" + query;
    }

    shown() {
      const cards = this.cards;
      if (!this.seen) report({ type: "impression", placement: placement(cards[0]), cards: cards.map(about) });
      this.seen = true;
    }

    listen(root) {
      for (const type of ["click", "auxclick", "submit", "error"]) root.addEventListener(type, (event) => this.used(event), true);
    }

    used(event) {
      const { target } = event, card = target.closest("[data-product]");
      if (!card) return;
      if (event.type == "error") return target.remove();
      if (event.type != "submit" && (event.button > 1 || !target.closest("a[href]"))) return;
      if (this.shadowRoot) this.shown();
      report({ type: "click", placement: placement(card), ...about(card) });
      flush();
      if (event.type != "submit") return;
      const detail = { ...about(card), cartId: target.dataset.cartId, url: target.action };
      const add = new CustomEvent("shopplug:add", { detail, bubbles: true, composed: true, cancelable: true });
      if (!this.dispatchEvent(add)) event.preventDefault();
    }
  }

  queue.push = ([verb, ...values]) => safely(() => verbs[verb](...values));
  for (const verb in verbs) queue[verb] = (...values) => queue.push([verb, ...values]);
  customElements.define("shopplug-panel", Panel);
  queueMicrotask(() => queue.splice(0).forEach(queue.push));
})();
