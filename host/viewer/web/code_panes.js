// Source and assembly side by side, with the weight of each line. A selection in one pane moves the other.
import { NONE, data, formatAmount } from "./data.js";
import { box, heatCell, notice } from "./dom.js";
import { LongList } from "./long_list.js";
import { weightOf } from "./sums.js";

/** @typedef {{ place: Place, weight: number }} Hit */

/** Lines count from 1. */
const NO_LINE = 0;

/**
 * @template Key
 * @param {Hit[]} hits
 * @param {(place: Place) => Key} keyOf
 * @returns {Map<Key, number>} The weight of each key, heaviest first.
 */
export function weightsBy(hits, keyOf) {
  /** @type {Map<Key, number>} */
  const weights = new Map();
  for (const { place, weight } of hits) {
    const key = keyOf(place);
    weights.set(key, (weights.get(key) ?? 0) + weight);
  }
  return new Map([...weights].sort(([, first], [, second]) => second - first));
}

/**
 * All instructions of the blocks that were hit, with the heaviest block first.
 * @param {Hit[]} hits
 */
function instructionsAround(hits) {
  const weights = weightsBy(hits, (place) => `${place.block} ${place.address}`);
  const instructions = [];
  for (const block of weightsBy(hits, (place) => place.block).keys()) {
    if (block === NONE) continue;
    for (const [address, text, file, line] of data.blocks[block]) {
      instructions.push({ address, text, file, line, weight: weights.get(`${block} ${address}`) ?? 0 });
    }
  }
  return instructions;
}

/** @param {number} file */
function explainMissingText(file) {
  const { path } = data.files[file];
  if (!data.hasSource) return "This page was made with -no-source.";
  if (path === "") {
    return (
      "This code has no source lines. " +
      "Build it with -g, or find its debug file with xprof -finalize -search-dir DIR."
    );
  }
  return `The text of ${path} is not in this page. xprof -finalize -source-search-dir DIR adds it to the result.`;
}

/** Its owner puts `notices`, `source.root` and `assembly.root` on the page, and calls `showHottestLine`. */
export class CodePanes {
  /**
   * @param {Hit[]} hits Of one function.
   * @param {number} metric
   */
  constructor(hits, metric) {
    this.hits = hits;
    this.metric = metric;
    this.whole = weightOf(hits);
    this.instructions = instructionsAround(hits);
    this.notices = box("");

    // The file in the source pane.
    this.file = NONE;
    /** @type {string[]} */
    this.lines = [];
    /** @type {Map<number, number>} */
    this.weightOfLine = new Map();

    const lineTitle = "Line";
    const sourceHeader = this.header(lineTitle, [data.titles.source]);
    this.source = new LongList("source", sourceHeader, (index) => this.sourceRow(index));
    this.source.onSelect = (index) => this.selectHottestInstruction(index + 1);

    const assemblyHeader = this.header("Address", [data.titles.assembly, lineTitle]);
    this.assembly = new LongList("assembly", assemblyHeader, (index) => this.assemblyRow(index));
    this.assembly.count = this.instructions.length;
    this.assembly.onSelect = (index) => this.showLineOfInstruction(index);
  }

  /**
   * @param {string} positionTitle Of the column before the metric's.
   * @param {string[]} textTitles Of those after it.
   */
  header(positionTitle, textTitles) {
    const numbers = [positionTitle, data.metrics[this.metric].name].map((title) => box("number", title));
    return box("", ...numbers, ...textTitles.map((title) => box("", title)));
  }

  /** @param {number} weight */
  weightCell(weight) {
    return heatCell(weight === 0 ? "" : formatAmount(weight, this.metric), weight / this.whole);
  }

  /** @param {number} index */
  sourceRow(index) {
    const line = index + 1;
    const weight = this.weightOfLine.get(line) ?? 0;
    return box("", box("number faint", `${line}`), this.weightCell(weight), box("code", this.lines[index] ?? ""));
  }

  /** @param {number} index */
  assemblyRow(index) {
    const { address, text, file, line, weight } = this.instructions[index];
    const isOfSelectedLine = file === this.file && line === this.source.current + 1;
    return box(
      isOfSelectedLine ? "related" : "",
      box("number faint code", address),
      this.weightCell(weight),
      box("code", text),
      box("faint", line === NO_LINE ? "" : `${line}`),
    );
  }

  /** @param {number} line In the file that is shown. Code without lines counts as one line. */
  selectHottestInstruction(line) {
    let candidates = this.instructions.filter((one) => one.file === this.file && one.line === line);
    if (candidates.length === 0 && line === NO_LINE) candidates = this.instructions;

    const [hottest] = candidates.toSorted((a, b) => b.weight - a.weight);
    if (hottest) {
      this.assembly.select(this.instructions.indexOf(hottest));
    } else {
      this.assembly.draw();
    }
  }

  /** @param {number} index */
  showLineOfInstruction(index) {
    const { file, line } = this.instructions[index];
    if (line !== NO_LINE) {
      this.loadFile(file);
      this.source.select(line - 1);
    }
    this.assembly.draw();
  }

  /**
   * @param {number} file
   * @param {number} fallbackLine Shown if no line of the file has weight.
   */
  showHottestLine(file, fallbackLine) {
    this.loadFile(file);
    const [line = fallbackLine] = this.weightOfLine.keys();
    this.source.select(line - 1);
    this.selectHottestInstruction(line);
  }

  /** @param {number} file */
  loadFile(file) {
    const { path, text, isNewer } = data.files[file];
    const hitsInFile = this.hits.filter((hit) => hit.place.file === file);
    this.file = file;
    this.lines = text === "" ? [] : text.split(/\r?\n/);
    this.weightOfLine = weightsBy(hitsInFile, (place) => place.line);
    // Lines have their weight even where the text is missing.
    this.source.count = Math.max(this.lines.length, ...this.weightOfLine.keys());

    this.notices.replaceChildren();
    if (text === "") this.notices.append(notice("note", explainMissingText(file)));
    if (isNewer) {
      this.notices.append(notice("warning", `${path} is newer than its binary, so its lines may have moved.`));
    }

    const fileMenu = document.getElementById("file");
    if (fileMenu instanceof HTMLSelectElement) fileMenu.value = `${file}`;
  }
}
