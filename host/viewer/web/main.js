// The frame around the views.
import { data } from "./data.js";
import { box, button, element, menu } from "./dom.js";
import { differenceView, flameView } from "./flame_view.js";
import { sourceView } from "./source_view.js";
import { go, linkTo, readState } from "./state.js";
import { summaryValue, summaryView } from "./summary_view.js";
import { overviewStrip, timelineView } from "./timeline_view.js";
import { treeView } from "./tree_view.js";

/** @type {{ name: string, title: string, make: (state: ViewState) => HTMLElement, isOfWholeRun?: boolean }[]} */
const VIEWS = [
  { name: "summary", title: "Summary", make: summaryView, isOfWholeRun: true },
  { name: "flame", title: "Flame graph", make: flameView },
  { name: "top-down", title: "Top-down", make: treeView },
  { name: "bottom-up", title: "Bottom-up", make: treeView },
  { name: "source", title: "Source", make: sourceView },
  { name: "timeline", title: "Timeline", make: timelineView },
  ...(data.difference ? [{ name: "difference", title: "Difference", make: differenceView, isOfWholeRun: true }] : []),
];

/** @param {ViewState} state */
function selectionBar(state) {
  /** @type {[string, string][]} */
  const metrics = data.metrics.flatMap((metric, index) => (metric.isShown ? [[`${index}`, metric.name]] : []));
  const bar = box("selection", menu("Metric", metrics, `${state.metric}`, (metric) => go({ metric: Number(metric) })), overviewStrip(state));
  if (state.track >= 0) bar.append(box("key", data.tracks[state.track].name));
  const clear = button("Clear", () => go({ from: 0, until: data.binCount, track: -1 }));
  clear.disabled = state.track < 0 && state.until - state.from === data.binCount;
  bar.append(clear);
  return bar;
}

/** @param {string} current @param {boolean} isDark */
function pageHeader(current, isDark) {
  const warnings = data.summary.rows.filter((row) => row["Metric Name"] === "Warning").length;
  const tabs = VIEWS.map(({ name, title }, index) =>
    element("a", { id: `tab-${name}`, href: linkTo({ view: name }), title: `Key ${index + 1}`, ariaCurrent: name === current ? "page" : null }, title));
  if (warnings > 0) tabs[0].append(element("span", { className: "badge", title: "Warnings" }, `${warnings}`));
  const theme = button(isDark ? "Light" : "Dark", () => go({ theme: isDark ? "light" : "dark" }));
  theme.id = "theme";
  return element("header", {}, element("h1", {}, "xprof"), element("nav", {}, ...tabs), box("command code", summaryValue(data.summary, "Application Command Line")), theme);
}

function render() {
  const state = readState();
  const view = VIEWS.find(({ name }) => name === state.view) ?? VIEWS[0];
  const focused = document.activeElement?.id ?? "";
  const isDark = state.theme === "dark" || (state.theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  document.documentElement.className = isDark ? "dark" : "";
  document.title = `${view.title} · ${summaryValue(data.summary, "Application Command Line")} · xprof`;
  document.body.replaceChildren(pageHeader(view.name, isDark), view.isOfWholeRun ? "" : selectionBar(state), element("main", {}, view.make(state)));
  const main = document.querySelector("main .list, main .flame");
  const next = focused.startsWith("tab-") ? (main ?? document.getElementById(focused)) : (document.getElementById(focused) ?? main);
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}

addEventListener("hashchange", render);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || (event.target instanceof HTMLInputElement && event.target.type !== "checkbox")) return;
  const view = VIEWS[Number(event.key) - 1];
  if (view) go({ view: view.name });
  const search = document.getElementById("search");
  if (event.key !== "/" || !search) return;
  event.preventDefault();
  search.focus();
});
render();
