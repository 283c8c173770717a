// Add buttons, the picker and the bundle. Loaded only for a panel that has a form.
const sheet = new CSSStyleSheet(), equipped = new WeakSet();
sheet.replaceSync("buy.css");

const all = (root, selector) => [...root.querySelectorAll(selector)];

export function equip(panel, move) {
  const { root } = panel;
  drawBundle(root);
  if (equipped.has(root)) return;
  equipped.add(root);
  if (panel.shadowRoot) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  // A live region is read out only if it was there before its text.
  const status = Object.assign(document.createElement("p"), { className: "shopplug-status", part: "status" });
  status.setAttribute("role", "status");
  root.append(status);
  let busy, pressed = -Infinity, timer;

  function say(text, link, href) {
    status.replaceChildren(text);
    if (link && href) status.append(" ", Object.assign(document.createElement("a"), { href, textContent: link }));
    clearTimeout(timer);
    timer = setTimeout(() => status.replaceChildren(), 8000);
  }

  async function add(forms) {
    if (busy) return;
    busy = true;
    const words = forms[0].closest("[data-placement]").dataset;
    let outcome = {}, item;
    const done = [];
    try {
      for (const form of forms) {
        item = form.closest("[data-product]");
        if (item.dataset.source) panel.clicked(item);
        outcome = await addOne(panel, form, item, form == forms.at(-1));
        done.push(item);
        if (!outcome.added) continue;
        if (outcome.moves) move({ product: outcome.added.product, variant: outcome.added.variant, quantity: 1 });
        panel.dispatchEvent(new CustomEvent("shopplug:added", { detail: outcome.added, bubbles: true, composed: true }));
      }
      if (outcome.added) say(words.added || "✓", words.viewBasket, outcome.basketUrl);
      // The basket's own page would go on showing the old one.
      if (outcome.added && outcome.basketUrl == location.href) location.reload();
    } catch (error) {
      console.warn("shopplug:", error);
      // Trying a bundle again must not add these twice.
      for (const box of done.flatMap((one) => all(one, "input:checked"))) box.click();
      const link = item.querySelector("a[href]");
      say(words.notAdded || "✗", link?.textContent, link?.href);
    }
    closePickers(root);
    // A page that is being left stays busy, but it may be returned to.
    if (outcome.leaving) setTimeout(() => (busy = false), 3000);
    else busy = false;
  }

  root.addEventListener("submit", (event) => {
    if (!event.target.closest("[data-product]")) return;
    event.preventDefault();
    // It may lie in a form of the shop's own, whose handlers are not meant.
    event.stopPropagation();
    add([event.target]);
  });
  root.addEventListener("click", (event) => {
    if (!event.target.closest("button")) return;
    // The second half of a double click or tap. A key press has no `detail`.
    if (event.detail > 1 || (event.detail && event.timeStamp - pressed < 500)) return event.preventDefault();
    pressed = event.timeStamp;
    if (event.target.closest("[data-add-all]")) add(ticked(root));
  });
  root.addEventListener("keydown", (event) => event.key == "Escape" && closePickers(root));
  root.addEventListener("change", () => drawBundle(root));
  panel.addEventListener("shopplug:load", () => drawBundle(root));
}

// The page's own handler, else the platform's call, else the form as it stands.
async function addOne(panel, form, item, isLast) {
  const { product, source } = item.dataset, { cartId, variant, label } = form.dataset;
  const { placement, stays } = form.closest("[data-placement]").dataset, url = form.getAttribute("action");
  const added = { product, source, cartId, variant, label, placement, url: new URL(url, location).href };
  let promised;
  const detail = { ...added, waitUntil: (promise) => (promised = promise) };
  const event = new CustomEvent("shopplug:add", { detail, bubbles: true, composed: true, cancelable: true });
  const taken = !panel.dispatchEvent(event);
  if (promised) return await promised, { added, moves: true };
  if (taken) return {};
  if (addOnPlatform.works?.()) return { added, basketUrl: await addOnPlatform.add(added) };

  lendToken(form, added.url);
  if (stays == null && isLast) return HTMLFormElement.prototype.submit.call(form), { leaving: true };
  // A redirect is not followed, so that the shop's own messages wait for its next page.
  const body = new URLSearchParams(new FormData(form)), headers = stays == null ? {} : { Accept: "application/json" };
  const response = await fetch(url, { method: "POST", body, headers, redirect: "manual" });
  if (stays == null && response.status < 400) return {};
  if (!response.ok) throw new Error(`${url} gave ${response.status || "a redirect"}`);
  return { added, moves: true };
}

// A fetched panel is the same for everyone, so it borrows the CSRF token of the page's own forms.
function lendToken(form, url) {
  const token = document.querySelector("input[type=hidden][name*=csrf i]");
  if (token && url.startsWith(location.origin + "/") && !form.elements[token.name]) form.append(token.cloneNode());
}

function closePickers(root) {
  for (const picker of all(root, "details[open]")) {
    if (picker.matches(":focus-within")) picker.querySelector("summary").focus();
    picker.open = false;
  }
}

const chosen = (item) => all(item, "form")[item.querySelector("select")?.selectedIndex || 0];
const ticked = (root) => all(root, "[data-product]").filter((item) => item.querySelector("input:checked")).map(chosen);

function drawBundle(root) {
  const button = root.querySelector("[data-add-all]"), total = root.querySelector("output");
  if (!button) return;
  for (const item of all(root, "[data-product]")) {
    const { price, regularPrice } = chosen(item).dataset;
    item.querySelector("[data-price-now]").textContent = price;
    item.querySelector("s").textContent = regularPrice;
  }
  const forms = ticked(root);
  button.disabled = !forms.length;
  if (!total) return;
  const { locale, currency } = total.dataset, style = currency ? { style: "currency", currency } : { minimumFractionDigits: 2 };
  total.value = forms.reduce((sum, form) => sum + +form.dataset.amount, 0).toLocaleString(locale, style);
}

async function json(url, body, headers) {
  const post = { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } };
  const response = await fetch(url, body && post);
  if (!response.ok) throw new Error(`${url} gave ${response.status}`);
  return response.json();
}

// `add` gives the address of the basket.
const addOnPlatform = {};
"platform-buy.js";
