// A list of any length, of which only the visible rows exist as elements.
import { NONE } from "./data.js";
import { box, clamp, onResize } from "./dom.js";

/** In pixels. The class .row in style.css has the same height. */
const LIST_ROW_HEIGHT = 24;
const ROWS_PER_PAGE_KEY = 20;

/** Its owner sets `count`, and calls `select` or `draw` after changing what the rows show. */
export class LongList {
  /**
   * @param {string} name Its id and its class.
   * @param {HTMLElement} header
   * @param {(index: number, firstVisible: number) => HTMLElement} makeRow
   */
  constructor(name, header, makeRow) {
    this.count = 0;
    this.current = NONE;
    this.makeRow = makeRow;
    /**
     * Called when the reader selects a row, but not when the owner does.
     * @type {(index: number) => void}
     */
    this.onSelect = () => {};

    header.role = "row";
    header.classList.add("row", "header");
    this.rows = box("rows");
    this.root = box(`list ${name}`, header, this.rows);
    Object.assign(this.root, { id: name, tabIndex: 0, role: "grid", ariaLabel: name });

    this.root.onscroll = () => this.draw();
    this.root.addEventListener("keydown", (event) => this.handleKey(event));
    onResize(this.root, () => this.select(this.current));
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    /** @type {Record<string, number>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: ROWS_PER_PAGE_KEY,
      PageUp: -ROWS_PER_PAGE_KEY,
      End: this.count,
      Home: -this.count,
    };
    if (!(event.key in steps)) return;
    event.preventDefault();

    const index = clamp(this.current + steps[event.key], 0, this.count - 1);
    this.select(index);
    this.onSelect(index);
  }

  /**
   * Marks a row and brings it into view.
   * @param {number} index
   */
  select(index) {
    this.current = index;
    // The list must have its full height before it can be scrolled there.
    this.rows.style.height = `${this.count * LIST_ROW_HEIGHT}px`;

    const top = index * LIST_ROW_HEIGHT;
    // The header and the row itself take some of the height.
    const room = this.root.clientHeight - 2 * LIST_ROW_HEIGHT;
    const isInView = top >= this.root.scrollTop && top <= this.root.scrollTop + room;
    if (!isInView) this.root.scrollTop = top - room / 2;
    this.draw();
  }

  draw() {
    const first = Math.floor(this.root.scrollTop / LIST_ROW_HEIGHT);
    const visibleCount = Math.ceil(this.root.clientHeight / LIST_ROW_HEIGHT) + 1;
    const end = Math.min(this.count, first + visibleCount);
    const rows = [];
    for (let index = first; index < end; ++index) rows.push(this.rowElement(index, first));

    this.rows.style.height = `${this.count * LIST_ROW_HEIGHT}px`;
    this.rows.style.paddingTop = `${first * LIST_ROW_HEIGHT}px`;
    this.rows.replaceChildren(...rows);
  }

  /**
   * @param {number} index
   * @param {number} firstVisible
   */
  rowElement(index, firstVisible) {
    const row = this.makeRow(index, firstVisible);
    row.classList.add("row");
    row.role = "row";
    // ARIA counts from 1, and the header is the first row.
    row.ariaRowIndex = `${index + 2}`;
    row.ariaSelected = `${index === this.current}`;
    for (const cell of row.children) cell.role = "gridcell";

    // A click does not draw the list again, since a double-click would then lose its row.
    row.addEventListener("mousedown", () => {
      this.current = index;
      for (const other of this.rows.children) other.ariaSelected = `${other === row}`;
      this.onSelect(index);
    });
    return row;
  }
}
