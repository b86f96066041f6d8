// The data that page.cpp writes, and the types that the views share.

/** What an entry of the summary is, whatever it is called. These mirror Outline::Role. */
type EntryRole = "value" | "headline" | "commandLine" | "warning" | "note" | "advice";

interface SummaryEntry {
  /** An entry of level 0 starts a section. */
  level: number;
  role: EntryRole;
  name: string;
  /** Spelled as in the text report. */
  value: string;
}

interface SummaryTable {
  columns: string[];
  rows: string[][];
  /** For each row, if it is known. The host and a card may both have a function of one name. */
  functions: (number | null)[];
}

interface Summary {
  entries: SummaryEntry[];
  /** By title. */
  tables: Record<string, SummaryTable>;
}

/** The titles that the page shares with the reports of the command line. */
interface Titles {
  assembly: string;
  depth: string;
  module: string;
  name: string;
  source: string;
  sourceFile: string;
  thread: string;
  selfSuffix: string;
  totalSuffix: string;
  /** Stands in for a name that is not known. */
  unknown: string;
}

interface Metric {
  name: string;
  isTime: boolean;
  isCpuTime: boolean;
  isDeviceTime: boolean;
  /** Whether the reader can choose it. */
  isShown: boolean;
}

interface ProfiledFunction {
  name: string;
  module: string;
  file: number;
  line: number;
  isSystem: boolean;
  /** It stands for the launches of a kernel, and has no code. */
  isOnDevice?: boolean;
}

/** An instruction at which samples were taken. */
interface Place {
  /** The function that was sampled, and those into which it was inlined. */
  functions: number[];
  file: number;
  line: number;
  address: string;
  /** An index into PageData.blocks, or -1 if the page has no assembly for it. */
  block: number;
}

type PackedInstruction = [address: string, text: string, file: number, line: number];
type DifferenceNode = [parent: number, name: string, before: number, after: number, isBeyondNoise: boolean];

interface PageData {
  summary: Summary;
  titles: Titles;
  /** Sentences on what was left out to keep the page small. */
  folded: string[];
  metrics: Metric[];
  /** The metric that is shown first. */
  metric: number;
  functions: ProfiledFunction[];
  tracks: { name: string; process: string; isDevice: boolean }[];
  /** Time is divided into bins of equal length. */
  binNs: number;
  binCount: number;
  /** The call tree. Node 0 is the root, and a parent comes before its children. */
  parents: number[];
  nodeFunctions: number[];
  /** The weight of each node and of each place, packed as sums.js describes. */
  byNode: number[];
  byPlace: number[];
  places: Place[];
  files: { path: string; text: string; isNewer: boolean }[];
  blocks: PackedInstruction[][];
  /** False under -no-source. */
  hasSource: boolean;
  /** With two results: their joint call tree, and the summary of the first. */
  difference?: DifferenceNode[];
  baselineSummary?: Summary;
}

/** What the reader is looking at. It is kept in the URL. */
interface ViewState {
  view: string;
  metric: number;
  /** The selected bins; `until` is the first one after them. */
  from: number;
  until: number;
  /** -1 for all tracks. */
  track: number;
  /** The level above the functions of a tree; empty for none. */
  group: string;
  search: string;
  /** The keys of the branches from the root to the one that fills the flame graph, joined by dots. */
  zoom: string;
  inverted: boolean;
  /** The function in the source view; -1 for the hottest. */
  fn: number;
  /** "light" or "dark"; empty to follow the browser. */
  theme: string;
}

/** The selected weight of one stack on one track. */
interface Item {
  node: number;
  track: number;
  weight: number;
}

/** A node of a tree that is made only as far as it is opened. */
interface Branch {
  /** Tells it from its siblings. */
  key: string;
  name: string;
  /** -1 if it is no function. */
  fn: number;
  total: number;
  self: number;
  /** The heaviest first. */
  children(): Branch[];
  /** In a difference: the first result's total, and whether the change is beyond noise. */
  before?: number;
  isChanged?: boolean;
}

/** One entry of a menu. */
interface MenuChoice {
  value: string;
  text: string;
}
