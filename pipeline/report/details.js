// The dialog about one file or rule. Its links lead to others, and Back returns to each as it was left.

const dialog = find("dialog");
const visited = [];

const pathLink = (path, text = path) => link(text, () => showPath(path));
const fileLink = (file) => pathLink(pathOf(file), file.key);
const paths = (title, items) => listing(title, items, (path) => pathLink(path));

/** Copying mirrored files and removing left-over ones are tasks too, but have no details. */
function ruleLink(name) {
  const text = name.replace(/^assets:/, "").replace(/%(25|2A|3A|3D)/g, decodeURIComponent); // escaped for doit
  return rules.has(name) ? link(text, () => showRule(rules.get(name))) : text;
}

function showDetails(title, ...parts) {
  if (!dialog.open) visited.length = 0;
  else visited.push({ nodes: [...find("#details").children], focus: document.activeElement, top: dialog.scrollTop });
  const heading = element("h2", { id: "subject", tabIndex: -1 }, title);
  display({ nodes: [heading, ...parts.flat()], focus: heading, top: 0 });
}

function display({ nodes, focus, top }) {
  find("#details").replaceChildren(...nodes);
  find("#back").hidden = !visited.length;
  if (!dialog.open) dialog.showModal();
  focus.focus();
  dialog.scrollTop = top;
}

find("#back").onclick = () => display(visited.pop());

function thumbnail(file) {
  const { width, height, picture } = previews.get(file);
  return element("img", { src: picture, className: Math.max(width, height) <= 128 ? "small" : "", alt: file.key });
}

function previewOf(file) {
  if (whyNoPreview.has(file)) return [element("p", {}, `It has no preview: ${whyNoPreview.get(file)}.`)];
  if (!previews.has(file)) return [];
  const { width, height, whole, is_reduced } = previews.get(file);
  const image = element("img", { src: whole, alt: file.key });
  const frame = () => element("div", { className: "whole", tabIndex: 0, role: "group", ariaLabel: "Full size" }, image);
  const note = is_reduced ? `, reduced here. The file itself is ${pathOf(file)}` : "";
  const caption = whole
    ? link(`See it at full size, ${width} × ${height}`, () => showDetails(file.key, frame()))
    : quiet(`${width} × ${height}${note}`);
  return [thumbnail(file), element("p", {}, caption)];
}

const originsOf = (rule, inputs = rule.inputs) => [
  ...listing("Error", report.failures[rule.name] ? [report.failures[rule.name]] : [], message),
  ...listing("Warnings", rule.warnings, message),
  ...paths("Made from", inputs),
  ...paths("Also read", rule.also_read),
  ...listing("Tools", rule.tools, String),
];

function showPath(path) {
  const file = files.get(path);
  showDetails(
    file ? file.key : path,
    file ? element("p", {}, quiet(`${size(file.size)}, ${file.folder}`)) : [],
    file?.left_over ? element("p", {}, "Nothing makes it any more, so the next build removes it.") : [],
    previewOf(file),
    file?.source ? paths("Copied from", [file.source]) : [],
    file?.rule ? [...listing("Rule", [file.rule], ruleLink), ...originsOf(rules.get(file.rule), file.inputs)] : [],
    paths("Goes into", productsOf(path).map(pathOf)),
  );
}

function lastRun({ name, seconds, restored, worker, reason }) {
  if (!reason) return "It has not run.";
  const verb = name in report.failures ? "failed. It ran" : restored ? "was restored" : "ran";
  return `It ${verb}${worker ? ` on ${worker}` : ""} because ${reason}. Time: ${time(seconds)}.`;
}

function showRule(rule) {
  const stale = report.why_out_of_date[rule.name];
  showDetails(
    rule.name,
    element("p", {}, quiet(lastRun(rule))),
    stale ? element("p", {}, `It is out of date because ${stale}.`) : [],
    originsOf(rule),
    paths("Writes", rule.outputs.map(pathOf)),
  );
}
