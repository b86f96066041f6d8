// Weight over time: a strip above every view, and a view with a track for each thread and queue.
import { NONE, data, secondsAt } from "./data.js";
import { box, element } from "./dom.js";
import { go } from "./state.js";
import { forEachSum } from "./sums.js";
import { TimeChart } from "./time_chart.js";

const AXIS_STEPS = 4;

/**
 * The weight in each bin of each track. A device's track always shows the device's own time.
 * @param {number} wantedMetric
 */
function weightsOverTime(wantedMetric) {
  const tracks = data.tracks.map(() => new Float64Array(data.binCount));
  forEachSum(data.byNode, (node, track, bin, metric, weight) => {
    if (metric === wantedMetric || data.tracks[track].isDevice) tracks[track][bin] += weight;
  });
  return tracks;
}

/**
 * A kernel or a wait is counted in the bin where it starts. This moves what overflows into the next bins.
 * @param {Float64Array} bins
 */
function spreadOut(bins) {
  let carriedNs = 0;
  return bins.map((ns) => {
    const pendingNs = carriedNs + ns;
    const shownNs = Math.min(pendingNs, data.binNs);
    carriedNs = pendingNs - shownNs;
    return shownNs;
  });
}

/**
 * An input for one end of the selected range, in seconds.
 * @param {"from" | "until"} end
 * @param {string} label
 * @param {ViewState} state
 */
function rangeField(end, label, state) {
  const binSeconds = secondsAt(1);
  const value = `${secondsAt(state[end])}`;
  const input = element("input", { id: end, type: "number", min: "0", step: `${binSeconds}`, value });
  input.onchange = () => {
    const bin = Math.round(Number(input.value) / binSeconds);
    go({ [end]: Math.min(bin, data.binCount) });
  };
  return element("label", {}, label, input);
}

/**
 * The selected tracks summed into one chart.
 * @param {ViewState} state
 */
export function overviewStrip(state) {
  const { isDeviceTime } = data.metrics[state.metric];
  const sums = new Float64Array(data.binCount);
  for (const [track, bins] of weightsOverTime(state.metric).entries()) {
    const isSelected = state.track === NONE || state.track === track;
    const hasMetric = data.tracks[track].isDevice === isDeviceTime;
    if (!isSelected || !hasMetric) continue;
    for (const [bin, weight] of bins.entries()) sums[bin] += weight;
  }

  const chart = new TimeChart(sums, { fullWeight: Math.max(1, ...sums), color: "accent" }, state);
  return box("strip", chart.root, rangeField("from", "From", state), rangeField("until", "to", state), "s");
}

function timeAxis() {
  const axis = box("axis");
  for (let step = 0; step <= AXIS_STEPS; ++step) {
    const seconds = secondsAt((step * data.binCount) / AXIS_STEPS);
    axis.append(box("", `${seconds.toFixed(3)}s`));
  }
  return axis;
}

/** The tracks by process or rank, with rank 10 after rank 9. */
function tracksInOrder() {
  const collator = new Intl.Collator("en", { numeric: true });
  return [...data.tracks.keys()].sort((a, b) => collator.compare(data.tracks[a].process, data.tracks[b].process));
}

/**
 * A button with a track's name, which selects the track or clears that selection.
 * @param {number} track
 * @param {ViewState} state
 */
function trackButton(track, state) {
  const { name, process } = data.tracks[track];
  const isSelected = state.track === track;
  const properties = { id: `track-${track}`, title: name, ariaPressed: `${isSelected}` };
  const made = element("button", properties, name, box("faint", process));
  made.onclick = () => go({ track: isSelected ? NONE : track });
  return made;
}

/**
 * The scale that the threads share. For a time, a full bar is a thread that is busy for the whole bin.
 * @param {Float64Array[]} weights By track.
 * @param {Metric} metric
 */
function fullWeightOfThreads(weights, metric) {
  if (metric.isTime) return data.binNs;
  const threads = weights.filter((bins, track) => !data.tracks[track].isDevice);
  return Math.max(1, ...threads.map((bins) => Math.max(...bins)));
}

/** @param {ViewState} state */
export function timelineView(state) {
  const metric = data.metrics[state.metric];
  const weights = weightsOverTime(state.metric);
  const threadScale = fullWeightOfThreads(weights, metric);
  const isOfSlices = metric.isTime && !metric.isCpuTime;

  const list = box("tracks", box("track header", box("", "Thread or queue"), timeAxis()));
  for (const track of tracksInOrder()) {
    const { isDevice } = data.tracks[track];
    const bins = isDevice || isOfSlices ? spreadOut(weights[track]) : weights[track];
    const look = {
      fullWeight: Math.max(isDevice ? data.binNs : threadScale, ...bins),
      color: isDevice ? "device" : "accent",
    };
    list.append(box("track", trackButton(track, state), new TimeChart(bins, look, state).root));
  }

  const hint = box("hint", "Drag to select a range for every view · click a name to select its track");
  return box("panel", box("tools", hint), list);
}
