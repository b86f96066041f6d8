// The top-down and bottom-up tables.
import { downloadCsv } from "./csv_download.js";
import { NONE, data, formatAmount, formatShare, moduleOf } from "./data.js";
import { box, button, element, heatCell, menu } from "./dom.js";
import { LongList } from "./long_list.js";
import { go, showSource } from "./state.js";
import { selectedItems } from "./sums.js";
import { callees, callers, groupLevels, rootOf } from "./trees.js";

/** @typedef {{ branch: Branch, depth: number, isOpen: boolean }} TreeRow */

/**
 * Says whether a row is to be open, given how many rows come before it.
 * @typedef {(row: TreeRow, rowCount: number) => boolean} OpeningRule
 */

const INDENT_PIXELS = 12;
const MOST_INDENT_LEVELS = 50;
/** More rows than any screen shows. */
const ROWS_IN_VIEW = 50;
/** A bottom-up tree that is wholly open can have more rows than memory holds. */
const MOST_ROWS_OPENED_AT_ONCE = 100000;

/**
 * The row `top` and the visible rows below it.
 * @param {TreeRow} top
 * @param {OpeningRule} opens
 */
function unfold(top, opens) {
  const rows = [];
  const pending = [top];
  while (pending.length > 0) {
    const row = /** @type {TreeRow} */ (pending.pop());
    row.isOpen = opens(row, rows.length) && row.branch.children().length > 0;
    rows.push(row);
    if (!row.isOpen) continue;
    for (const branch of row.branch.children().toReversed()) {
      pending.push({ branch, depth: row.depth + 1, isOpen: false });
    }
  }
  return rows;
}

/** @param {TreeRow} row */
function toggleSymbol({ branch, isOpen }) {
  if (branch.children().length === 0) return "";
  return isOpen ? "▾" : "▸";
}

/** A tree as a list of its visible rows. The first row is the root. */
class TreeTable {
  /**
   * @param {TreeRow[]} rows
   * @param {string} title Of the first column.
   * @param {number} metric
   */
  constructor(rows, title, metric) {
    this.rows = rows;
    this.metric = metric;

    const numberTitles = ["Share", "Total", "Self"].map((text) => box("number", text));
    const header = box("", box("", title), ...numberTitles, box("", data.titles.module));
    this.list = new LongList("tree", header, (index, firstVisible) => this.makeRow(index, firstVisible));
    this.list.count = rows.length;
    this.list.current = 0;
    this.list.root.addEventListener("keydown", (event) => this.handleKey(event.key));
  }

  /**
   * A deep tree slides to the left, so that the rows in view keep their room.
   * @param {number} depth
   * @param {number} firstVisible
   */
  indentPixels(depth, firstVisible) {
    const depthsInView = this.rows.slice(firstVisible, firstVisible + ROWS_IN_VIEW).map((row) => row.depth);
    const marginLevels = 2;
    const hiddenLevels = Math.max(0, Math.min(...depthsInView) - marginLevels);
    return Math.min(depth - hiddenLevels, MOST_INDENT_LEVELS) * INDENT_PIXELS;
  }

  /**
   * @param {number} index
   * @param {number} firstVisible
   */
  makeRow(index, firstVisible) {
    const { branch, depth, isOpen } = this.rows[index];
    const toggle = box("toggle", toggleSymbol(this.rows[index]));
    toggle.onclick = () => (isOpen ? this.close(index) : this.open(index));
    toggle.ondblclick = (event) => event.stopPropagation();
    toggle.style.marginLeft = `${this.indentPixels(depth, firstVisible)}px`;

    const whole = this.rows[0].branch.total;
    const row = box(
      "",
      element("div", { className: "name", title: `${branch.name} (depth ${depth})` }, toggle, branch.name),
      heatCell(formatShare(branch.total, whole), branch.total / whole),
      box("number", formatAmount(branch.total, this.metric)),
      box("number", formatAmount(branch.self, this.metric)),
      box("faint", moduleOf(branch.fn)),
    );
    row.ariaExpanded = `${isOpen}`;
    row.ondblclick = () => showSource(branch.name, branch.fn);
    return row;
  }

  /** @param {number} index */
  open(index) {
    const top = this.rows[index];
    this.replaceSubtree(index, (row) => row === top);
  }

  /** @param {number} index */
  openAllBelow(index) {
    this.replaceSubtree(index, (row, rowCount) => rowCount < MOST_ROWS_OPENED_AT_ONCE);
  }

  /** @param {number} index */
  close(index) {
    this.replaceSubtree(index, () => false);
  }

  /**
   * @param {number} index
   * @param {OpeningRule} opens
   */
  replaceSubtree(index, opens) {
    const top = this.rows[index];
    let end = index + 1;
    while (end < this.rows.length && this.rows[end].depth > top.depth) ++end;

    this.rows = this.rows.slice(0, index).concat(unfold(top, opens), this.rows.slice(end));
    this.list.count = this.rows.length;
    this.list.select(index);
  }

  /** @param {number} index Not of the root. */
  selectParentOf(index) {
    const { depth } = this.rows[index];
    this.list.select(this.rows.findLastIndex((row, other) => other < index && row.depth < depth));
  }

  /** @param {string} key */
  handleKey(key) {
    const index = this.list.current;
    const { branch, depth, isOpen } = this.rows[index];
    if (key === "Enter") {
      showSource(branch.name, branch.fn);
    } else if (key === "*") {
      this.openAllBelow(index);
    } else if (key === "ArrowRight" && !isOpen) {
      this.open(index);
    } else if (key === "ArrowLeft" && isOpen) {
      this.close(index);
    } else if (key === "ArrowLeft" && depth > 0) {
      this.selectParentOf(index);
    }
  }
}

/**
 * @param {ViewState} state
 * @param {object} kind
 * @param {string} kind.title Of the level of functions.
 * @param {(items: Item[]) => Branch[]} kind.makeFunctions
 * @param {boolean} kind.opensFunctions Whether heavy functions start open, as heavy groups always do.
 */
function treePanel(state, { title, makeFunctions, opensFunctions }) {
  const root = rootOf(selectedItems(state), makeFunctions, state.group);
  const rows = unfold({ branch: root, depth: 0, isOpen: false }, ({ branch }) => {
    const isHeavy = branch.total >= root.total / 10;
    return isHeavy && (opensFunctions || branch.fn === NONE);
  });

  const groupings = [{ value: "", text: title }];
  for (const level of groupLevels().keys()) groupings.push({ value: level, text: `${level} / ${title}` });
  const grouping = groupings.find(({ value }) => value === state.group) ?? groupings[0];

  const table = new TreeTable(rows, grouping.text, state.metric);
  const tools = box(
    "tools",
    menu("Grouping", groupings, state.group, (group) => go({ group })),
    button("Expand all", () => table.openAllBelow(0)),
    button("Download CSV", () => downloadCsv(table.rows, state)),
    box("hint", "Arrows open and close · * opens all below · double-click or Enter shows source"),
  );
  return box("panel", tools, table.list.root);
}

/** @param {ViewState} state */
export function topDownView(state) {
  return treePanel(state, { title: "Call Tree", makeFunctions: callees, opensFunctions: true });
}

/** @param {ViewState} state */
export function bottomUpView(state) {
  return treePanel(state, { title: "Function / Call Stack", makeFunctions: callers, opensFunctions: false });
}
