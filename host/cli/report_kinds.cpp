#include "host/report/report.h"

namespace xprof {

std::span<const Report> Reports() {
  using Shape = Report::Shape;
  static constexpr Report kReports[] = {
      {"summary", "Totals, the hottest functions, and whatever is wrong with the profile", WriteSummary,
       CompareSummaries, Shape::kOutline},
      {"hotspots", "Time by function, or by any -group-by; with -source-object, by line", WriteHotspots,
       CompareHotspots},
      {"hw-events", "Like hotspots, with a column for each event", WriteHardwareEvents, CompareHotspots},
      {"top-down", "The call tree, from each thread's entry", WriteTopDown, CompareTopDown},
      {"callstacks", "Each function with the stacks that lead to it", WriteCallStacks},
      {"gprof-cc", "Each function with its callers and callees", WriteCallGraph},
      {"imbalance", "Each function's least, mean and most time over ranks or threads", WriteImbalance},
      {"folded", "One line per stack, for flame graph tools", WriteFolded, CompareFolded},
      {"html", "One page with every view, which works offline", WritePage, ComparePages, Shape::kFile,
       Detail::kEverySample},
      {"flamegraph", "A flame graph as plain SVG", WriteFlameGraph, CompareFlameGraphs, Shape::kFile},
      {"pprof", "For pprof and the tools that read its format", WritePprof, nullptr, Shape::kFile},
      {"trace", "Chrome trace JSON, for Perfetto", WriteChromeTrace, nullptr, Shape::kFile,
       Detail::kEverySample},
      {"sqlite", "A database of every sample", WriteSqlite, nullptr, Shape::kFile, Detail::kEverySample},
  };
  return kReports;
}

}  // namespace xprof
