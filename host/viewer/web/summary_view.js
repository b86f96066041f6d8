// The summary of the whole run, with what is wrong first.
import { data } from "./data.js";
import { box, element } from "./dom.js";
import { showSource } from "./state.js";

const ADVICE_KINDS = ["Warning", "Note", "Advice"];

/** @param {Summary} summary @param {string} name */
export function summaryValue(summary, name) {
  return summary.rows.find((row) => row["Metric Name"] === name)?.["Metric Value"] ?? "";
}

/** @param {Summary} summary @param {string} prefix */
function noticesOf(summary, prefix) {
  return ADVICE_KINDS.flatMap((kind) =>
    summary.rows.filter((row) => row["Metric Name"] === kind).map((row) => notice(kind, prefix + row["Metric Value"])));
}

/** @param {string} kind @param {string} text */
export function notice(kind, text) {
  return box(`notice ${kind.toLowerCase()}`, element("strong", {}, kind), text);
}

/** @param {string} title @param {TextTable} table */
function tableCard(title, table) {
  /** @param {string} text */
  const alignment = (text) => (/^-?[\d.]+[s%]?$/.test(text) ? "number" : "");
  const headers = table.columns.map((name) => element("th", { className: alignment(table.rows[0]?.[name] ?? "") }, name));
  const rows = table.rows.map((row) => {
    const open = () => showSource(row[table.columns[0]]);
    const cells = table.columns.map((name) => element("td", { className: alignment(row[name]), title: row[name] }, row[name]));
    return element("tr", { tabIndex: 0, ondblclick: open, onkeydown: (event) => event.key === "Enter" && open() }, ...cells);
  });
  return box("card wide", element("h2", {}, title), element("table", {}, element("tr", {}, ...headers), ...rows));
}

/** One card for each section. @param {Summary} summary */
function valueCards(summary) {
  /** @type {HTMLElement[]} */
  const cards = [];
  for (const { "Hierarchy Level": level, "Metric Name": name, "Metric Value": value } of summary.rows) {
    if (level === "0") cards.push(box("card", element("h2", {}, cards.length === 0 ? "Totals" : name)));
    if (value !== "" && !ADVICE_KINDS.includes(name)) cards.at(-1)?.append(box("fact", element("span", {}, name), element("span", {}, value)));
  }
  return cards;
}

export function summaryView() {
  const figures = ["Elapsed Time", "CPU Time", "Sample Count", "Lost Samples", "Incomplete Stacks"].map((name) =>
    box("figure", element("b", {}, summaryValue(data.summary, name)), name));
  return box(
    "summary",
    ...noticesOf(data.summary, ""),
    ...(data.baselineSummary ? noticesOf(data.baselineSummary, "In the first result: ") : []),
    ...data.folded.map((text) => notice("Folded", text)),
    box("figures", ...figures),
    box("cards", ...Object.entries(data.summary.tables).map(([title, table]) => tableCard(title, table)), ...valueCards(data.summary)),
  );
}
