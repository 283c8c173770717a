// The block in the editor. The page itself is drawn by panels.php.
(({ blocks, blockEditor, components, element: { createElement: h } }) => {
  const { PanelBody, Placeholder, RangeControl, SelectControl, TextControl } = components;
  const options = (labels) => Object.entries(labels).map(([value, label]) => ({ value, label }));
  const KINDS = { "": "What suits the page", similar: "Similar products", bought_together: "Bought together", trending: "Trending", bestsellers: "Bestsellers", new: "New arrivals", recently_viewed: "Recently viewed", for_you: "Picked for the customer", buy_again: "Buy again" };
  const LAYOUTS = { "": "Grid", carousel: "Carousel", list: "List", bundle: "Bundle with one button" };

  blocks.registerBlockType("shopplug/panel", {
    edit({ attributes, setAttributes }) {
      const control = (type, name, more) =>
        h(type, { value: attributes[name] ?? "", onChange: (value) => setAttributes({ [name]: value || undefined }), ...more });
      return h("div", blockEditor.useBlockProps(),
        h(blockEditor.InspectorControls, null, h(PanelBody, { title: "Panel" },
          control(TextControl, "title", { label: "Title", help: "Leave it empty for a title that fits the cards." }),
          control(SelectControl, "kind", { label: "Show", options: options(KINDS) }),
          control(SelectControl, "layout", { label: "Layout", options: options(LAYOUTS) }),
          control(RangeControl, "count", { label: "Cards", min: 1, max: 24, value: attributes.count ?? 8 }))),
        h(Placeholder, { icon: "products", label: attributes.title || "Recommendations", instructions: `${KINDS[attributes.kind ?? ""]}, chosen by shopplug for each shopper.` }));
    },
    save: () => null,
  });
})(wp);
