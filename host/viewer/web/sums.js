// The profile's weight. It comes as flat arrays of numbers, which parse far faster than objects.
import { NONE, data } from "./data.js";

/** A sum is a node or a place, a track, a bin, a metric, and the weight. */
const NUMBERS_PER_SUM = 5;

/**
 * @param {number[]} sums Either data.byNode or data.byPlace.
 * @param {(item: number, track: number, bin: number, metric: number, weight: number) => void} visit
 */
export function forEachSum(sums, visit) {
  for (let at = 0; at < sums.length; at += NUMBERS_PER_SUM) {
    visit(sums[at], sums[at + 1], sums[at + 2], sums[at + 3], sums[at + 4]);
  }
}

/**
 * Visits the sums of the selected metric, range and track.
 * @param {number[]} sums
 * @param {ViewState} state
 * @param {(item: number, track: number, weight: number) => void} visit
 */
export function forEachSelected(sums, state, visit) {
  forEachSum(sums, (item, track, bin, metric, weight) => {
    const isInRange = bin >= state.from && bin < state.until;
    const isOnTrack = state.track === NONE || track === state.track;
    if (metric === state.metric && isInRange && isOnTrack) visit(item, track, weight);
  });
}

/**
 * The selected weight, summed over time.
 * @param {ViewState} state
 */
export function selectedItems(state) {
  /** @type {Map<number, Item>} */
  const items = new Map();
  forEachSelected(data.byNode, state, (node, track, weight) => {
    const key = node * data.tracks.length + track;
    const item = items.get(key);
    if (item) {
      item.weight += weight;
    } else {
      items.set(key, { node, track, weight });
    }
  });
  return [...items.values()];
}

/** @param {{ weight: number }[]} items */
export function weightOf(items) {
  return items.reduce((sum, item) => sum + item.weight, 0);
}
