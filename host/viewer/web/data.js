// The embedded profile, and its numbers as text.

/** @type {PageData} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {number} value @param {number} metric */
export function formatAmount(value, metric) {
  if (!data.metrics[metric].isTime) return value.toLocaleString("en-US");
  return value === 0 ? "0s" : `${(value / 1e9).toFixed(Math.abs(value) < 1e6 ? 6 : 3)}s`;
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  return `${(whole === 0 ? 0 : (100 * part) / whole).toFixed(1)}%`;
}

/** @param {number} bin */
export function secondsAt(bin) {
  return (bin * data.binNs) / 1e9;
}

/** @param {number} fn */
export function moduleOf(fn) {
  return fn < 0 ? "" : data.functions[fn].module;
}
