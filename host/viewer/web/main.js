// The frame around the views. Every change of the URL draws the whole page again.
import { NONE, data } from "./data.js";
import { box, button, element, hasModifier, menu } from "./dom.js";
import { differenceView, flameView } from "./flame_view.js";
import { sourceView } from "./source_view.js";
import { go, linkTo, readState } from "./state.js";
import { entriesWithRole, summaryView } from "./summary_view.js";
import { overviewStrip, timelineView } from "./timeline_view.js";
import { bottomUpView, topDownView } from "./tree_view.js";

/**
 * @typedef {object} View
 * @property {string} name In the URL.
 * @property {string} title On its tab.
 * @property {(state: ViewState) => HTMLElement} make
 * @property {boolean} [isOfWholeRun] The selected metric, range and track do not apply to it.
 */

/** @type {View[]} */
const VIEWS = [
  { name: "summary", title: "Summary", make: summaryView, isOfWholeRun: true },
  { name: "flame", title: "Flame graph", make: flameView },
  { name: "top-down", title: "Top-down", make: topDownView },
  { name: "bottom-up", title: "Bottom-up", make: bottomUpView },
  { name: "source", title: data.titles.source, make: sourceView },
  { name: "timeline", title: "Timeline", make: timelineView },
];
if (data.difference) {
  VIEWS.push({ name: "difference", title: "Difference", make: differenceView, isOfWholeRun: true });
}

const COMMAND_LINE = entriesWithRole(data.summary, "commandLine")[0]?.value ?? "";
const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

/** @param {ViewState} state */
function metricMenu(state) {
  /** @type {MenuChoice[]} */
  const choices = [];
  for (const [index, metric] of data.metrics.entries()) {
    if (metric.isShown) choices.push({ value: `${index}`, text: metric.name });
  }
  return menu("Metric", choices, `${state.metric}`, (value) => go({ metric: Number(value) }));
}

/**
 * Chooses the metric and the range, and shows the selected track.
 * @param {ViewState} state
 */
function selectionBar(state) {
  const bar = box("selection", metricMenu(state), overviewStrip(state));
  if (state.track !== NONE) bar.append(box("key", data.tracks[state.track].name));

  const clear = button("Clear", () => go({ from: 0, until: data.binCount, track: NONE }));
  clear.disabled = state.track === NONE && state.until - state.from === data.binCount;
  bar.append(clear);
  return bar;
}

/** @param {View} currentView */
function tabBar(currentView) {
  const tabs = VIEWS.map((view, index) => {
    const properties = {
      id: `tab-${view.name}`,
      href: linkTo({ view: view.name }),
      title: `Key ${index + 1}`,
      ariaCurrent: view === currentView ? "page" : null,
    };
    return element("a", properties, view.title);
  });

  const warningCount = entriesWithRole(data.summary, "warning").length;
  if (warningCount > 0) {
    const [summaryTab] = tabs;
    summaryTab.append(element("span", { className: "badge", title: "Warnings" }, `${warningCount}`));
  }
  return element("nav", {}, ...tabs);
}

/**
 * @param {View} view
 * @param {boolean} isDark
 */
function pageHeader(view, isDark) {
  const themeButton = button(isDark ? "Light" : "Dark", () => go({ theme: isDark ? "light" : "dark" }));
  themeButton.id = "theme";
  const logo = element("h1", {}, "xprof");
  return element("header", {}, logo, tabBar(view), box("command code", COMMAND_LINE), themeButton);
}

/**
 * Gives the focus back to the control that had it. From a tab it moves into the view, so that the keys work.
 * @param {string} focusedId
 */
function restoreFocus(focusedId) {
  const control = document.getElementById(focusedId);
  const content = document.querySelector("main .list, main .flame");
  const next = focusedId.startsWith("tab-") ? (content ?? control) : (control ?? content);
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}

function render() {
  const state = readState();
  const view = VIEWS.find(({ name }) => name === state.view) ?? VIEWS[0];
  const focusedId = document.activeElement?.id ?? "";
  const isDark = state.theme === "dark" || (state.theme !== "light" && PREFERS_DARK.matches);

  document.documentElement.className = isDark ? "dark" : "";
  document.title = `${view.title} · ${COMMAND_LINE} · xprof`;
  document.body.replaceChildren(
    pageHeader(view, isDark),
    view.isOfWholeRun ? "" : selectionBar(state),
    element("main", {}, view.make(state)),
  );
  restoreFocus(focusedId);
}

/**
 * A digit opens a view, and a slash goes to the search box.
 * @param {KeyboardEvent} event
 */
function handleShortcut(event) {
  const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "checkbox";
  if (isTyping || hasModifier(event)) return;

  const view = VIEWS[Number(event.key) - 1];
  if (view) go({ view: view.name });

  const search = document.getElementById("search");
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  }
}

addEventListener("hashchange", render);
addEventListener("keydown", handleShortcut);
PREFERS_DARK.addEventListener("change", render);
render();
