// The source and the assembly of one function.
import { CodePanes, weightsBy } from "./code_panes.js";
import { NONE, data, fileNameOf } from "./data.js";
import { box, element, menu, notice } from "./dom.js";
import { forEachSelected, forEachSum } from "./sums.js";

/**
 * Device time and waits are not taken at an instruction, so the first metric is shown in their place.
 * @param {number} wanted
 */
function metricForCode(wanted) {
  let hasPlaces = false;
  forEachSum(data.byPlace, (place, track, bin, metric) => {
    if (metric === wanted) hasPlaces = true;
  });
  return hasPlaces ? wanted : 0;
}

/** @param {ViewState} state */
function selectedHits(state) {
  /** @type {{ place: Place, weight: number }[]} */
  const hits = [];
  forEachSelected(data.byPlace, state, (place, track, weight) => {
    hits.push({ place: data.places[place], weight });
  });
  return hits;
}

/** @param {ProfiledFunction} shown */
function explainMissingSamples(shown) {
  if (shown.isOnDevice) return "This ran on a device that is timed, not sampled.";
  return "No sample of this metric was taken in the function itself.";
}

/** @param {ViewState} state */
export function sourceView(state) {
  const metric = metricForCode(state.metric);
  const allHits = selectedHits({ ...state, metric });
  const [hottest = NONE] = weightsBy(allHits, (place) => place.functions[0]).keys();
  const fn = state.fn !== NONE ? state.fn : hottest;
  if (fn === NONE) {
    return box("panel", notice("note", "Nothing was sampled at an instruction here. Choose another metric or range."));
  }

  const shown = data.functions[fn];
  const hits = allHits.filter((hit) => hit.place.functions.includes(fn));
  const panes = new CodePanes(hits, metric);

  // Inlined code brings lines of other files. The hottest file comes first.
  const hitFiles = weightsBy(hits, (place) => place.file).keys();
  const files = [...new Set([...hitFiles, shown.file])];
  panes.showHottestLine(files[0], shown.line);
  const choices = files.map((file) => ({ value: `${file}`, text: fileNameOf(file) }));
  const fileMenu = menu("File", choices, `${files[0]}`, (file) => panes.showHottestLine(Number(file), shown.line));

  const tools = box("tools", element("h2", {}, shown.name), box("faint", shown.module), fileMenu);
  const remarks = box("");
  if (hits.length === 0) remarks.append(notice("note", explainMissingSamples(shown)));
  return box("panel", tools, remarks, panes.notices, box("panes", panes.source.root, panes.assembly.root));
}
