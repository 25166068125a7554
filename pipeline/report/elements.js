// Figures as words, and the elements that the page is made of. Names are put into the page as text nodes only.

const FIRST_ROWS = 15;
const MORE_ROWS = 200;

const find = (selector) => document.querySelector(selector);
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

const link = (content, onclick) => element("button", { className: "link", onclick }, content);
const quiet = (text) => element("span", { className: "quiet" }, text);
const message = (text) => element("span", { className: "message" }, text);

function bar(fraction) {
  const filled = element("div", { style: `width: ${Math.min(fraction || 0, 1) * 100}%` });
  return element("div", { className: fraction > 1 ? "bar bad" : "bar" }, filled);
}

/** Rows are made only as they are asked for. A heading that starts with # is over numbers. */
function table(headings, items, cellsOf) {
  const titles = headings.map((heading) => heading.replace("#", ""));
  const cell = (tag, content, column) => {
    const made = element(tag, { className: headings[column].startsWith("#") ? "number" : "" }, content);
    made.dataset.title = titles[column]; // for a narrow screen, which has no row of headings
    return made;
  };
  const row = (tag, cells) => element("tr", {}, ...cells.map((content, column) => cell(tag, content, column)));
  const head = element("thead", { hidden: !titles.some(Boolean) }, row("th", titles));
  const body = element("tbody");
  const more = element("button", { className: "more" });
  const grow = (rows) => {
    const shown = body.children.length;
    body.append(...items.slice(shown, shown + rows).map((item) => row("td", cellsOf(item))));
    const left = items.length - body.children.length;
    Object.assign(more, { textContent: `Show more (${left.toLocaleString("en")} left)`, hidden: !left });
    return body.children[shown];
  };
  more.onclick = () => {
    const first = grow(MORE_ROWS);
    (first.querySelector("button") ?? Object.assign(first, { tabIndex: -1 })).focus();
  };
  grow(FIRST_ROWS);
  return element("div", {}, element("table", {}, head, body), more);
}

/** A titled table without headings, or nothing if there are no items. */
function listing(title, items, ...cellsOf) {
  const list = table(cellsOf.map(() => ""), items, (item) => cellsOf.map((cellOf) => cellOf(item)));
  return items.length ? [element("h3", {}, title), list] : [];
}
