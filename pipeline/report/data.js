"use strict";
// The report's data, and how its files lead to each other. page.py joins all the scripts into one, this one first.

const report = JSON.parse(document.getElementById("data").textContent);
const pathOf = (file) => `${report.folders[file.folder]}/${file.key}`;
const shipped = report.files.filter((file) => file.folder === "built");
const files = new Map(report.files.map((file) => [pathOf(file), file]));
const rules = new Map(report.rules.map((rule) => [rule.name, { ...rule, outputs: [] }]));
for (const file of report.files) rules.get(file.rule)?.outputs.push(file);

const previews = new Map(report.previews.map((preview) => [report.files[preview.file], preview]));
const whyNoPreview = new Map(
  Object.entries(report.no_preview).flatMap(([reason, numbers]) => numbers.map((at) => [report.files[at], reason])),
);

/** For each path that is read, the lists of files that it goes into. A rule's inputs all share one list. */
const products = new Map();
function leadTo(outputs, paths) {
  for (const path of paths) {
    if (!products.has(path)) products.set(path, []);
    products.get(path).push(outputs);
  }
}
for (const file of report.files) leadTo([file], file.source ? [file.source] : (file.inputs ?? []));
for (const rule of rules.values()) {
  leadTo(rule.outputs.filter((file) => !file.inputs), rule.inputs);
  leadTo(rule.outputs, rule.also_read);
}
const productsOf = (path) => [...new Set(products.get(path)?.flat())];

/** The files that have this text in their key or their rule, or in a path that they come from by any number of rules. */
function filesMatching(text) {
  const has = (name) => name.toLowerCase().includes(text.trim().toLowerCase());
  const makerOf = (file) => (file.left_over ? "left over" : (file.rule ?? ""));
  const found = new Set(report.files.filter((file) => has(file.key) || has(makerOf(file))));
  const lists = new Set([...products.keys()].filter(has).flatMap((path) => products.get(path)));
  for (const list of lists) {
    for (const file of list) {
      found.add(file);
      products.get(pathOf(file))?.forEach((further) => lists.add(further));
    }
  }
  return report.files.filter((file) => found.has(file));
}
