// A flame graph on a canvas, with its root at the top. Only the rows in view are laid out and drawn.
import { NONE, data, formatAmount, formatShare, moduleOf } from "./data.js";
import { box, element, hasModifier, onResize, prepareCanvas, themeColor } from "./dom.js";
import { go, showSource } from "./state.js";

const FLAME_ROW_HEIGHT = 20;
/** As a share of the graph's width. That is about half a pixel on a common screen. */
const NARROWEST_TILE = 0.0004;
const LETTER_PIXELS = 7;
const CAPTION_MARGIN_PIXELS = 4;
/** Zooming at the first click would move the tile from under a double-click. */
const DOUBLE_CLICK_MILLISECONDS = 250;
/** style.css has this many shades for the app's code, and as many for system code. */
const SHADE_COUNT = 3;

/**
 * A branch as it is drawn. `left` and `width` are shares of the graph's width.
 * @typedef {{ branch: Branch, parent?: Tile, depth: number, left: number, width: number }} Tile
 */

/**
 * @param {Tile} parent
 * @returns {Tile[]}
 */
function tilesBelow(parent) {
  if (parent.branch.total === 0) return [];
  const tiles = [];
  let left = parent.left;
  for (const branch of parent.branch.children()) {
    const width = (parent.width * branch.total) / parent.branch.total;
    // The children come heaviest first, so the rest are no wider.
    if (width <= NARROWEST_TILE) break;
    tiles.push({ branch, parent, depth: parent.depth + 1, left, width });
    left += width;
  }
  return tiles;
}

/** @param {Tile} tile */
function zoomInto(tile) {
  const keys = [];
  for (let next = tile; next.parent; next = next.parent) keys.push(next.branch.key);
  go({ zoom: keys.reverse().join(".") });
}

/**
 * As much of a name as fits; nothing if that would be too little to read.
 * @param {string} name
 * @param {number} pixels
 */
function captionFor(name, pixels) {
  const letters = Math.floor((pixels - 2 * CAPTION_MARGIN_PIXELS) / LETTER_PIXELS);
  if (letters <= 2) return "";
  return name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
}

/** Its owner puts `root`, the graph, and `status`, which describes the selected tile, on the page. */
export class FlameGraph {
  /**
   * @param {Branch} rootBranch
   * @param {number} depth Of the deepest branch.
   * @param {ViewState} state
   */
  constructor(rootBranch, depth, state) {
    this.whole = rootBranch.total;
    this.metric = state.metric;
    this.search = state.search.toLowerCase();
    this.zoomTimer = 0;

    /** @type {Tile} */
    this.selected = { branch: rootBranch, depth: 0, left: 0, width: 1 };
    /**
     * The tiles by depth, as far as they have been laid out.
     * @type {Tile[][]}
     */
    this.rows = [[this.selected]];
    this.followZoomPath(state.zoom);

    this.status = element("div", { className: "status", role: "status" });
    this.canvas = element("canvas");
    // The canvas sticks to the top of the view, and this box gives the scroll bar its length.
    const room = box("room", this.canvas);
    room.style.height = `${(depth + 1) * FLAME_ROW_HEIGHT}px`;
    this.root = box("flame", room);
    Object.assign(this.root, { id: "flame", tabIndex: 0, role: "application", ariaLabel: "Flame graph" });

    this.canvas.onmousemove = (event) => this.handleHover(event);
    this.canvas.onclick = (event) => this.handleClick(event);
    this.root.onkeydown = (event) => this.handleKey(event);
    this.root.onscroll = () => this.draw();
    onResize(this.root, () => this.selectAndReveal(this.selected));
  }

  /**
   * Gives each branch on the path a whole row, and selects the last.
   * @param {string} path
   */
  followZoomPath(path) {
    for (const key of path.split(".")) {
      const branch = this.selected.branch.children().find((child) => child.key === key);
      if (!branch) break;
      this.selected = { branch, parent: this.selected, depth: this.rows.length, left: 0, width: 1 };
      this.rows.push([this.selected]);
    }
  }

  /** @param {string} text */
  setSearch(text) {
    this.search = text.toLowerCase();
    this.draw();
  }

  /** @param {string} name */
  matchesSearch(name) {
    return this.search !== "" && name.toLowerCase().includes(this.search);
  }

  /** @param {number} depth */
  rowAt(depth) {
    while (this.rows.length <= depth) {
      const deepestRow = this.rows[this.rows.length - 1];
      this.rows.push(deepestRow.flatMap(tilesBelow));
    }
    return this.rows[depth];
  }

