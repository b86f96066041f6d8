// Makes elements and canvases. Text always goes in as text, so no name can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | (() => void)>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function box(className, ...children) {
  return element("div", { className }, ...children);
}

/**
 * Its id, by which it keeps the focus when the page is drawn again, comes from the first word of the text.
 * @param {string} text
 * @param {() => void} onclick
 */
export function button(text, onclick) {
  const [firstWord] = text.split(" ");
  return element("button", { id: `button-${firstWord.toLowerCase()}`, onclick }, text);
}

/**
 * @param {string} label
 * @param {MenuChoice[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} onChoose
 */
export function menu(label, choices, chosen, onChoose) {
  const options = choices.map(({ value, text }) => element("option", { value, selected: value === chosen }, text));
  const select = element("select", { id: label.toLowerCase() }, ...options);
  select.onchange = () => onChoose(select.value);
  return element("label", {}, label, select);
}

/**
 * A cell with a bar behind its text.
 * @param {string} text
 * @param {number} share From 0 to 1.
 */
export function heatCell(text, share) {
  const cell = box("number heat", text);
  cell.style.setProperty("--share", `${100 * share}%`);
  return cell;
}

const NOTICE_LABELS = { warning: "Warning", note: "Note", advice: "Advice", folded: "Folded" };

/**
 * @param {keyof typeof NOTICE_LABELS} kind
 * @param {string} text
 */
export function notice(kind, text) {
  return box(`notice ${kind}`, element("strong", {}, NOTICE_LABELS[kind]), text);
}

/** @param {string} name A color variable of style.css, without its dashes. */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears a canvas, and sizes it so that it is sharp on a dense screen.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width In CSS pixels, like the height and all later drawing.
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;

  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/**
 * Calls `draw` once the element is on the page, and whenever its size changes until it leaves the page.
 * @param {HTMLElement} target
 * @param {() => void} draw
 */
export function onResize(target, draw) {
  const observer = new ResizeObserver(() => {
    if (target.isConnected) {
      draw();
    } else {
      observer.disconnect();
    }
  });
  observer.observe(target);
}

/**
 * Such a key press is a shortcut of the browser, and not ours.
 * @param {KeyboardEvent} event
 */
export function hasModifier(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
