// Fills the page's sections, from the top.

function section(name, headings, items, cellsOf) {
  find(name).hidden = !items.length;
  find(name).append(table(headings, items, cellsOf));
}

function showTitle() {
  document.title = find("h1").textContent = `Assets of ${report.project}`;
  const options = Object.entries(report.options).map(([name, value]) => `${name}=${value ?? "(not shown)"}`);
  find("#options").textContent = options.join(", ");
}

const excess = (budget) => size(budget.size - budget.limit);

function showProblems() {
  const ofRules = report.rules.flatMap((rule) => rule.warnings.map((text) => [rule.name, text]));
  const warnings = [...report.warnings.map((text) => ["", text]), ...ofRules];
  const stale = Object.entries(report.why_out_of_date).filter(([task]) => !(task in report.failures));
  const exceeded = report.budgets.filter((budget) => budget.size > budget.limit);
  const group = (noun, items, cellOf) => listing(count(items.length, noun), items, cellOf);
  const withRule = ([task, text]) => element("div", {}, element("div", {}, ruleLink(task)), message(text));
  const overspent = (budget) => `${budget.glob} is ${excess(budget)} over its budget of ${size(budget.limit)}`;
  const groups = [
    ...group("failed rule", Object.entries(report.failures), withRule),
    ...group("exceeded budget", exceeded, overspent),
    ...group("warning", warnings, withRule),
    ...group("out-of-date task", stale, ([task, reason]) => withRule([task, `because ${reason}`])),
  ];
  if (stale.length) {
    groups.push(element("p", {}, "The figures below count the files as they are now. Run doit to update them."));
  }
  find("#problems").append(...groups);
  find("#problems").hidden = !groups.length;
  find("#no-problems").hidden = groups.length > 0;
}

function showTotals() {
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

function showFiles() {
  const matching = filesMatching(find("input").value);
  const list = table(["File", "#Size", "From"], matching, (file) => [
    element("span", {}, fileLink(file), quiet(file.folder === "built" ? "" : ` ${file.folder}`)),
    size(file.size),
    file.rule ? ruleLink(file.rule) : quiet(file.source ?? "left over"),
  ]);
  find("#matches").textContent = count(matching.length, "file");
  find("#files > div").replaceChildren(list);
}

function showPreviews() {
  find("#previews").hidden = !previews.size && !whyNoPreview.size;
  for (const [file, { width, height }] of previews) {
    const button = pathLink(pathOf(file), Object.assign(thumbnail(file), { alt: "" }));
    button.append(file.key);
    find("#pictures").append(element("div", {}, button, quiet(`${width} × ${height}, ${size(file.size)}`)));
  }
  const title = `${count(whyNoPreview.size, "image")} without a preview`;
  find("#previews").append(...listing(title, [...whyNoPreview], ([file]) => fileLink(file), ([, reason]) => reason));
}

showTitle();
showProblems();
showTotals();
section("#budgets", ["Files", "#Size", "#Budget", "Used"], report.budgets, (budget) => {
  const used = budget.size / budget.limit || 0;
  const words = used > 1 ? `Exceeded by ${excess(budget)}` : `${(used * 100).toFixed(1)}% used`;
  return [budget.glob, size(budget.size), size(budget.limit), element("div", {}, words, bar(used))];
});
showFiles();
find("input").oninput = showFiles;
section("#rules", ["Rule", "#Time", ""], report.rules, (rule) => {
  const note = rule.name in report.failures ? " failed" : rule.restored ? " restored" : "";
  const name = element("span", {}, ruleLink(rule.name), quiet(note));
  return [name, time(rule.seconds), bar(rule.seconds / report.rules[0].seconds)];
});
section("#duplicates", ["Files", "#Copies", "#Wasted"], report.duplicates, ({ keys, wasted }) => {
  const copies = keys.map((key) => `${report.folders.built}/${key}`);
  const text = keys.slice(0, 3).join(", ") + (keys.length > 3 ? ", ..." : "");
  const show = () => showDetails("Duplicates", paths("These have the same bytes", copies));
  return [link(text, show), keys.length, size(wasted)];
});
showPreviews();
showFolder(folderTree(shipped), showLegend());
