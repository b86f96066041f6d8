// The data that page.cpp writes, and what the views share.

interface TextTable {
  columns: string[];
  rows: Record<string, string>[];
}

interface Summary extends TextTable {
  tables: Record<string, TextTable>;
}

interface PageData {
  summary: Summary;
  folded: string[];
  metrics: { name: string; isTime: boolean; isShown: boolean }[];
  metric: number;
  functions: { name: string; module: string; file: number; line: number; isSystem: boolean }[];
  tracks: { name: string; process: string; isDevice: boolean }[];
  binNs: number;
  binCount: number;
  /** The call tree. Node 0 is the root, and a parent comes before its children. */
  parents: number[];
  nodeFunctions: number[];
  /** Five numbers a sum: a node or a place, a track, a bin, a metric, and the weight. */
  byNode: number[];
  byPlace: number[];
  places: { functions: number[]; file: number; line: number; address: string; block: number }[];
  files: { path: string; text: string; isNewer: boolean }[];
  /** Instructions: address, text, file and line. */
  blocks: [string, string, number, number][][];
  hasSource: boolean;
  /** With two results, a tree: parent, name, both totals, and whether they differ beyond noise. */
  difference?: [number, string, number, number, boolean][];
  baselineSummary?: Summary;
}

/** Kept in the URL. */
interface ViewState {
  view: string;
  metric: number;
  from: number;
  until: number;
  track: number;
  group: string;
  search: string;
  zoom: string;
  inverted: boolean;
  fn: number;
  theme: string;
}

/** Weight on its way through a grouping. */
interface Item {
  node: number;
  track: number;
  weight: number;
}

/** A node of a tree that is made as it is opened. */
interface Branch {
  key: string;
  name: string;
  /** -1 if it is no function. */
  fn: number;
  total: number;
  self: number;
  children(): Branch[];
  /** In a difference: the first result's total, and whether the change is beyond noise. */
  before?: number;
  isChanged?: boolean;
}
