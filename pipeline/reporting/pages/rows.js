// Search, sort and choose the explained rows. `table/rows_page.py` describes the data.
"use strict";

const PAGE = 15;
const [RAISES, LOWERS] = ["#d55e00", "#0072b2"];
const { columns, rows, outputs } = JSON.parse(document.querySelector(".browser").dataset.rows);
const [search, sort, descending, output] = ["search", "sort", "descending", "output"].map(byId);
const collator = new Intl.Collator("en", { numeric: true });
const shown = [...columns.keys()].filter((index) => columns[index].shown);
let matches = rows;
let first = 0;
let chosen = rows.find((row) => `#row-${row.name}` === location.hash) ?? rows[0];

function byId(id) {
  return document.getElementById(id);
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function number(text) {
  return parseFloat(text.replace(/^>99.9/, "100").replace(/^<0.1/, "0"));
}

function cellOf(tag, index, content) {
  return element(tag, { className: columns[index].shown === "always" ? "" : "extra" }, content);
}

function filterAndSort() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const [column, sign] = [sort.selectedIndex, descending.checked ? -1 : 1];
  const { isNumber } = columns[column];
  const compare = (x, y) => (isNumber ? number(x) - number(y) : collator.compare(x, y));
  matches = rows
    .filter((row) => words.every((word) => row.cells.some((cell) => cell.toLowerCase().includes(word))))
    .sort(({ cells: { [column]: x } }, { cells: { [column]: y } }) => (x && y ? sign * compare(x, y) : !x - !y));
  document.querySelectorAll("th").forEach((heading, place) => {
    heading.ariaSort = shown[place] !== column ? null : descending.checked ? "descending" : "ascending";
  });
  turnTo(0);
}

function turnTo(start) {
  first = start;
  const lines = matches.slice(first, first + PAGE).map((row) => {
    const cells = shown.map((index) =>
      cellOf("td", index, index ? row.cells[index] : element("button", { ariaLabel: `Row ${row.name}` }, row.name)),
    );
    return element("tr", { onclick: () => choose(row), row }, ...cells);
  });
  document.querySelector("tbody").replaceChildren(...lines);
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= matches.length;
  byId("count").textContent = lines.length ? `${first + 1} to ${first + lines.length} of ${matches.length}` : "No row matches.";
  markChosen();
}

function markChosen() {
  for (const line of document.querySelectorAll("tbody tr")) line.ariaCurrent = line.row === chosen ? "true" : null;
}

function choose(row) {
  chosen = row;
  location.replace(`#row-${row.name}`);
  markChosen();
  describe();
  byId("chosen").scrollIntoView({ block: "nearest" });
}

function describe() {
  byId("name").textContent = chosen.title;
  byId("verdict").textContent = chosen.verdict;
  output.replaceChildren(...chosen.waterfalls.map((waterfall) => new Option(outputs[waterfall.output])));
  output.disabled = chosen.waterfalls.length === 1;
  drawWaterfall();
}

function drawWaterfall() {
  const { start, end, steps } = chosen.waterfalls[output.selectedIndex];
  const edges = [0];
  for (const [, value] of steps) edges.push(edges.at(-1) + value);
  const [low, high] = [Math.min(...edges), Math.max(...edges)];
  const line = (label, from, to, colour, text) => {
    const [left, width] = [Math.min(from, to) - low, Math.abs(to - from)].map((x) => `${(100 * x) / (high - low || 1)}%`);
    const bar = element("div", {});
    Object.assign(bar.style, { left, width, background: colour });
    return [element("span", {}, label), element("div", { className: "track" }, bar), element("span", {}, text)];
  };
  const mark = (label, at, text) => line(element("b", {}, label), at, at, "#1c2128", element("b", {}, text));
  byId("waterfall").replaceChildren(
    ...mark("Average prediction", 0, start),
    ...steps.flatMap(([label, value, text], index) =>
      line(label, edges[index], edges[index + 1], value > 0 ? RAISES : LOWERS, text),
    ),
    ...mark("This row", edges.at(-1), end),
  );
}

function sortBy(index) {
  descending.checked = sort.selectedIndex === index && !descending.checked;
  sort.selectedIndex = index;
  filterAndSort();
}

sort.append(...columns.map((column) => new Option(column.name)));
document.querySelector("thead tr").append(
  ...shown.map((index) => {
    const { name } = columns[index];
    return cellOf("th", index, element("button", { title: name, onclick: () => sortBy(index) }, name));
  }),
);
for (const control of [search, sort, descending]) control.addEventListener("input", filterAndSort);
output.addEventListener("input", drawWaterfall);
byId("previous").addEventListener("click", () => turnTo(first - PAGE));
byId("next").addEventListener("click", () => turnTo(first + PAGE));
filterAndSort();
describe();
