#include "host/report/report.h"

namespace xprof {

std::span<const Report> Reports() {
  static constexpr Report kReports[] = {
      {"summary", "Totals, the hottest functions, and whatever is wrong with the profile", WriteSummary},
      {"hotspots", "Time by function, or by any -group-by; with -source-object, by line", WriteHotspots},
      {"hw-events", "Like hotspots, with a column for each event", WriteHardwareEvents},
      {"top-down", "The call tree, from each thread's entry", WriteTopDown},
      {"folded", "One line per stack, for flame graph tools", WriteFolded},
  };
  return kReports;
}

void Present(Table table, const ReportOptions& options, Output& out) {
  table.rows = [all = std::move(table.rows), &options](const RowSink& sink) {
    size_t count = 0;
    all([&](const Row& row) { return sink(row) && ++count < options.limit; });
  };
  WriteTable(table, options.style, out);
}

}  // namespace xprof
