// Names are put into the page as text nodes only.

const COLOURS = ["#7db3f0", "#f2b35e", "#86cf9a", "#ee8f98", "#b9a0ec", "#6fd0d3", "#dcd467", "#e3a2d2"];
const OTHER_COLOUR = "#b4bac4";
const FIRST_ROWS = 15;
const MORE_ROWS = 200;

const find = (selector) => document.querySelector(selector);
const report = JSON.parse(find("#data").textContent);
const pathOf = (file) => `${report.folders[file.folder]}/${file.key}`;
const shipped = report.files.filter((file) => file.folder === "built");
const files = new Map(report.files.map((file) => [pathOf(file), file]));
const rules = new Map(report.rules.map((rule) => [rule.name, { ...rule, outputs: [] }]));
const previews = new Map(report.previews.map(([number, ...preview]) => [report.files[number], preview]));
for (const file of report.files) rules.get(file.rule)?.outputs.push(pathOf(file));

const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const time = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

function size(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  for (; bytes >= 999.5 && units.length > 1; units.shift()) bytes /= 1000;
  return `${Number(bytes.toPrecision(3))} ${units[0]}`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const link = (text, onclick) => element("button", { className: "link", onclick }, text);
const quiet = (text) => element("span", { className: "quiet" }, text);
const pathLink = (path, text = path) => link(text, () => showPath(path));
const ruleLink = (name) => link(name.replace(/^assets:/, ""), () => showRule(rules.get(name)));

function bar(fraction) {
  const filled = element("div", { style: `width: ${Math.min(fraction || 0, 1) * 100}%` });
  return element("div", { className: fraction > 1 ? "bar bad" : "bar" }, filled);
}

/** Rows are made only as they are asked for. A heading that starts with # is over numbers. */
function table(headings, items, cellsOf) {
  const classOf = (column) => ({ className: headings[column].startsWith("#") ? "number" : "" });
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell, at) => element(tag, classOf(at), cell)));
  const head = element("thead", {}, row("th", headings.map((heading) => heading.replace("#", ""))));
  const body = element("tbody");
  const more = element("button", { className: "more", onclick: () => grow(MORE_ROWS) });
  const grow = (rows) => {
    const shown = body.children.length;
    body.append(...items.slice(shown, shown + rows).map((item) => row("td", cellsOf(item))));
    const left = items.length - body.children.length;
    more.textContent = `Show more (${left.toLocaleString("en")} left)`;
    if (!left) more.remove();
  };
  const whole = element("div", {}, element("table", {}, head, body), more);
  grow(FIRST_ROWS);
  return whole;
}

function section(name, headings, items, cellsOf) {
  find(name).hidden = !items.length;
  find(name).append(table(headings, items, cellsOf));
}

function picture(file) {
  const [width, height, src] = previews.get(file);
  const className = Math.max(width, height) <= 128 ? "small" : "";
  return element("img", { src, className, alt: file.key, onclick: () => showPath(pathOf(file)) });
}

function showDetails(title, ...parts) {
  find("#details").replaceChildren(element("h2", {}, title), ...parts.flat());
  if (!find("dialog").open) find("dialog").showModal();
  find("dialog").scrollTop = 0;
}

const listing = (title, items, cellOf = pathLink) =>
  items.length ? [element("h3", {}, title), table([""], items, (item) => [cellOf(item)])] : [];

const originsOf = (rule) => [
  ...listing("Made from", rule.inputs),
  ...listing("Also read", rule.also_read),
  ...listing("Tools", rule.tools, String),
  ...listing("Warnings", rule.warnings, (text) => element("span", { className: "warning" }, text)),
];

function showPath(path) {
  const file = files.get(path);
  const readers = report.rules.filter((rule) => rule.inputs.includes(path) || rule.also_read.includes(path));
  const copies = report.files.filter((each) => each.source === path).map(pathOf);
  const products = [...copies, ...readers.flatMap((rule) => rules.get(rule.name).outputs)];
  showDetails(
    file ? file.key : path,
    file ? element("p", {}, quiet(`${size(file.size)}, ${file.folder}`)) : [],
    previews.has(file) ? picture(file) : [],
    file?.source ? listing("Copied from", [file.source]) : [],
    file?.rule ? [...listing("Rule", [file.rule], ruleLink), ...originsOf(rules.get(file.rule))] : [],
    listing("Goes into", products),
  );
}

