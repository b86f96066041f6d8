// What the reader is looking at. It lives in the URL, so links and the back button work.
import { data } from "./data.js";

/** @returns {ViewState} */
function defaultState() {
  return { view: "summary", metric: data.metric, from: 0, until: data.binCount, track: -1, group: "", search: "", zoom: "",
    inverted: false, fn: -1, theme: "" };
}

/** Anything in the URL that makes no sense is ignored. */
export function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = defaultState();
  /** @param {"metric" | "from" | "until" | "track" | "fn"} key @param {number} end */
  const takeNumber = (key, end) => {
    if (/^\d+$/.test(given.get(key) ?? "") && Number(given.get(key)) < end) state[key] = Number(given.get(key));
  };
  takeNumber("metric", data.metrics.length);
  takeNumber("until", data.binCount + 1);
  takeNumber("from", state.until);
  takeNumber("track", data.tracks.length);
  takeNumber("fn", data.functions.length);
  for (const key of /** @type {const} */ (["view", "group", "search", "zoom", "theme"])) state[key] = given.get(key) ?? state[key];
  state.inverted = given.get("inverted") === "true";
  return state;
}

/** @param {Partial<ViewState>} changes */
export function linkTo(changes) {
  const defaults = new Map(Object.entries(defaultState()));
  const changed = Object.entries({ ...readState(), ...changes }).filter(([key, value]) => value !== defaults.get(key));
  return `#${new URLSearchParams(changed.map(([key, value]) => [key, String(value)]))}`;
}

/** @param {Partial<ViewState>} changes */
export function go(changes) {
  location.hash = linkTo(changes);
}

/** A kernel's launches and its sampled code are two functions of one name. @param {string} name @param {number} fn */
export function showSource(name, fn = -1) {
  const sampled = new Set(data.places.flatMap((place) => (place.block >= 0 || place.line > 0 ? place.functions : [])));
  const namesakes = data.functions.flatMap((one, index) => (one.name === name ? [index] : []));
  const isOwnCode = fn >= 0 && data.functions[fn].module !== "[Device]";
  const chosen = isOwnCode ? fn : (namesakes.find((index) => sampled.has(index)) ?? namesakes[0]);
  if (chosen !== undefined) go({ view: "source", fn: chosen });
}
