// Weight over time: a strip above every view, and a view with a track for each thread and queue.
import { data, secondsAt } from "./data.js";
import { box, element, onResize, prepareCanvas, themeColor } from "./dom.js";
import { go } from "./state.js";

/** The weight in each bin of each track. A device's track always shows its own time. @param {number} metric */
function weightsOverTime(metric) {
  const tracks = data.tracks.map(() => new Float64Array(data.binCount));
  for (let at = 0; at < data.byNode.length; at += 5) {
    const track = data.byNode[at + 1];
    if (data.tracks[track].isDevice || data.byNode[at + 3] === metric) tracks[track][data.byNode[at + 2]] += data.byNode[at + 4];
  }
  return tracks;
}

/** A kernel or a wait is counted where it starts, and drawn for as long as it lasts. @param {Float64Array} bins */
function spreadOut(bins) {
  let rest = 0;
  return bins.map((weight) => {
    const shown = Math.min((rest += weight), data.binNs);
    rest -= shown;
    return shown;
  });
}

/** Dragging selects a range, and a click clears it. @param {Float64Array} bins @param {number} most @param {string} color @param {ViewState} state */
function chart(bins, most, color, state) {
  const canvas = element("canvas");
  const root = box("chart", canvas);
  /** @param {number} from @param {number} until */
  const draw = (from, until) => {
    const { clientWidth: width, clientHeight: height } = root;
    const context = prepareCanvas(canvas, width, height);
    /** @param {number} bin */
    const edge = (bin) => Math.round((bin * width) / data.binCount);
    context.fillStyle = themeColor("selected");
    if (until - from < data.binCount) context.fillRect(edge(from), 0, edge(until) - edge(from), height);
    context.fillStyle = themeColor(color);
    bins.forEach((weight, bin) => {
      context.globalAlpha = bin >= from && bin < until ? 1 : 0.3;
      context.fillRect(edge(bin), height, edge(bin + 1) - edge(bin), -((height - 2) * weight) / most);
    });
  };
  canvas.onpointerdown = (down) => {
    /** @param {PointerEvent} event */
    const binAt = (event) => Math.max(0, Math.min(data.binCount, Math.round((event.offsetX / root.clientWidth) * data.binCount)));
    const start = binAt(down);
    /** @param {PointerEvent} event */
    const rangeTo = (event) => ({ from: Math.min(start, binAt(event)), until: Math.max(start, binAt(event)) });
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => draw(rangeTo(event).from, rangeTo(event).until);
    canvas.onpointerup = (event) => {
      canvas.onpointermove = canvas.onpointerup = null;
      draw(state.from, state.until);
      go(binAt(event) === start ? { from: 0, until: data.binCount } : rangeTo(event));
    };
  };
  onResize(root, () => draw(state.from, state.until));
  return root;
}

/** @param {ViewState} state */
export function overviewStrip(state) {
  const sums = new Float64Array(data.binCount);
  const showsDevices = data.metrics[state.metric].name === "Device Time";
  weightsOverTime(state.metric).forEach((bins, track) => {
    if (data.tracks[track].isDevice !== showsDevices || (state.track >= 0 && state.track !== track)) return;
    bins.forEach((weight, bin) => (sums[bin] += weight));
  });
  /** @param {"from" | "until"} end @param {string} label */
  const field = (end, label) => {
    const input = element("input", { id: end, type: "number", min: "0", step: `${secondsAt(1)}`, value: `${secondsAt(state[end])}` });
    input.onchange = () => go({ [end]: Math.min(data.binCount, Math.round(Number(input.value) / secondsAt(1))) });
    return element("label", {}, label, input);
  };
  return box("strip", chart(sums, Math.max(1, ...sums), "accent", state), field("from", "From"), field("until", "to"), "s");
}

/** @param {ViewState} state */
export function timelineView(state) {
  const weights = weightsOverTime(state.metric);
  const { name: metricName, isTime } = data.metrics[state.metric];
  const isSpan = isTime && metricName !== "CPU Time";
  const most = isTime ? data.binNs : Math.max(1, ...weights.map((bins, track) => (data.tracks[track].isDevice ? 0 : Math.max(...bins))));
  const ticks = [0, 1, 2, 3, 4].map((tick) => box("", `${secondsAt((tick * data.binCount) / 4).toFixed(3)}s`));
  const list = box("tracks", box("track header", box("", "Thread or queue"), box("axis", ...ticks)));
  const order = [...data.tracks.keys()].sort((a, b) => data.tracks[a].process.localeCompare(data.tracks[b].process, "en", { numeric: true }));
  for (const index of order) {
    const { name, process, isDevice } = data.tracks[index];
    const bins = isDevice || isSpan ? spreadOut(weights[index]) : weights[index];
    const label = element("button", { id: `track-${index}`, title: name, ariaPressed: `${state.track === index}` }, name, box("faint", process));
    label.onclick = () => go({ track: state.track === index ? -1 : index });
    list.append(box("track", label, chart(bins, Math.max(isDevice ? data.binNs : most, ...bins), isDevice ? "device" : "accent", state)));
  }
  return box("panel", box("tools", box("hint", "Drag to select a range for every view · click a name to select its track")), list);
}
