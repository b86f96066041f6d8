// The summary of the whole run, with what is wrong first.
import { NONE, data } from "./data.js";
import { box, element, notice } from "./dom.js";
import { showSource } from "./state.js";

/** In the order in which they are shown. */
const NOTICE_ROLES = /** @type {const} */ (["warning", "note", "advice"]);

/**
 * @param {Summary} summary
 * @param {EntryRole} role
 */
export function entriesWithRole(summary, role) {
  return summary.entries.filter((entry) => entry.role === role);
}

/**
 * @param {Summary} summary
 * @param {string} prefix Goes before each text.
 */
function noticesOf(summary, prefix) {
  return NOTICE_ROLES.flatMap((role) =>
    entriesWithRole(summary, role).map((entry) => notice(role, prefix + entry.value)),
  );
}

/**
 * The class that aligns a cell with this text.
 * @param {string} text
 */
function alignmentOf(text) {
  const isNumber = /^-?[\d.]+[s%]?$/.test(text);
  return isNumber ? "number" : "";
}

/**
 * A row that leads to the source of the function in its first cell.
 * @param {string[]} texts
 * @param {number} fn The function itself, or NONE.
 */
function summaryTableRow(texts, fn) {
  const cells = texts.map((text) => element("td", { className: alignmentOf(text), title: text }, text));
  const row = element("tr", { tabIndex: 0 }, ...cells);
  row.ondblclick = () => showSource(texts[0], fn);
  row.onkeydown = (event) => {
    if (event.key === "Enter") showSource(texts[0], fn);
  };
  return row;
}

/**
 * @param {string} title
 * @param {SummaryTable} table
 */
function tableCard(title, { columns, rows, functions }) {
  const [firstRow = []] = rows;
  const headers = columns.map((name, column) =>
    element("th", { className: alignmentOf(firstRow[column] ?? "") }, name),
  );
  const body = rows.map((texts, index) => summaryTableRow(texts, functions[index] ?? NONE));
  const table = element("table", {}, element("tr", {}, ...headers), ...body);
  return box("card wide", element("h2", {}, title), table);
}

/**
 * One card for each section.
 * @param {Summary} summary
 */
function valueCards(summary) {
  /** @type {HTMLElement[]} */
  const cards = [];
  for (const { level, role, name, value } of summary.entries) {
    if (level === 0) {
      // The first section starts with a value, and has no title of its own.
      const title = cards.length === 0 ? "Totals" : name;
      cards.push(box("card", element("h2", {}, title)));
    }
    const isNotice = NOTICE_ROLES.some((noticeRole) => noticeRole === role);
    if (value === "" || isNotice) continue;
    cards.at(-1)?.append(box("fact", element("span", {}, name), element("span", {}, value)));
  }
  return cards;
}

export function summaryView() {
  const { summary, baselineSummary } = data;
  const notices = noticesOf(summary, "");
  if (baselineSummary) notices.push(...noticesOf(baselineSummary, "In the first result: "));
  notices.push(...data.folded.map((text) => notice("folded", text)));

  const figures = entriesWithRole(summary, "headline").map(({ name, value }) =>
    box("figure", element("b", {}, value), name),
  );
  const tableCards = Object.entries(summary.tables).map(([title, table]) => tableCard(title, table));
  return box("summary", ...notices, box("figures", ...figures), box("cards", ...tableCards, ...valueCards(summary)));
}
