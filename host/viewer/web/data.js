// The embedded profile, and its numbers and names as text.

/** @type {PageData} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** In place of an index: no function, no track, no row. */
export const NONE = -1;

export const NS_PER_SECOND = 1e9;
const NS_PER_MILLISECOND = 1e6;

/**
 * Spells an amount of a metric as the text reports do.
 * @param {number} value
 * @param {number} metric
 */
export function formatAmount(value, metric) {
  if (!data.metrics[metric].isTime) return value.toLocaleString("en-US");
  if (value === 0) return "0s";
  const digits = Math.abs(value) < NS_PER_MILLISECOND ? 6 : 3;
  return `${(value / NS_PER_SECOND).toFixed(digits)}s`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole === 0 ? 0 : (100 * part) / whole;
  return `${percent.toFixed(1)}%`;
}

/**
 * When a bin starts, counted from the start of the run.
 * @param {number} bin
 */
export function secondsAt(bin) {
  return (bin * data.binNs) / NS_PER_SECOND;
}

/** @param {number} fn */
export function moduleOf(fn) {
  return fn === NONE ? "" : data.functions[fn].module;
}

/**
 * The name of a source file without its directory.
 * @param {number} file
 */
export function fileNameOf(file) {
  return data.files[file].path.split("/").pop() || data.titles.unknown;
}
