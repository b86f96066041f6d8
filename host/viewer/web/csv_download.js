// Saves the open rows of a tree as a CSV file.
import { NS_PER_SECOND, data, moduleOf } from "./data.js";
import { element } from "./dom.js";

/** @param {string} text */
function csvField(text) {
  // A spreadsheet would run such a name as a formula.
  const looksLikeFormula = /^\s*[-=+@]/.test(text);
  const safe = looksLikeFormula ? `'${text}` : text;
  return `"${safe.replaceAll('"', '""')}"`;
}

/**
 * @param {{ branch: Branch, depth: number }[]} rows
 * @param {ViewState} state
 */
export function downloadCsv(rows, state) {
  const { titles } = data;
  const metric = data.metrics[state.metric];
  /** @param {number} value */
  const amount = (value) => (metric.isTime ? (value / NS_PER_SECOND).toFixed(6) : `${value}`);

  const header = [
    titles.depth,
    titles.name,
    csvField(metric.name + titles.totalSuffix),
    csvField(metric.name + titles.selfSuffix),
    titles.module,
  ];
  const body = rows.map(({ branch, depth }) => [
    `${depth}`,
    csvField(branch.name),
    amount(branch.total),
    amount(branch.self),
    csvField(moduleOf(branch.fn)),
  ]);
  const lines = [header, ...body].map((fields) => `${fields.join(",")}\n`);

  const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  element("a", { href, download: `${state.view}.csv` }).click();
  URL.revokeObjectURL(href);
}
