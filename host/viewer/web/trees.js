// The trees over the selected weight. Each is made only as far as it is opened, and nothing recurses.
import { data, moduleOf } from "./data.js";

/**
 * Visits the sums that the metric, range and track select.
 * @param {number[]} sums @param {ViewState} state @param {(item: number, track: number, weight: number) => void} visit
 */
export function forEachSelected(sums, state, visit) {
  for (let at = 0; at < sums.length; at += 5) {
    const isInRange = sums[at + 2] >= state.from && sums[at + 2] < state.until;
    if (isInRange && sums[at + 3] === state.metric && (state.track < 0 || sums[at + 1] === state.track)) {
      visit(sums[at], sums[at + 1], sums[at + 4]);
    }
  }
}

/** @param {ViewState} state */
export function selectedItems(state) {
  /** @type {Map<number, Item>} */
  const items = new Map();
  forEachSelected(data.byNode, state, (node, track, weight) => {
    const key = node * data.tracks.length + track;
    const item = items.get(key);
    if (item) item.weight += weight;
    else items.set(key, { node, track, weight });
  });
  return [...items.values()];
}

/** @param {Item[]} items */
export function weightOf(items) {
  return items.reduce((sum, item) => sum + item.weight, 0);
}

/** @param {Omit<Branch, "children">} fields @param {() => Branch[]} makeChildren @returns {Branch} */
function lazyBranch(fields, makeChildren) {
  /** @type {Branch[] | undefined} */
  let children;
  return { ...fields, children: () => (children ??= makeChildren().sort((a, b) => b.total - a.total)) };
}

/** @template Element, Key @param {Element[]} items @param {(item: Element) => Key} keyOf */
function partition(items, keyOf) {
  /** @type {Map<Key, Element[]>} */
  const parts = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!parts.get(key)?.push(item)) parts.set(key, [item]);
  }
  return [...parts];
}

/** @param {number} fn @param {number} total @param {number} self */
function functionFields(fn, total, self) {
  return { key: `${fn}`, name: data.functions[fn].name, fn, total, self };
}

/** From each thread's entry downwards. @param {Item[]} items */
export function callees(items) {
  const selves = new Float64Array(data.parents.length);
  for (const item of items) selves[item.node] += item.weight;
  const totals = selves.slice();
  const firstChild = new Uint32Array(totals.length);
  const sibling = new Uint32Array(totals.length);
  for (let node = totals.length - 1; node > 0; --node) {
    if (totals[node] === 0) continue;
    const parent = data.parents[node];
    totals[parent] += totals[node];
    sibling[node] = firstChild[parent];
    firstChild[parent] = node;
  }
  /** @param {number} parent @returns {Branch[]} */
  const below = (parent) => {
    const branches = [];
    for (let node = firstChild[parent]; node !== 0; node = sibling[node]) {
      branches.push(lazyBranch(functionFields(data.nodeFunctions[node], totals[node], selves[node]), () => below(node)));
    }
    return branches;
  };
  return below(0);
}

/** From the innermost functions up through their callers. @param {Item[]} items @returns {Branch[]} */
export function callers(items, isInnermost = true) {
  return partition(items, (item) => data.nodeFunctions[item.node]).map(([fn, own]) => {
    const total = weightOf(own);
    const above = () => own.map((item) => ({ ...item, node: data.parents[item.node] })).filter((item) => item.node !== 0);
    return lazyBranch(functionFields(fn, total, isInnermost ? total : 0), () => callers(above(), false));
  });
}

/** @type {Record<string, (item: Item) => string>} */
export const GROUP_LEVELS = {
  Module: (item) => moduleOf(data.nodeFunctions[item.node]),
  "Source File": (item) => data.files[data.functions[data.nodeFunctions[item.node]].file].path.split("/").pop() || "[Unknown]",
  Thread: (item) => data.tracks[item.track].name,
  "Process or Rank": (item) => data.tracks[item.track].process,
};

/** @param {Item[]} items @param {string} level Of GROUP_LEVELS, or none. @param {(items: Item[]) => Branch[]} grow */
export function rootOf(items, level, grow) {
  /** @param {string} name @param {Item[]} own @param {() => Branch[]} children */
  const group = (name, own, children) => lazyBranch({ key: name, name, fn: -1, total: weightOf(own), self: 0 }, children);
  if (!Object.hasOwn(GROUP_LEVELS, level)) return group("Total", items, () => grow(items));
  return group("Total", items, () => partition(items, GROUP_LEVELS[level]).map(([name, own]) => group(name, own, () => grow(own))));
}

/** With the second result's totals as weights. @param {NonNullable<PageData["difference"]>} rows */
export function differenceRoot(rows) {
  const below = new Map(partition([...rows.keys()].slice(1), (index) => rows[index][0]));
  /** @param {number} index @returns {Branch} */
  const branchAt = (index) => {
    const [, name, before, total, isChanged] = rows[index];
    return lazyBranch({ key: `${index}`, name, fn: -1, total, self: 0, before, isChanged }, () => (below.get(index) ?? []).map(branchAt));
  };
  return branchAt(0);
}

/** The weight of the stacks that hold a function of such a name. @param {Item[]} items @param {(name: string) => boolean} matches */
export function weightUnder(items, matches) {
  const isMatch = data.functions.map((one) => matches(one.name));
  const holds = new Uint8Array(data.parents.length);
  for (let node = 1; node < holds.length; ++node) holds[node] = holds[data.parents[node]] | Number(isMatch[data.nodeFunctions[node]]);
  return weightOf(items.filter((item) => holds[item.node]));
}

/** @param {number[]} parents */
export function depthOf(parents) {
  const depths = new Uint32Array(parents.length);
  for (let node = 1; node < depths.length; ++node) depths[node] = depths[parents[node]] + 1;
  return depths.reduce((most, depth) => Math.max(most, depth), 0);
}
