// The choices above the canvas.

/** A chosen name that is not on offer is listed as missing, so that the menu never names something else. */
export function offer(menu, names, chosen) {
  const options = names.map((name) => new Option(name, name));
  if (chosen && !names.includes(chosen)) options.unshift(new Option(`${chosen} (missing)`, chosen));
  const texts = (all) => JSON.stringify(Array.from(all, (option) => option.text));
  if (texts(options) !== texts(menu.options)) menu.replaceChildren(...options); // which closes an open menu
  menu.value = chosen;
}

/** A checkbox for each layer. What the user has ticked lasts while the scene's layers stay the same. */
export class LayerMenu {
  #element;
  #offered = "";

  constructor(element) {
    this.#element = element;
  }

  /** The `order` of each layer that is to be drawn. */
  get chosen() {
    return Array.from(this.#element.querySelectorAll(":checked"), (box) => Number(box.value));
  }

  offer(layers) {
    const rows = layers.flatMap(({ scene, name, kind, order, visible }, index) => {
      // LDtk shows an IntGrid's colours only if it has no tiles, which would be the next layer.
      const has_tiles = kind === "integers" && layers[index + 1]?.name === name;
      return kind === "group" ? [] : { scene, text: `${name} (${kind})`, order, checked: visible && !has_tiles };
    });
    if (this.#offered === (this.#offered = JSON.stringify(rows))) return;
    this.#element.replaceChildren();
    for (const { text, order, checked } of rows) {
      const label = document.createElement("label");
      const box = Object.assign(document.createElement("input"), { type: "checkbox", value: order, checked });
      label.append(box, ` ${text}`);
      this.#element.prepend(label); // the front layer first, as in the editors
    }
  }
}
