// "What ships": one folder at a time, as a treemap and as a table.

const COLOURS = ["#7db3f0", "#f2b35e", "#86cf9a", "#ee8f98", "#b9a0ec", "#6fd0d3", "#dcd467", "#e3a2d2"];
const OTHER_COLOUR = "#b4bac4";

/** Gives the heaviest extensions a colour each. */
function showLegend() {
  const extensionOf = (file) => /\.[^./]+$/.exec(file.key)?.[0].toLowerCase() ?? "no extension";
  const sizes = new Map();
  for (const file of shipped) sizes.set(extensionOf(file), (sizes.get(extensionOf(file)) ?? 0) + file.size);
  const heaviest = [...sizes].sort((a, b) => b[1] - a[1]);
  const others = heaviest.splice(COLOURS.length);
  const colours = new Map(heaviest.map(([extension], rank) => [extension, COLOURS[rank]]));
  if (others.length) heaviest.push(["others", sum(others, ([, bytes]) => bytes)]);
  for (const [name, bytes] of heaviest) {
    const swatch = element("i", { style: `background: ${colours.get(name) ?? OTHER_COLOUR}` });
    find("#legend").append(element("span", {}, swatch, `${name} `, quiet(size(bytes))));
  }
  return (file) => colours.get(extensionOf(file)) ?? OTHER_COLOUR;
}

function showFolder(folder, colourOf) {
  const open = (node) => {
    if (node.file) return showPath(pathOf(node.file));
    showFolder(node, colourOf);
    find("#trail b").focus(); // the button that was pressed has gone
  };
  const steps = [];
  for (let each = folder.parent; each; each = each.parent) steps.unshift(link(each.name, open.bind(null, each)), " / ");
  const here = element("b", { tabIndex: -1, ariaCurrent: "location" }, folder.name);
  find("#trail").replaceChildren(...steps, here, " ", quiet(size(folder.size)));
  const contents = table(["Folder or file", "#Size", ""], folder.children, (node) => [
    link(node.file ? node.name : `${node.name}/`, () => open(node)),
    size(node.size),
    bar(node.size / folder.size),
  ]);
  find("#contents").replaceChildren(contents);
  showTreemap(folder, colourOf, open);
}

function showTreemap(folder, colourOf, open) {
  const canvas = find("canvas");
  const nodeAt = drawTreemap(canvas, folder, colourOf, size);
  const point = (node) => {
    find("#pointed").textContent = node ? `${node.path}: ${size(node.size)}` : "Click a folder or a file.";
  };
  point();
  canvas.onmousemove = (event) => point(nodeAt(event));
  canvas.onmouseleave = () => point();
  canvas.onclick = (event) => {
    let node = nodeAt(event);
    if (!node) return;
    while (node.parent !== folder) node = node.parent;
    open(node);
  };
  window.onresize = darkTheme.onchange = () => showTreemap(folder, colourOf, open);
}

const darkTheme = matchMedia("(prefers-color-scheme: dark)");
