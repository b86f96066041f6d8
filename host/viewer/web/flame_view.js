// The flame graph, with its root at the top. Only the rows in view are drawn.
import { data, formatAmount, formatShare, moduleOf } from "./data.js";
import { box, button, element, onResize, prepareCanvas, themeColor } from "./dom.js";
import { go, linkTo, showSource } from "./state.js";
import { callees, callers, depthOf, differenceRoot, rootOf, selectedItems, weightUnder } from "./trees.js";

const FLAME_ROW_HEIGHT = 20;

/** @typedef {{ branch: Branch, parent?: Tile, depth: number, left: number, width: number }} Tile */

/** @param {Tile} parent @returns {Tile[]} */
function tilesBelow(parent) {
  let left = parent.left;
  const tiles = [];
  for (const branch of parent.branch.children()) {
    const width = (parent.width * branch.total) / parent.branch.total;
    if (!(width > 0.0004)) break;
    tiles.push({ branch, parent, depth: parent.depth + 1, left, width });
    left += width;
  }
  return tiles;
}

/** @param {Tile} tile */
function pathOf(tile) {
  const keys = [];
  for (let next = tile; next.parent; next = next.parent) keys.push(next.branch.key);
  return keys.reverse().join(".");
}

class Flame {
  /** @param {Branch} root @param {number} depth @param {ViewState} state */
  constructor(root, depth, state) {
    this.whole = root.total;
    this.metric = state.metric;
    this.search = state.search.toLowerCase();
    /** @type {Tile} */
    this.zoomed = { branch: root, depth: 0, left: 0, width: 1 };
    /** @type {Tile[][]} */
    this.rows = [[this.zoomed]];
    for (const key of state.zoom.split(".")) {
      const branch = this.zoomed.branch.children().find((child) => child.key === key);
      if (!branch) break;
      this.zoomed = { branch, parent: this.zoomed, depth: this.rows.length, left: 0, width: 1 };
      this.rows.push([this.zoomed]);
    }
    this.current = this.zoomed;
    this.status = element("div", { className: "status", role: "status" });
    this.canvas = element("canvas");
    const room = box("room", this.canvas);
    room.style.height = `${(depth + 1) * FLAME_ROW_HEIGHT}px`;
    this.root = element("div", { id: "flame", className: "flame", tabIndex: 0, role: "application", ariaLabel: "Flame graph" }, room);
    this.listen();
  }

  listen() {
    /** @param {MouseEvent} event */
    const tileAt = (event) => {
      const x = event.offsetX / this.root.clientWidth;
      const row = this.rowAt(Math.floor((event.offsetY + this.root.scrollTop) / FLAME_ROW_HEIGHT));
      return row.find((tile) => x >= tile.left && x < tile.left + tile.width);
    };
    let zoomTimer = 0;
    this.canvas.onmousemove = (event) => this.select(tileAt(event), false);
    this.canvas.onclick = (event) => {
      const tile = tileAt(event);
      clearTimeout(zoomTimer);
      // Zooming at once would move the tile from under a double-click.
      if (tile && event.detail === 1) zoomTimer = setTimeout(() => go({ zoom: pathOf(tile) }), 250);
      if (tile && event.detail === 2) showSource(tile.branch.name, tile.branch.fn);
    };
    this.root.onscroll = () => this.draw();
    this.root.onkeydown = (event) => this.press(event);
    onResize(this.root, () => this.select(this.current, true));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const tile = this.current;
    const row = this.rowAt(tile.depth);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.select(tile.parent, true),
      ArrowDown: () => this.select(this.rowAt(tile.depth + 1).find((below) => below.parent === tile), true),
      ArrowLeft: () => this.select(row[row.indexOf(tile) - 1], true),
      ArrowRight: () => this.select(row[row.indexOf(tile) + 1], true),
      Enter: () => go({ zoom: pathOf(tile) }),
      Escape: () => go({ zoom: "" }),
      s: () => showSource(tile.branch.name, tile.branch.fn),
    };
    if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** @param {number} depth */
  rowAt(depth) {
    while (this.rows.length <= depth) this.rows.push(this.rows[this.rows.length - 1].flatMap(tilesBelow));
    return this.rows[depth];
  }