  /** @param {MouseEvent} event */
  tileUnder(event) {
    const x = event.offsetX / this.root.clientWidth;
    const depth = Math.floor((event.offsetY + this.root.scrollTop) / FLAME_ROW_HEIGHT);
    return this.rowAt(depth).find((tile) => x >= tile.left && x < tile.left + tile.width);
  }

  /** @param {MouseEvent} event */
  handleHover(event) {
    const tile = this.tileUnder(event);
    if (tile && tile !== this.selected) this.select(tile);
  }

  /** @param {MouseEvent} event */
  handleClick(event) {
    clearTimeout(this.zoomTimer);
    const tile = this.tileUnder(event);
    if (!tile) return;

    const clickCount = event.detail;
    if (clickCount === 1) this.zoomTimer = setTimeout(() => zoomInto(tile), DOUBLE_CLICK_MILLISECONDS);
    if (clickCount === 2) showSource(tile.branch.name, tile.branch.fn);
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const tile = this.selected;
    const row = this.rowAt(tile.depth);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.selectAndReveal(tile.parent),
      ArrowDown: () => this.selectAndReveal(this.rowAt(tile.depth + 1).find((below) => below.parent === tile)),
      ArrowLeft: () => this.selectAndReveal(row[row.indexOf(tile) - 1]),
      ArrowRight: () => this.selectAndReveal(row[row.indexOf(tile) + 1]),
      Enter: () => zoomInto(tile),
      Escape: () => go({ zoom: "" }),
      s: () => showSource(tile.branch.name, tile.branch.fn),
    };
    if (!(event.key in actions) || hasModifier(event)) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** @param {Tile | undefined} tile Undefined at the edge of the graph, where the selection stays. */
  selectAndReveal(tile) {
    if (!tile) return;
    const top = tile.depth * FLAME_ROW_HEIGHT - this.root.scrollTop;
    const isInView = top >= 0 && top <= this.root.clientHeight - FLAME_ROW_HEIGHT;
    if (!isInView) this.root.scrollTop += top - this.root.clientHeight / 3;
    this.select(tile);
  }

  /** @param {Tile} tile */
  select(tile) {
    this.selected = tile;

    const { name, fn, total, before, isChanged } = tile.branch;
    const amount = `${formatAmount(total, this.metric)} (${formatShare(total, this.whole)})`;
    let change = "";
    if (before !== undefined) {
      change = `was ${formatAmount(before, this.metric)}, ${isChanged ? "beyond" : "within"} noise`;
    }
    const details = [amount, moduleOf(fn), change].map((text) => element("span", {}, text));
    this.status.replaceChildren(element("b", {}, name), ...details);
    this.draw();
  }

  /**
   * Returns a color variable of style.css.
   * @param {Branch} branch
   */
  colorNameOf({ name, fn, total, before, isChanged }) {
    if (this.matchesSearch(name)) return "match";
    if (before !== undefined && isChanged) return total > before ? "grew" : "shrank";
    if (fn === NONE) return "plain";
    return `${data.functions[fn].isSystem ? "system" : "own"}-${fn % SHADE_COUNT}`;
  }

  draw() {
    const { clientWidth, clientHeight, scrollTop } = this.root;
    const context = prepareCanvas(this.canvas, clientWidth, clientHeight);
    const textColor = themeColor("text");
    context.strokeStyle = textColor;
    /**
     * Asking the style sheet for each tile would be slow.
     * @type {Record<string, string>}
     */
    const colors = {};

    const firstDepth = Math.floor(scrollTop / FLAME_ROW_HEIGHT);
    const endDepth = Math.ceil((scrollTop + clientHeight) / FLAME_ROW_HEIGHT);
    for (let depth = firstDepth; depth < endDepth; ++depth) {
      const top = depth * FLAME_ROW_HEIGHT - scrollTop;
      for (const tile of this.rowAt(depth)) {
        // A gap of one pixel parts a tile from its neighbours.
        const left = tile.left * clientWidth;
        const width = Math.max(tile.width * clientWidth - 1, 0.5);
        const height = FLAME_ROW_HEIGHT - 1;

        const colorName = this.colorNameOf(tile.branch);
        colors[colorName] ??= themeColor(colorName);
        context.fillStyle = colors[colorName];
        context.fillRect(left, top, width, height);
        if (tile === this.selected) context.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);

        const caption = captionFor(tile.branch.name, width);
        if (caption === "") continue;
        const captionWidth = width - 1.5 * CAPTION_MARGIN_PIXELS;
        context.fillStyle = textColor;
        context.fillText(caption, left + CAPTION_MARGIN_PIXELS, top + FLAME_ROW_HEIGHT / 2, captionWidth);
      }
    }
  }
}
