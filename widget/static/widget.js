// <shopplug-panel>: recommendations for any page. See docs/widget.md.
(() => {
  const script = document.currentScript || document.querySelector("[data-shopplug-src]");
  const base = (script.src || script.dataset.shopplugSrc).replace(/[^/]*$/, "");
  // An element with the id "shopplug" is a global of that name too.
  const queue = (window.shopplug = Array.isArray(window.shopplug) ? window.shopplug : []);
  const { consent, layer } = script.dataset, put = queue.started ? "push" : "unshift";
  if (layer != null) queue[put](["listen", layer]);
  if (consent != null) queue[put](["consent", ["", "true"].includes(consent)]);
  if (queue.started) return;
  queue.started = true;

  const COOKIE = "shopplug_visitor", VIEWED = "shopplug_viewed";
  const panels = new Set(), events = [], sheet = new CSSStyleSheet();
  sheet.replaceSync("panel.css");
  const ready = new Promise((done) =>
    document.readyState == "loading" ? document.addEventListener("readystatechange", done) : done());
  let visitor, ticket, basket, timer, currency, page = {}, viewed = [], loading = ready;

  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const warn = (...words) => console.warn("shopplug:", ...words);
  const safely = (work) => {
    try { return work(); } catch (error) { warn(error); }
  };
  const list = (text) => text?.[0] == "[" ? JSON.parse(text) : text?.match(/[^,\s][^,]*/g)?.map((id) => id.trim()) || [];
  const line = (one) => ({
    product: String(one.product ?? one),
    variant: one.variant ? String(one.variant) : undefined,
    quantity: Math.ceil(one.quantity) || +(one.quantity !== 0),
  });
  // Without an anchor, but with a route such as #/mugs.
  const address = () => location.href.replace(/#(?![/!]).*/, "");
  const need = (name) => import(base + name).catch(warn);

  function report(event) {
    events.push(event);
    timer ||= setTimeout(flush, 1000);
  }

  function flush() {
    timer = clearTimeout(timer);
    while (events.length && !document.prerendering) {
      const batch = events.splice(0, JSON.stringify(events).length > 9000 ? 1 : 20);
      const body = JSON.stringify({ visitor, ticket, events: batch });
      fetch(base + "events", { method: "POST", body, keepalive: true }).then(async (response) => {
        const found = response.headers.get("Shopplug-Product");
        if (found && batch.includes(page.event)) remember(decodeURIComponent(found));
        if (response.status != 204) warn(await response.text());
      }).catch(() => {});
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

  // One view a page, however many panels and calls announce it.
  function view(product, by) {
    const found = product ? undefined : hints(), key = product || found.join(), url = address();
    const here = page.key && url == page.url;
    if (key == page.key || (here && page.product && by != page.by)) return;
    const from = page.url || document.referrer;
    const referrer = from.startsWith(location.origin + "/") ? from.slice(0, 1000) : undefined;
    let event = { type: "view", product, hints: found, previous: page.product, referrer };
    if (here && !page.product && events.includes(page.event)) event = Object.assign(page.event, { product });
    else report(event);
    page = { key, url, by, event };
    remember(product);
  }

  function announce() {
    const own = [...panels].filter(({ get }) =>
      get("basket") == null && (get("placement") || "product") == "product" && get("kind") != "replacement");
    const product = own.map(({ get }) => get("product")).find(Boolean);
    if (own.length) view(product, product ? "panel" : "hints");
  }

  // Coming back is a new view. A jump within the page is not.
  addEventListener("popstate", () => location.href == address() && (page.key = ""));
  addEventListener("pageshow", (event) => event.persisted && ((page.key = ""), announce()));

  const stored = () => safely(() => JSON.parse(sessionStorage[VIEWED] || "[]")) || [];
  function remember(product) {
    page.product ||= product;
    if (!visitor) return;
    viewed = stored().filter((id) => id != page.product).slice(-12);
    if (page.product) safely(() => (sessionStorage[VIEWED] = JSON.stringify([...viewed, page.product])));
  }

  const reportBasket = () => visitor && basket && report({ type: "basket", ...basket });

  // A line with a negative quantity takes away.
  function move(change) {
    for (const panel of panels) if (panel.get("basket") != null) panel.changes.push(change), panel.refresh();
  }

  const verbs = {
    consent(given) {
      const before = visitor;
      if (given === true && !navigator.globalPrivacyControl) {
        visitor = document.cookie.match(COOKIE + "=(sp_[0-9a-f]{32})")?.[1] ||
          "sp_" + [...crypto.getRandomValues(new Uint8Array(32))].map((n) => (n % 16).toString(16)).join("");
      } else {
        visitor = ticket = undefined;
        viewed = [];
        safely(() => sessionStorage.removeItem(VIEWED));
      }
      document.cookie = `${COOKIE}=${visitor || ""};path=/;samesite=lax;max-age=${visitor ? 90 * 86400 : 0}`;
      if (!visitor || before) return;
      remember();
      reportBasket();
      for (const panel of panels) if (panel.shadowRoot && !panel.seen) panel.refresh();
    },
    view: (product) => view(String(product), "call"),
    add(product, quantity) {
      const added = line({ product, quantity });
      report({ type: "add", ...added });
      move(added);
    },
    remove(product, quantity = 1e9) {
      report({ type: "remove", ...line(product) });
      move({ ...line(product), quantity: -quantity });
    },
    basket(lines, basket_id) {
      const next = { lines: lines.slice(0, 100).map(line), basket_id };
      const same = JSON.stringify(next) == JSON.stringify(basket);
      basket = next;
      if (!same) reportBasket();
      for (const panel of panels) if (panel.get("basket") == "" && (panel.changes.splice(0)[0] || !same)) panel.refresh();
    },
    listen: (name) => need("layer.js").then((module) => module?.listen(name, verbs)),
  };

  const watch = (options, then) => new IntersectionObserver((entries, observer) => {
    for (const { isIntersecting, target } of entries) if (isIntersecting) observer.unobserve(target), then(target);
  }, options);
  const near = watch({ rootMargin: "600px" }, (panel) => panel.load());
  const onScreen = watch({ threshold: 0.5 }, (card) => card.getRootNode().host?.shown());
  const placement = (node) => node.closest("[data-placement]").dataset.placement;
  const about = ({ dataset: { product, source } }) => ({ product, source });
  const isRecent = (panel) => panel.get("kind") == "recently_viewed";

  // Unlike fetch, this gives inert nodes with no HTML sink, as Trusted Types require.
  const download = (url) => new Promise((done) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "document", timeout: 5000 });
    // In the body, a customer's token stays out of logs and caches.
    const body = document.querySelector("meta[name=shopplug-customer]")?.content || null, method = body ? "POST" : "GET";
    request.open(method, url);
    request.onloadend = () => {
      if (request.status >= 400) fetch(url, { method, body }).then((refusal) => refusal.text()).then(warn, warn);
      if (!request.status) warn("no answer from", url);
      done(request.response?.querySelector("[data-placement]"));
    };
    request.send(body);
  });

  function make(name, ...children) {
    const node = document.createElement("div");
    node.className = "shopplug" + name;
    node.append(...children);
    return node;
  }

  class Panel extends HTMLElement {
    static observedAttributes = "product basket kind count title layout placement exclude total locale currency category brand".split(" ");
    get = (name) => this.getAttribute(name);
    changes = [];

    get root() { return this.shadowRoot || this; }
    get cards() { return all(this.root, "[data-source]"); }

    connectedCallback() {
      panels.add(this);
      ready.then(announce);
      if (this.get("rendered") == null) return this.refresh();
      if (!navigator.globalPrivacyControl) ticket = this.get("ticket") || ticket;
      this.listen();
      ready.then(() => {
        for (const kept of all(this, "template[data-form]")) kept.replaceWith(kept.content);
        this.equip(this);
      });
    }

    disconnectedCallback() {
      panels.delete(this);
      if (address() != page.url && this.get("product") == page.key) page.key = "";
    }

    attributeChangedCallback(name, before, now) {
      if (!panels.has(this) || before == now) return;
      if (name == "basket") this.changes = [];
      ready.then(announce);
      this.refresh();
    }

    refresh() {
      if (!this.shadowRoot) {
        // Blank cards keep the panel's room, and its place in the order of Tab.
        const { get } = this, most = isRecent(this) ? stored().length : get("layout") == "bundle" ? 4 : 48;
        const blank = () => make("-card", make("-image"), make("-text"), make("-buy"));
        const cards = Array.from({ length: Math.min(get("count") || 8, most) }, blank);
        const room = make(" shopplug-" + get("layout"), get("title") == "" ? "" : make("-title"), make("-cards", ...cards));
        room.tabIndex = 0;
        this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
        this.root.append(most ? room : "");
        this.listen();
      }
      this.turn = {};
      this.removeAttribute("empty");
      near.observe(this);
    }

    // One after another, so that each can leave out what the others show.
    load() {
      const { turn, root } = this;
      loading = loading.then(async () => {
        if (turn != this.turn) return;
        const url = safely(() => this.url()), section = url && await download(url);
        if (section) await Promise.race([this.equip(section), new Promise((done) => setTimeout(done, 2000))]);
        if (turn != this.turn) return;
        const focused = root.activeElement, at = this.cards.findIndex((card) => card.contains(focused));
        root.firstChild.replaceWith(section || "");
        this.toggleAttribute("empty", !section);
        this.seen = false;
        for (const card of this.cards) onScreen.observe(card);
        if (focused) (this.cards[at] || section)?.querySelector("a[href],button")?.focus();
        this.dispatchEvent(new Event("shopplug:load", { bubbles: true, composed: true }));
      }).catch(warn);
    }

    equip(section) {
      return section.querySelector("form") && need("buy.js").then((module) => module?.equip(this, move));
    }

    // Only the server knows which ids mean one product, so it works the changes in.
    lines() {
      const lines = this.get("basket") ? list(this.get("basket")).map(line) : basket?.lines || [];
      return [...lines, ...this.changes].slice(-100);
    }

    url() {
      const { get } = this, query = new URLSearchParams();
      const add = (name, values) => values.slice(0, 100).forEach((one) => one && query.append(name, one));
      for (const name of Panel.observedAttributes) if (!/basket|exclude/.test(name)) add(name, [get(name)]);
      if (get("title") == "") query.set("title", "");
      if (!get("locale")) add("locale", [this.closest("[lang]")?.lang]);
      if (!get("currency")) add("currency", [currency]);
      if (!get("product")) add("hint", hints());
      if (get("basket") == null) add("viewed", viewed);
      else for (const { product, variant = "", quantity } of [...this.lines(), { product: "", quantity: "" }]) {
        for (const pair of Object.entries({ basket: product, variant, quantity })) query.append(...pair);
      }
      if (this.changes[0]) query.delete("total");
      const others = isRecent(this) ? [] : [...panels].flatMap((panel) =>
        panel == this ? [] : isRecent(panel) ? viewed : panel.cards.map((card) => card.dataset.product));
      const own = page.url == address() && page.product != get("product") && page.product;
      add("exclude", [own, ...list(get("exclude")), ...others]);
      add("visitor", [visitor]);
      return base + "panel?" + query;
    }

    shown() {
      const { cards } = this;
      if (!this.seen && cards[0]) report({ type: "impression", placement: placement(cards[0]), cards: cards.map(about) });
      this.seen = true;
    }

    clicked(card) {
      if (Date.now() - card.clickedAt < 1500) return;
      card.clickedAt = Date.now();
      if (this.shadowRoot) this.shown();
      report({ type: "click", placement: placement(card), ...about(card) });
      flush();
    }

    listen() {
      for (const type of ["click", "auxclick", "error"]) this.root.addEventListener(type, this, true);
    }

    handleEvent({ type, target, button }) {
      const card = target.closest("[data-source]");
      if (type == "error") target.closest("img")?.remove();
      else if (card && button < 2 && target.closest("a[href]")) this.clicked(card);
    }
  }

  for (const verb in verbs) queue[verb] = (...values) => queue.push([verb, ...values]);
  ready.then(() => {
    queue.push = ([verb, ...values]) => safely(() => verbs[verb](...values));
    queue.splice(0).forEach(queue.push);
    safely(() => { "platform.js"; });
  });
  customElements.define("shopplug-panel", Panel);
})();
