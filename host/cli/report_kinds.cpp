#include "host/cli/report_kinds.h"

#include "host/export/chrome_trace.h"
#include "host/export/flame_graph.h"
#include "host/export/folded.h"
#include "host/export/pprof.h"
#include "host/export/sqlite.h"
#include "host/report/advice_report.h"
#include "host/report/call_graph.h"
#include "host/report/callstacks.h"
#include "host/report/differences.h"
#include "host/report/gpu_counters.h"
#include "host/report/hotspots.h"
#include "host/report/imbalance.h"
#include "host/report/summary.h"
#include "host/report/top_down.h"
#include "host/viewer/page.h"

namespace xprof {
namespace {

constexpr ReportKind kHotspotsReport = {
    .name = "hotspots",
    .help = "Time by function, or by any -group-by; with -source-object, by line",
    .write = WriteHotspots,
    .compare = CompareHotspots,
    .shape = ReportShape::kGroups,
    .callers = Callers::kHidden};

constexpr ReportKind kReportKinds[] = {
    {.name = "summary",
     .help = "Totals, the hottest functions, and whatever is wrong with the profile",
     .write = WriteSummary,
     .compare = CompareSummaries,
     .shape = ReportShape::kSummary},
    kHotspotsReport,
    {.name = "hw-events",
     .help = "Like hotspots, with a column for each event",
     .write = WriteHardwareEvents,
     .compare = CompareHotspots,
     .shape = ReportShape::kGroups,
     .callers = Callers::kHidden},
    {.name = "top-down",
     .help = "The call tree, from each thread's entry",
     .write = WriteTopDown,
     .compare = CompareTopDown},
    {.name = "callstacks", .help = "Each function with the stacks that lead to it", .write = WriteCallStacks},
    {.name = "gprof-cc", .help = "Each function with its callers and callees", .write = WriteCallGraph},
    {.name = "imbalance",
     .help = "Each function's least, mean and most time over ranks or threads",
     .write = WriteImbalance,
     .callers = Callers::kHidden},
    {.name = "advice", .help = "What to change, by the time at stake", .write = WriteAdvice},
    {.name = "gpu-counters",
     .help = "A GPU's counters over time",
     .write = WriteGpuCounters,
     .callers = Callers::kHidden},
    {.name = "folded",
     .help = "One line per stack, for flame graph tools",
     .write = WriteFolded,
     .compare = CompareFolded},
    {.name = "html",
     .help = "One page with every view, which works offline",
     .write = WritePage,
     .compare = ComparePages,
     .shape = ReportShape::kFile,
     .detail = Detail::kEverySample,
     .has_lines = true},
    {.name = "flamegraph",
     .help = "A flame graph as plain SVG",
     .write = WriteFlameGraph,
     .compare = CompareFlameGraphs,
     .shape = ReportShape::kFile},
    {.name = "pprof",
     .help = "For pprof and the tools that read its format",
     .write = WritePprof,
     .shape = ReportShape::kFile,
     .has_lines = true},
    {.name = "trace",
     .help = "Chrome trace JSON, for Perfetto",
     .write = WriteChromeTrace,
     .shape = ReportShape::kFile,
     .detail = Detail::kEverySample},
    {.name = "sqlite",
     .help = "A database of every sample",
     .write = WriteSqlite,
     .shape = ReportShape::kFile,
     .detail = Detail::kEverySample,
     .has_lines = true},
};

}  // namespace

std::span<const ReportKind> ReportKinds() { return kReportKinds; }

const ReportKind& DefaultReportOfGate() { return kHotspotsReport; }

}  // namespace xprof
