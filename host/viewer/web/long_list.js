// A list of any length, of which only the visible rows exist.
import { box, onResize } from "./dom.js";

const LIST_ROW_HEIGHT = 24;

export class LongList {
  /** @param {string} label @param {HTMLElement} header @param {(index: number, first: number) => HTMLElement} makeRow */
  constructor(label, header, makeRow) {
    this.count = 0;
    this.current = -1;
    this.makeRow = makeRow;
    /** @type {(index: number) => void} */
    this.onSelect = () => {};
    this.rows = box("rows");
    this.root = box(`list ${label}`, header, this.rows);
    Object.assign(this.root, { id: label, tabIndex: 0, role: "grid", ariaLabel: label, onscroll: () => this.draw() });
    header.role = "row";
    header.classList.add("row", "header");
    this.root.addEventListener("keydown", (event) => {
      /** @type {Record<string, number>} */
      const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: this.count, Home: -this.count };
      if (!(event.key in steps)) return;
      event.preventDefault();
      this.choose(Math.max(0, Math.min(this.count - 1, this.current + steps[event.key])));
    });
    onResize(this.root, () => this.select(this.current));
  }

  /** @param {number} index */
  choose(index) {
    this.select(index);
    this.onSelect(index);
  }

  /** Marks a row and brings it into view. @param {number} index */
  select(index) {
    this.current = index;
    this.rows.style.height = `${this.count * LIST_ROW_HEIGHT}px`;
    const top = index * LIST_ROW_HEIGHT;
    const room = this.root.clientHeight - 2 * LIST_ROW_HEIGHT;
    if (top < this.root.scrollTop || top > this.root.scrollTop + room) this.root.scrollTop = top - room / 2;
    this.draw();
  }

  draw() {
    const first = Math.floor(this.root.scrollTop / LIST_ROW_HEIGHT);
    const end = Math.min(this.count, first + Math.ceil(this.root.clientHeight / LIST_ROW_HEIGHT) + 1);
    const rows = [];
    for (let index = first; index < end; ++index) {
      const row = this.makeRow(index, first);
      row.classList.add("row");
      Object.assign(row, { role: "row", ariaRowIndex: `${index + 2}`, ariaSelected: `${index === this.current}` });
      for (const cell of row.children) cell.role = "gridcell";
      // Not drawn again, or a double-click would lose its row.
      row.addEventListener("mousedown", () => {
        this.current = index;
        for (const other of this.rows.children) other.ariaSelected = `${other === row}`;
        this.onSelect(index);
      });
      rows.push(row);
    }
    Object.assign(this.rows.style, { height: `${this.count * LIST_ROW_HEIGHT}px`, paddingTop: `${first * LIST_ROW_HEIGHT}px` });
    this.rows.replaceChildren(...rows);
  }
}
