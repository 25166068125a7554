// Sizes as nested rectangles on a canvas.

/** Files as a tree of folders. Each node has a size, and each folder its children, largest first. */
function folderTree(files) {
  const root = { name: "built", path: "", size: 0, children: [] };
  const folders = new Map([["", root]]);
  const add = (path, node) => {
    const slash = path.lastIndexOf("/");
    const above = path.slice(0, Math.max(slash, 0));
    if (!folders.has(above)) folders.set(above, add(above, { size: 0, children: [] }));
    Object.assign(node, { path, name: path.slice(slash + 1), parent: folders.get(above) });
    node.parent.children.push(node);
    return node;
  };
  for (const file of files) {
    const leaf = add(file.key, { file, size: file.size });
    for (let folder = leaf.parent; folder; folder = folder.parent) folder.size += file.size;
  }
  for (const folder of folders.values()) folder.children.sort((a, b) => b.size - a.size);
  return root;
}

/** Divides a rectangle among a folder's children, in rows that keep each nearly square. */
function* squarify({ children, size }, x, y, w, h) {
  const scale = (w * h) / size;
  for (let first = 0, end = 0; first < children.length && children[first].size; first = end) {
    const side = Math.min(w, h);
    let area = 0;
    for (let best = Infinity; end < children.length && children[end].size; end++) {
      const smallest = children[end].size * scale;
      const square = ((area + smallest) / side) ** 2;
      const worst = Math.max((children[first].size * scale) / square, square / smallest);
      if (worst > best) break;
      best = worst;
      area += smallest;
    }
    const depth = area / side;
    const isColumn = w >= h;
    let along = 0;
    for (const node of children.slice(first, end)) {
      const length = (node.size * scale) / depth;
      yield isColumn ? [node, x, y + along, depth, length] : [node, x + along, y, length, depth];
      along += length;
    }
    [x, y, w, h] = isColumn ? [x + depth, y, w - depth, h] : [x, y + depth, w, h - depth];
  }
}

/** Draws a folder, and returns a function from a mouse event to the node under it. */
function drawTreemap(canvas, folder, colourOf, sizeText) {
  const TITLE = 18;
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  const ink = getComputedStyle(canvas).color;
  const drawn = [];

  const label = (node, colour, x, y, w) => {
    pen.save();
    pen.beginPath();
    pen.rect(x, y, w - 4, TITLE);
    pen.clip();
    pen.fillStyle = colour;
    const whole = `${node.name}  ${sizeText(node.size)}`;
    pen.fillText(pen.measureText(whole).width < w - 8 ? whole : node.name, x + 4, y + 13);
    pen.restore();
  };
  const draw = (parent, ...rectangle) => {
    for (const [node, x, y, w, h] of squarify(parent, ...rectangle)) {
      const gap = Math.min(1, w / 5, h / 5);
      const hasLabel = w > 44 && h > (node.file ? TITLE : 2.5 * TITLE);
      drawn.push([node, x, y, w, h]);
      if (node.file || hasLabel) {
        pen.fillStyle = node.file ? colourOf(node.file) : "#8883";
        pen.fillRect(x, y, w - gap, h - gap);
      }
      if (hasLabel) label(node, node.file ? "#111" : ink, x, y, w);
      if (node.file) continue;
      if (hasLabel) draw(node, x + 3, y + TITLE, w - 6, h - TITLE - 3);
      else draw(node, x, y, w - gap, h - gap);
    }
  };
  draw(folder, 0, 0, width, height);
  return ({ offsetX: left, offsetY: top }) =>
    drawn.findLast(([, x, y, w, h]) => left >= x && left < x + w && top >= y && top < y + h)?.[0];
}
