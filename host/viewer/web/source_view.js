// One function's source and assembly side by side, with the weight of each line.
import { data, formatAmount } from "./data.js";
import { box, element, heatCell, menu } from "./dom.js";
import { LongList } from "./long_list.js";
import { notice } from "./summary_view.js";
import { forEachSelected } from "./trees.js";

/** @typedef {{ place: PageData["places"][number], weight: number }} Hit */

/** @template Key @param {Hit[]} hits @param {(place: Hit["place"]) => Key} keyOf @returns {Map<Key, number>} Heaviest first. */
function weightsBy(hits, keyOf) {
  const weights = new Map();
  for (const { place, weight } of hits) weights.set(keyOf(place), (weights.get(keyOf(place)) ?? 0) + weight);
  return new Map([...weights].sort((a, b) => b[1] - a[1]));
}

/** @param {number} file */
function whyNoText(file) {
  const { path } = data.files[file];
  if (!data.hasSource) return "This page was made with -no-source.";
  if (path === "") return "This code has no source lines. Build it with -g, or find its debug file with xprof -finalize -search-dir DIR.";
  return `The text of ${path} is not in this page. xprof -finalize -source-search-dir DIR adds it to the result.`;
}

class CodePanes {
  /** @param {Hit[]} hits @param {number} metric */
  constructor(hits, metric) {
    this.hits = hits;
    this.file = -1;
    /** @type {string[]} */
    this.lines = [];
    /** @type {Map<number, number>} */
    this.byLine = new Map();
    this.notices = box("");
    const whole = hits.reduce((sum, hit) => sum + hit.weight, 0);
    /** @param {number | undefined} weight */
    const heat = (weight) => heatCell(weight ? formatAmount(weight, metric) : "", (weight ?? 0) / whole);
    const byAddress = weightsBy(hits, (place) => `${place.block} ${place.address}`);
    this.instructions = [...weightsBy(hits, (place) => place.block).keys()].flatMap((block) =>
      (data.blocks[block] ?? []).map(([address, text, file, line]) => ({ address, text, file, line, weight: byAddress.get(`${block} ${address}`) })));
    /** @param {string[]} names */
    const header = (...names) => box("", ...names.map((name, index) => box(index < 2 ? "number" : "", name)));
    this.source = new LongList("source", header("Line", data.metrics[metric].name, "Source"), (index) =>
      box("", box("number faint", `${index + 1}`), heat(this.byLine.get(index + 1)), box("code", this.lines[index] ?? "")));
    this.assembly = new LongList("assembly", header("Address", data.metrics[metric].name, "Assembly", "Line"), (index) => {
      const { address, text, file, line, weight } = this.instructions[index];
      const isOfLine = file === this.file && line === this.source.current + 1;
      return box(isOfLine ? "related" : "", box("number faint code", address), heat(weight), box("code", text), box("faint", line ? `${line}` : ""));
    });
    this.assembly.count = this.instructions.length;
    this.source.onSelect = (index) => this.showLine(index + 1);
    this.assembly.onSelect = (index) => {
      const { file, line } = this.instructions[index];
      if (line !== 0) this.showFile(file, line);
      this.assembly.draw();
    };
  }

  /** Selects the line's hottest instruction. @param {number} line */
  showLine(line) {
    const own = this.instructions.filter((one) => one.file === this.file && one.line === line);
    const hottest = (own.length > 0 || line !== 0 ? own : [...this.instructions]).sort((a, b) => (b.weight ?? 0) - (a.weight ?? 0))[0];
    if (hottest) this.assembly.select(this.instructions.indexOf(hottest));
    else this.assembly.draw();
  }

  /** @param {number} file @param {number} line */
  showFile(file, line) {
    const { path, text, isNewer } = data.files[file];
    this.file = file;
    this.lines = text === "" ? [] : text.split(/\r?\n/);
    this.byLine = weightsBy(this.hits.filter((hit) => hit.place.file === file), (place) => place.line);
    this.source.count = Math.max(this.lines.length, ...this.byLine.keys());
    this.notices.replaceChildren();
    if (text === "") this.notices.append(notice("Note", whyNoText(file)));
    if (isNewer) this.notices.append(notice("Warning", `${path} is newer than its binary, so its lines may have moved.`));
    const chooser = document.getElementById("file");
    if (chooser instanceof HTMLSelectElement) chooser.value = `${file}`;
    this.source.select(line - 1);
  }

  /** @param {number} file @param {number} fallbackLine */
  showHottest(file, fallbackLine) {
    const [line = fallbackLine] = weightsBy(this.hits.filter((hit) => hit.place.file === file), (place) => place.line).keys();
    this.showFile(file, line);
    this.showLine(line);
  }
}

/** @param {ViewState} chosen */
export function sourceView(chosen) {
  // Device time and waits are not taken at an instruction, so the heat is then the first metric's.
  const isSampled = data.byPlace.some((metric, at) => at % 5 === 3 && metric === chosen.metric);
  const state = isSampled ? chosen : { ...chosen, metric: 0 };
  /** @type {Hit[]} */
  const all = [];
  forEachSelected(data.byPlace, state, (place, _, weight) => all.push({ place: data.places[place], weight }));
  const [hottest = -1] = weightsBy(all, (place) => place.functions[0]).keys();
  const fn = state.fn >= 0 ? state.fn : hottest;
  if (fn < 0) return box("panel", notice("Note", "Nothing was sampled at an instruction here. Choose another metric or range."));
  const { name, module, file, line } = data.functions[fn];
  const hits = all.filter((hit) => hit.place.functions.includes(fn));
  const panes = new CodePanes(hits, state.metric);
  const files = [...new Set([...weightsBy(hits, (place) => place.file).keys(), file])];
  panes.showHottest(files[0], line);
  /** @type {[string, string][]} */
  const choices = files.map((index) => [`${index}`, data.files[index].path.split("/").pop() || "[Unknown]"]);
  const tools = box("tools", element("h2", {}, name), box("faint", module), menu("File", choices, `${files[0]}`, (index) => panes.showHottest(Number(index), line)));
  const remarks = box("");
  if (hits.length === 0) {
    const why = module === "[Device]" ? "This ran on a device that is timed, not sampled." : "No sample of this metric was taken in the function itself.";
    remarks.append(notice("Note", why));
  }
  return box("panel", tools, remarks, panes.notices, box("panes", panes.source.root, panes.assembly.root));
}