  /** @param {Tile | undefined} tile @param {boolean} reveals */
  select(tile, reveals) {
    if (!tile || (tile === this.current && !reveals)) return;
    this.current = tile;
    const { name, fn, total, before, isChanged } = tile.branch;
    const change = before === undefined ? "" : `was ${formatAmount(before, this.metric)}, ${isChanged ? "beyond" : "within"} noise`;
    const amount = `${formatAmount(total, this.metric)} (${formatShare(total, this.whole)})`;
    this.status.replaceChildren(element("b", {}, name), ...[amount, moduleOf(fn), change].map((text) => element("span", {}, text)));
    const offset = tile.depth * FLAME_ROW_HEIGHT - this.root.scrollTop;
    if (reveals && (offset < 0 || offset > this.root.clientHeight - FLAME_ROW_HEIGHT)) this.root.scrollTop += offset - this.root.clientHeight / 3;
    this.draw();
  }

  /** @param {Branch} branch */
  colorNameOf({ name, fn, total, before, isChanged }) {
    if (this.search !== "" && name.toLowerCase().includes(this.search)) return "match";
    if (before !== undefined) return !isChanged ? "plain" : total > before ? "grew" : "shrank";
    return fn < 0 ? "plain" : `${data.functions[fn].isSystem ? "system" : "own"}-${fn % 3}`;
  }

  draw() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.root;
    const context = prepareCanvas(this.canvas, width, height);
    /** @type {Record<string, string>} */
    const colors = { text: themeColor("text") };
    for (let depth = Math.floor(scrollTop / FLAME_ROW_HEIGHT); depth * FLAME_ROW_HEIGHT < scrollTop + height; ++depth) {
      const top = depth * FLAME_ROW_HEIGHT - scrollTop;
      for (const tile of this.rowAt(depth)) {
        const left = tile.left * width;
        const room = Math.max(tile.width * width - 1, 0.5);
        const color = this.colorNameOf(tile.branch);
        context.fillStyle = colors[color] ??= themeColor(color);
        context.fillRect(left, top, room, FLAME_ROW_HEIGHT - 1);
        context.fillStyle = context.strokeStyle = colors.text;
        if (tile === this.current) context.strokeRect(left + 0.5, top + 0.5, room - 1, FLAME_ROW_HEIGHT - 2);
        const { name } = tile.branch;
        const letters = Math.floor((room - 8) / 7);
        if (letters > 2) context.fillText(name.length > letters ? `${name.slice(0, letters - 1)}…` : name, left + 4, top + FLAME_ROW_HEIGHT / 2, room - 6);
      }
    }
  }
}

/** @param {Flame} flame @param {ViewState} state @param {Item[] | undefined} items @param {(Node | string)[]} tools */
function flamePanel(flame, state, items, ...tools) {
  const found = element("span", { id: "found" });
  const count = () => {
    const weight = flame.search !== "" && items ? weightUnder(items, (name) => name.toLowerCase().includes(flame.search)) : undefined;
    found.textContent = weight === undefined ? "" : `in ${formatShare(weight, flame.whole)}`;
  };
  const search = element("input", { id: "search", type: "search", placeholder: "Search functions  /", ariaLabel: "Search", value: state.search });
  search.oninput = () => {
    history.replaceState(null, "", linkTo({ search: search.value }));
    flame.search = search.value.toLowerCase();
    flame.draw();
    count();
  };
  count();
  const hint = box("hint", "Click or Enter zooms · double-click or S shows source · arrows move");
  return box("panel", box("tools", search, found, ...tools, button("Reset zoom", () => go({ zoom: "" })), hint), flame.root, flame.status);
}

/** @param {ViewState} state */
export function flameView(state) {
  const items = selectedItems(state);
  const flame = new Flame(rootOf(items, "", state.inverted ? callers : callees), depthOf(data.parents), state);
  const invert = element("input", { id: "invert", type: "checkbox", checked: state.inverted });
  invert.onchange = () => go({ inverted: invert.checked, zoom: "" });
  return flamePanel(flame, state, items, element("label", {}, invert, "Invert"));
}

/** @param {ViewState} state */
export function differenceView(state) {
  const rows = data.difference ?? [];
  const flame = new Flame(differenceRoot(rows), depthOf(rows.map((row) => row[0])), { ...state, metric: data.metric });
  return flamePanel(flame, state, undefined, `${data.metrics[data.metric].name} of both whole runs:`, box("key grew", "grew"), box("key shrank", "shrank"));
}
