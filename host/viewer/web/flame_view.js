// The two views that show a flame graph: of one result, and of the difference between two.
import { data, formatShare } from "./data.js";
import { box, button, element } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { go, linkTo } from "./state.js";
import { selectedItems } from "./sums.js";
import { callees, callers, depthOf, differenceRoot, rootOf, weightUnder } from "./trees.js";

/**
 * The search box, and the share of the stacks that match.
 * @param {FlameGraph} graph
 * @param {ViewState} state
 * @param {Item[] | undefined} items Without them no share is shown.
 */
function searchTools(graph, state, items) {
  const input = element("input", {
    id: "search",
    type: "search",
    placeholder: "Search functions  /",
    ariaLabel: "Search",
    value: state.search,
  });
  const found = element("span", { id: "found" });

  const showShare = () => {
    found.textContent = "";
    if (!items || input.value === "") return;
    const weight = weightUnder(items, (name) => graph.matchesSearch(name));
    found.textContent = `in ${formatShare(weight, graph.whole)}`;
  };
  input.oninput = () => {
    // The back button should not step through every letter.
    history.replaceState(null, "", linkTo({ search: input.value }));
    graph.setSearch(input.value);
    showShare();
  };
  showShare();
  return [input, found];
}

/**
 * @param {FlameGraph} graph
 * @param {(Node | string)[]} tools
 */
function flamePanel(graph, tools) {
  const resetZoom = button("Reset zoom", () => go({ zoom: "" }));
  const hint = box("hint", "Click or Enter zooms · double-click or S shows source · arrows move");
  return box("panel", box("tools", ...tools, resetZoom, hint), graph.root, graph.status);
}

/** @param {ViewState} state */
export function flameView(state) {
  const items = selectedItems(state);
  const root = rootOf(items, state.inverted ? callers : callees);
  const graph = new FlameGraph(root, depthOf(data.parents), state);

  const invert = element("input", { id: "invert", type: "checkbox", checked: state.inverted });
  invert.onchange = () => go({ inverted: invert.checked, zoom: "" });
  return flamePanel(graph, [...searchTools(graph, state, items), element("label", {}, invert, "Invert")]);
}

/** @param {ViewState} state */
export function differenceView(state) {
  const nodes = data.difference ?? [];
  const depth = depthOf(nodes.map(([parent]) => parent));
  // The page holds the difference of its first metric only.
  const graph = new FlameGraph(differenceRoot(nodes), depth, { ...state, metric: data.metric });

  const legend = [
    `${data.metrics[data.metric].name} of both whole runs:`,
    box("key grew", "grew"),
    box("key shrank", "shrank"),
  ];
  return flamePanel(graph, [...searchTools(graph, state, undefined), ...legend]);
}
