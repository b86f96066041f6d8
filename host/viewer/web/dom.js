// Elements and canvases. Text always goes in as text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | ((event: KeyboardEvent) => unknown)>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @param {string} className @param {(Node | string)[]} children */
export function box(className, ...children) {
  return element("div", { className }, ...children);
}

/** @param {string} text @param {() => void} onclick */
export function button(text, onclick) {
  return element("button", { id: `button-${text.split(" ")[0].toLowerCase()}`, onclick }, text);
}

/** @param {string} label @param {[string, string][]} choices @param {string} chosen @param {(value: string) => void} choose */
export function menu(label, choices, chosen, choose) {
  const options = choices.map(([value, text]) => element("option", { value, selected: value === chosen }, text));
  const select = element("select", { id: label.toLowerCase() }, ...options);
  select.onchange = () => choose(select.value);
  return element("label", {}, label, select);
}

/** A cell with a bar behind its text. @param {string} text @param {number} share */
export function heatCell(text, share) {
  const cell = box("number heat", text);
  cell.style.setProperty("--share", `${100 * share}%`);
  return cell;
}

/** @param {string} name */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** Sizes and clears a canvas. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function prepareCanvas(canvas, width, height) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/** Also calls it once the element is on the page. @param {HTMLElement} target @param {() => void} draw */
export function onResize(target, draw) {
  const observer = new ResizeObserver(() => (target.isConnected ? draw() : observer.disconnect()));
  observer.observe(target);
}
