// Tells the shop of the address and the reminder box as they change, in either checkout.
(() => {
  const address = () => document.querySelector("#billing_email, .wp-block-woocommerce-checkout #email");
  const box = () => document.querySelector("#shopplug_consent, #contact-shopplug-consent");
  let told, wasTicked, sending = Promise.resolve();

  function tell({ type }) {
    if (!address() || !box()) return;
    const { checked } = box(), email = address().value.trim();
    // A box that has not been ticked is no answer. Only taking the tick away is a refusal.
    const answer = checked ? "yes" : wasTicked ? "no" : "";
    const isNews = told ? told.email != email || wasTicked != checked : checked;
    told = { email };
    wasTicked = checked;
    if (!isNews) return;
    const body = new URLSearchParams({ email, answer, nonce: shopplugCheckout.nonce });
    const send = () => fetch(shopplugCheckout.url, { method: "POST", body, keepalive: true }).catch(() => {});
    // In turn, so that an earlier answer cannot arrive last. A page that is being left cannot wait.
    sending = type == "pagehide" ? send() : sending.then(send);
  }

  // The checkout block draws its fields late.
  const drawn = new MutationObserver(() => address() && box() && (drawn.disconnect(), tell({})));
  drawn.observe(document.body, { childList: true, subtree: true });
  tell({});
  document.addEventListener("change", tell, true);
  addEventListener("pagehide", tell);
})();
