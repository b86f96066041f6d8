// What the reader is looking at. It lives in the URL, so links and the back button work.
import { NONE, data } from "./data.js";

/** @returns {ViewState} */
function defaultState() {
  return {
    view: "summary",
    metric: data.metric,
    from: 0,
    until: data.binCount,
    track: NONE,
    group: "",
    search: "",
    zoom: "",
    inverted: false,
    fn: NONE,
    theme: "",
  };
}

/** Anything in the URL that makes no sense is ignored. */
export function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = defaultState();

  /**
   * @param {"metric" | "from" | "until" | "track" | "fn"} key
   * @param {number} end The first number that is too large.
   */
  const takeNumber = (key, end) => {
    const text = given.get(key) ?? "";
    if (/^\d+$/.test(text) && Number(text) < end) state[key] = Number(text);
  };
  takeNumber("metric", data.metrics.length);
  takeNumber("until", data.binCount + 1);
  takeNumber("from", state.until);
  takeNumber("track", data.tracks.length);
  takeNumber("fn", data.functions.length);

  for (const key of /** @type {const} */ (["view", "group", "search", "zoom", "theme"])) {
    state[key] = given.get(key) ?? state[key];
  }
  state.inverted = given.get("inverted") === "true";
  return state;
}

/**
 * A link to the present state with some changes. It leaves out what has its default value.
 * @param {Partial<ViewState>} changes
 */
export function linkTo(changes) {
  const defaults = new Map(Object.entries(defaultState()));
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries({ ...readState(), ...changes })) {
    if (value !== defaults.get(key)) parameters.set(key, String(value));
  }
  return `#${parameters}`;
}

/**
 * Changes the state, which draws the page again.
 * @param {Partial<ViewState>} changes
 */
export function go(changes) {
  location.hash = linkTo(changes);
}

/**
 * A kernel's launches and its sampled code are two functions of one name. This prefers the one with code.
 * @param {string} name
 * @returns {number | undefined}
 */
function findFunctionWithCode(name) {
  const placesWithCode = data.places.filter((place) => place.block !== NONE || place.line > 0);
  const functionsWithCode = new Set(placesWithCode.flatMap((place) => place.functions));
  const namesakes = [...data.functions.keys()].filter((fn) => data.functions[fn].name === name);
  return namesakes.find((fn) => functionsWithCode.has(fn)) ?? namesakes[0];
}

/**
 * Opens the source view, unless no function has this name.
 * @param {string} name
 * @param {number} fn The function itself, if the caller knows it.
 */
export function showSource(name, fn = NONE) {
  const isHostCode = fn !== NONE && !data.functions[fn].isOnDevice;
  const chosen = isHostCode ? fn : findFunctionWithCode(name);
  if (chosen !== undefined) go({ view: "source", fn: chosen });
}
