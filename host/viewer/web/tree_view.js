// The top-down and bottom-up tables.
import { data, formatAmount, formatShare, moduleOf } from "./data.js";
import { box, button, element, heatCell, menu } from "./dom.js";
import { LongList } from "./long_list.js";
import { go, showSource } from "./state.js";
import { GROUP_LEVELS, callees, callers, rootOf, selectedItems } from "./trees.js";

/** @typedef {{ branch: Branch, depth: number, isOpen: boolean }} TreeRow */

/** The rows of a branch, opened wherever `opens` says so. @param {TreeRow} top @param {(row: TreeRow, count: number) => boolean} opens */
function unfold(top, opens) {
  const rows = [];
  for (let pending = [top], row; (row = pending.pop()); ) {
    row.isOpen = opens(row, rows.length) && row.branch.children().length > 0;
    rows.push(row);
    const children = row.isOpen ? row.branch.children() : [];
    for (let index = children.length; index-- > 0; ) pending.push({ branch: children[index], depth: row.depth + 1, isOpen: false });
  }
  return rows;
}

/** A spreadsheet must not take a name for a formula. @param {string} text */
function csvText(text) {
  return `"${text.replace(/^(?=\s*[-=+@])/, "'").replaceAll('"', '""')}"`;
}

/** @param {TreeRow[]} rows @param {ViewState} state */
function downloadCsv(rows, state) {
  const { name, isTime } = data.metrics[state.metric];
  /** @param {number} value */
  const number = (value) => (isTime ? (value / 1e9).toFixed(6) : `${value}`);
  const lines = rows.map(({ branch, depth }) => [depth, csvText(branch.name), number(branch.total), number(branch.self), csvText(moduleOf(branch.fn))]);
  const text = [["Depth", "Name", csvText(`${name}:Total`), csvText(`${name}:Self`), "Module"], ...lines].map((cells) => `${cells}\n`);
  const href = URL.createObjectURL(new Blob(text, { type: "text/csv" }));
  element("a", { href, download: `${state.view}.csv` }).click();
  URL.revokeObjectURL(href);
}

class TreeTable {
  /** @param {TreeRow[]} rows @param {string} title @param {ViewState} state */
  constructor(rows, title, state) {
    this.rows = rows;
    this.metric = state.metric;
    const header = box("", box("", title), box("number", "Share"), box("number", "Total"), box("number", "Self"), box("", "Module"));
    this.list = new LongList("tree", header, (index, first) => this.makeRow(index, first));
    this.list.count = rows.length;
    this.list.current = 0;
    this.list.root.addEventListener("keydown", (event) => this.press(event.key));
  }

  /** @param {number} index @param {number} first */
  makeRow(index, first) {
    const { branch, depth, isOpen } = this.rows[index];
    // A deep tree slides to the left, so that the rows in view keep their room.
    const hidden = Math.max(0, Math.min(...this.rows.slice(first, first + 50).map((row) => row.depth)) - 2);
    const toggle = box("toggle", branch.children().length === 0 ? "" : isOpen ? "▾" : "▸");
    toggle.onclick = () => this.setOpen(index, !isOpen);
    toggle.ondblclick = (event) => event.stopPropagation();
    toggle.style.marginLeft = `${Math.min(depth - hidden, 50) * 12}px`;
    const whole = this.rows[0].branch.total;
    const row = box("", element("div", { className: "name", title: `${branch.name} (depth ${depth})` }, toggle, branch.name),
      heatCell(formatShare(branch.total, whole), branch.total / whole), box("number", formatAmount(branch.total, this.metric)),
      box("number", formatAmount(branch.self, this.metric)), box("faint", moduleOf(branch.fn)));
    return Object.assign(row, { ariaExpanded: `${isOpen}`, ondblclick: () => showSource(branch.name, branch.fn) });
  }

  /** @param {number} index @param {boolean} isOpen */
  setOpen(index, isOpen, opensAll = false) {
    const mostRows = 100000;
    const top = this.rows[index];
    let end = index + 1;
    while (end < this.rows.length && this.rows[end].depth > top.depth) ++end;
    const inner = unfold(top, (row, count) => isOpen && (row === top || (opensAll && count < mostRows)));
    this.rows = this.rows.slice(0, index).concat(inner, this.rows.slice(end));
    this.list.count = this.rows.length;
    this.list.select(index);
  }

  /** @param {string} key */
  press(key) {
    const index = this.list.current;
    const { branch, depth, isOpen } = this.rows[index];
    if (key === "Enter") showSource(branch.name, branch.fn);
    if (key === "*" || (key === "ArrowRight" && !isOpen)) this.setOpen(index, true, key === "*");
    if (key === "ArrowLeft" && isOpen) this.setOpen(index, false);
    if (key === "ArrowLeft" && !isOpen && depth > 0) this.list.select(this.rows.findLastIndex((row, at) => at < index && row.depth < depth));
  }
}

/** @param {ViewState} state */
export function treeView(state) {
  const isTopDown = state.view === "top-down";
  const root = rootOf(selectedItems(state), state.group, isTopDown ? callees : callers);
  const rows = unfold({ branch: root, depth: 0, isOpen: false },
    ({ branch, depth }) => depth === 0 || ((isTopDown || branch.fn < 0) && branch.total >= root.total / 10));
  const last = isTopDown ? "Call Tree" : "Function / Call Stack";
  /** @type {[string, string][]} */
  const groupings = ["", ...Object.keys(GROUP_LEVELS)].map((level) => [level, level === "" ? last : `${level} / ${last}`]);
  const table = new TreeTable(rows, new Map(groupings).get(state.group) ?? last, state);
  const tools = box("tools", menu("Grouping", groupings, state.group, (group) => go({ group })), button("Expand all", () => table.setOpen(0, true, true)),
    button("Download CSV", () => downloadCsv(table.rows, state)), box("hint", "Arrows open and close · * opens all below · double-click or Enter shows source"));
  return box("panel", tools, table.list.root);
}
