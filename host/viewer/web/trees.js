// The trees over the selected weight. Each is made only as far as it is opened, and nothing recurses.
import { NONE, data, fileNameOf, moduleOf } from "./data.js";
import { weightOf } from "./sums.js";

const ROOT_NODE = 0;

/**
 * @param {Omit<Branch, "children">} fields
 * @param {() => Branch[]} makeChildren Called once, when the children are first asked for.
 * @returns {Branch}
 */
function lazyBranch(fields, makeChildren) {
  /** @type {Branch[] | undefined} */
  let known;
  const children = () => {
    known ??= makeChildren().sort((a, b) => b.total - a.total);
    return known;
  };
  return { ...fields, children };
}

/**
 * @param {number} fn
 * @param {{ total: number, self: number }} weights
 * @param {() => Branch[]} makeChildren
 */
function functionBranch(fn, weights, makeChildren) {
  return lazyBranch({ key: `${fn}`, name: data.functions[fn].name, fn, ...weights }, makeChildren);
}

/**
 * A branch that is no function, such as a module or the root.
 * @param {string} name
 * @param {Item[]} items
 * @param {() => Branch[]} makeChildren
 */
function groupBranch(name, items, makeChildren) {
  return lazyBranch({ key: name, name, fn: NONE, total: weightOf(items), self: 0 }, makeChildren);
}

/**
 * @template Element, Key
 * @param {Element[]} elements
 * @param {(element: Element) => Key} keyOf
 */
function partition(elements, keyOf) {
  /** @type {Map<Key, Element[]>} */
  const parts = new Map();
  for (const one of elements) {
    const key = keyOf(one);
    const part = parts.get(key);
    if (part) {
      part.push(one);
    } else {
      parts.set(key, [one]);
    }
  }
  return parts;
}

/**
 * The top-down tree: from each thread's entry to what it calls.
 * @param {Item[]} items
 */
export function callees(items) {
  const selves = new Float64Array(data.parents.length);
  for (const item of items) selves[item.node] += item.weight;

  // The children that have weight form a linked list. The root, which is nobody's child, ends it.
  const totals = selves.slice();
  const firstChild = new Uint32Array(totals.length);
  const nextSibling = new Uint32Array(totals.length);
  for (let node = totals.length - 1; node > ROOT_NODE; --node) {
    if (totals[node] === 0) continue;
    const parent = data.parents[node];
    totals[parent] += totals[node];
    nextSibling[node] = firstChild[parent];
    firstChild[parent] = node;
  }

  /**
   * @param {number} parent
   * @returns {Branch[]}
   */
  const branchesBelow = (parent) => {
    const branches = [];
    for (let node = firstChild[parent]; node !== ROOT_NODE; node = nextSibling[node]) {
      const weights = { total: totals[node], self: selves[node] };
      branches.push(functionBranch(data.nodeFunctions[node], weights, () => branchesBelow(node)));
    }
    return branches;
  };
  return branchesBelow(ROOT_NODE);
}

/**
 * Moves each item to its caller, and drops those that have none.
 * @param {Item[]} items
 */
function itemsOneLevelUp(items) {
  const moved = items.map((item) => ({ ...item, node: data.parents[item.node] }));
  return moved.filter((item) => item.node !== ROOT_NODE);
}

/**
 * The bottom-up tree: from the innermost functions to their callers.
 * @param {Item[]} items
 * @returns {Branch[]}
 */
export function callers(items, { areInnermost = true } = {}) {
  const branches = [];
  for (const [fn, own] of partition(items, (item) => data.nodeFunctions[item.node])) {
    const total = weightOf(own);
    const weights = { total, self: areInnermost ? total : 0 };
    branches.push(functionBranch(fn, weights, () => callers(itemsOneLevelUp(own), { areInnermost: false })));
  }
  return branches;
}

/**
 * The levels that a tree can have above its functions, by title.
 * @returns {Map<string, (item: Item) => string>}
 */
export function groupLevels() {
  return new Map([
    [data.titles.module, (item) => moduleOf(data.nodeFunctions[item.node])],
    [data.titles.sourceFile, (item) => fileNameOf(data.functions[data.nodeFunctions[item.node]].file)],
    [data.titles.thread, (item) => data.tracks[item.track].name],
    ["Process or Rank", (item) => data.tracks[item.track].process],
  ]);
}

/**
 * @param {Item[]} items
 * @param {(items: Item[]) => Branch[]} makeFunctions Either `callees` or `callers`.
 * @param {string} level One of `groupLevels`. Anything else means none.
 */
export function rootOf(items, makeFunctions, level = "") {
  const groupOf = groupLevels().get(level);
  const makeChildren = () => {
    if (!groupOf) return makeFunctions(items);
    const groups = [...partition(items, groupOf)];
    return groups.map(([name, own]) => groupBranch(name, own, () => makeFunctions(own)));
  };
  return groupBranch("Total", items, makeChildren);
}

/**
 * The joint tree of two results, with the second one's totals as weights.
 * @param {DifferenceNode[]} nodes
 */
export function differenceRoot(nodes) {
  const parents = nodes.map(([parent]) => parent);
  const allButRoot = [...nodes.keys()].slice(1);
  const childrenOf = partition(allButRoot, (node) => parents[node]);

  /**
   * @param {number} node
   * @returns {Branch}
   */
  const branchAt = (node) => {
    const [, name, before, total, isChanged] = nodes[node];
    const fields = { key: `${node}`, name, fn: NONE, total, self: 0, before, isChanged };
    return lazyBranch(fields, () => (childrenOf.get(node) ?? []).map(branchAt));
  };
  return branchAt(ROOT_NODE);
}

/**
 * The weight of the stacks that hold a function with a matching name. A stack counts once.
 * @param {Item[]} items
 * @param {(name: string) => boolean} matches
 */
export function weightUnder(items, matches) {
  const isMatch = data.functions.map(({ name }) => matches(name));
  const holdsMatch = new Uint8Array(data.parents.length);
  for (let node = 1; node < holdsMatch.length; ++node) {
    if (holdsMatch[data.parents[node]] || isMatch[data.nodeFunctions[node]]) holdsMatch[node] = 1;
  }
  return weightOf(items.filter((item) => holdsMatch[item.node]));
}

/**
 * The depth of the deepest node.
 * @param {number[]} parents
 */
export function depthOf(parents) {
  const depths = new Uint32Array(parents.length);
  for (let node = 1; node < depths.length; ++node) depths[node] = depths[parents[node]] + 1;
  return depths.reduce((most, depth) => Math.max(most, depth), 0);
}