function lastRun({ restored, reason }) {
  return reason ? `${restored ? "restored" : "ran"} because ${reason}` : "has not run, or failed";
}

function showRule(rule) {
  const summary = element("p", {}, quiet(`${time(rule.seconds)}; ${lastRun(rule)}`));
  showDetails(rule.name, summary, originsOf(rule), listing("Writes", rule.outputs));
}

function showTotals() {
  document.title = find("h1").textContent = `Assets of ${report.project}`;
  find("#options").textContent = Object.entries(report.options).map((pair) => pair.join("=")).join(", ");
  const mirrored = shipped.filter((file) => file.source).length;
  const totals = [
    [size(report.size), "shipped"],
    [count(shipped.length, "file"), `${mirrored.toLocaleString("en")} mirrored`],
    [time(sum(report.rules, (rule) => rule.seconds)), `in ${count(report.rules.length, "rule")}`],
    [size(sum(report.duplicates, (group) => group.wasted)), "in duplicates"],
  ];
  for (const [figure, words] of totals) {
    find("#totals").append(element("div", {}, element("b", {}, figure), quiet(words)));
  }
}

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
  const canvas = find("canvas");
  const trail = [];
  for (let each = folder; each; each = each.parent) trail.unshift(each);
  const steps = trail.flatMap((each) => [link(each.name, () => showFolder(each, colourOf)), " / "]);
  find("#trail").replaceChildren(...steps, quiet(size(folder.size)));
  const nodeAt = drawTreemap(canvas, folder, colourOf, size);
  const point = (node) => {
    const hint = "Click a folder to enter it, and a file to see what it came from.";
    find("#pointed").textContent = node ? `${node.path}: ${size(node.size)}` : hint;
  };
  point();
  canvas.onmousemove = (event) => point(nodeAt(event));
  canvas.onmouseleave = () => point();
  canvas.onclick = (event) => {
    let node = nodeAt(event);
    if (!node) return;
    while (node.parent !== folder) node = node.parent;
    if (node.file) showPath(pathOf(node.file));
    else showFolder(node, colourOf);
  };
  window.onresize = () => showFolder(folder, colourOf);
}

function showFiles() {
  const wanted = find("input").value.toLowerCase();
  const matches = (file) => `${file.key}\n${file.source ?? file.rule}`.toLowerCase().includes(wanted);
  const matching = report.files.filter(matches);
  const list = table([count(matching.length, "file"), "#Size", "From"], matching, (file) => [
    element("span", {}, pathLink(pathOf(file), file.key), quiet(file.folder === "built" ? "" : ` ${file.folder}`)),
    size(file.size),
    file.rule ? ruleLink(file.rule) : quiet(file.source),
  ]);
  find("#files > div").replaceChildren(list);
}

function showPreviews() {
  find("#previews").hidden = !previews.size;
  for (const [file, [width, height]] of previews) {
    const facts = element("div", { className: "quiet" }, `${width} × ${height}, ${size(file.size)}`);
    const caption = element("figcaption", {}, pathLink(pathOf(file), file.key), facts);
    find("#previews > div").append(element("figure", {}, picture(file), caption));
  }
}

showTotals();
section("#stale", ["Task"], report.out_of_date, (task) => [task]);
section("#budgets", ["Files", "#Size", "#Budget", ""], report.budgets, (budget) => [
  element("span", { className: budget.size > budget.limit ? "bad" : "" }, budget.glob),
  size(budget.size),
  size(budget.limit),
  bar(budget.size / budget.limit),
]);
section("#rules", ["Rule", "#Time", ""], report.rules, (rule) => [
  element("span", {}, ruleLink(rule.name), quiet(rule.restored ? " restored" : "")),
  time(rule.seconds),
  bar(rule.seconds / report.rules[0].seconds),
]);
section("#duplicates", ["Files", "#Copies", "#Wasted"], report.duplicates, ({ keys, wasted }) => {
  const paths = keys.map((key) => `${report.folders.built}/${key}`);
  const text = keys.slice(0, 3).join(", ") + (keys.length > 3 ? ", ..." : "");
  const show = () => showDetails("Duplicates", listing("These have the same bytes", paths));
  return [link(text, show), keys.length, size(wasted)];
});
showFiles();
find("input").oninput = showFiles;
showPreviews();
showFolder(folderTree(shipped), showLegend());
