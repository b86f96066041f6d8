// A bar for each bin of the run. Dragging selects a range for every view, and a click clears it.
import { data } from "./data.js";
import { box, clamp, element, onResize, prepareCanvas, themeColor } from "./dom.js";
import { go } from "./state.js";

const UNSELECTED_OPACITY = 0.3;
const HEADROOM_PIXELS = 2;

/** @typedef {{ from: number, until: number }} BinRange */

/** Its owner puts `root` on the page. */
export class TimeChart {
  /**
   * @param {Float64Array} bins
   * @param {object} look
   * @param {number} look.fullWeight The weight of a bar of full height.
   * @param {string} look.color A color variable of style.css.
   * @param {BinRange} selection
   */
  constructor(bins, { fullWeight, color }, selection) {
    this.bins = bins;
    this.fullWeight = fullWeight;
    this.color = color;
    this.selection = selection;
    this.canvas = element("canvas");
    this.root = box("chart", this.canvas);

    this.canvas.onpointerdown = (event) => this.startDrag(event);
    onResize(this.root, () => this.draw(this.selection));
  }

  /**
   * The border between two bins that is nearest to the pointer.
   * @param {PointerEvent} event
   */
  borderNear(event) {
    const share = event.offsetX / this.root.clientWidth;
    return clamp(Math.round(share * data.binCount), 0, data.binCount);
  }

  /** @param {PointerEvent} press */
  startDrag(press) {
    const start = this.borderNear(press);
    /** @param {PointerEvent} event */
    const rangeTo = (event) => {
      const end = this.borderNear(event);
      return { from: Math.min(start, end), until: Math.max(start, end) };
    };

    this.canvas.setPointerCapture(press.pointerId);
    this.canvas.onpointermove = (event) => this.draw(rangeTo(event));
    this.canvas.onpointerup = (event) => {
      this.canvas.onpointermove = null;
      this.canvas.onpointerup = null;
      // If the state does not change, nothing else removes the range that the drag has drawn.
      this.draw(this.selection);

      const range = rangeTo(event);
      const isClick = range.from === range.until;
      go(isClick ? { from: 0, until: data.binCount } : range);
    };
  }

  /** @param {BinRange} range */
  draw({ from, until }) {
    const { clientWidth: width, clientHeight: height } = this.root;
    const context = prepareCanvas(this.canvas, width, height);
    /** @param {number} bin */
    const leftOf = (bin) => Math.round((bin * width) / data.binCount);

    if (until - from < data.binCount) {
      context.fillStyle = themeColor("selected");
      context.fillRect(leftOf(from), 0, leftOf(until) - leftOf(from), height);
    }

    context.fillStyle = themeColor(this.color);
    this.bins.forEach((weight, bin) => {
      const barHeight = ((height - HEADROOM_PIXELS) * weight) / this.fullWeight;
      context.globalAlpha = bin >= from && bin < until ? 1 : UNSELECTED_OPACITY;
      context.fillRect(leftOf(bin), height - barHeight, leftOf(bin + 1) - leftOf(bin), barHeight);
    });
  }
}
