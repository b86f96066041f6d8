#include <fmt/core.h>

#include <algorithm>

#include "host/base/escape.h"
#include "host/report/columns.h"

namespace xprof {
namespace {

// Functions of one name in two modules make one line, since the line cannot tell them apart.
const Dimension& ByNameAlone(const Dimension& dimension) {
  return dimension.name == "function" ? FindDimension("function-only") : dimension;
}

// Rounds the running sum, so that the lines add up to the total.
uint64_t NextMicroseconds(uint64_t ns, uint64_t& sum_ns) {
  const uint64_t before = (sum_ns + kMicrosecond / 2) / kMicrosecond;
  sum_ns += ns;
  return (sum_ns + kMicrosecond / 2) / kMicrosecond - before;
}

}  // namespace

void WriteFolded(const Profile& profile, const ReportOptions& options, Output& out) {
  const CallTree calls =
      BuildCallTree(profile, options.query, ByNameAlone(FrameDimension(options, "folded")));
  Table table{{"Stack", "Weight"}};
  table.rows = [&](const RowSink& sink) {
    std::string path;
    std::vector<size_t> path_lengths = {0};  // By depth.
    uint64_t sum_ns = 0;
    size_t count = 0;
    calls.tree.Walk([&](uint32_t node, size_t depth) {
      if (node == 0) return true;
      std::string name = calls.NameOf(node);
      std::ranges::replace(name, ';', ':');
      path_lengths.resize(depth);
      path.resize(path_lengths.back());
      path += (depth > 1 ? ";" : "") + name;
      path_lengths.push_back(path.size());
      const uint64_t self = calls.tree.Self(node)[options.query.metric];
      if (self == 0) return true;
      const uint64_t weight = profile.metrics[options.query.metric].unit == Unit::kNanoseconds
                                  ? NextMicroseconds(self, sum_ns)
                                  : self;
      return sink({{Cell::Text(path), Cell::Count(weight)}}) && ++count < options.limit;
    });
  };
  if (options.style.format != Format::kText) return WriteTable(table, options.style, out);
  table.rows([&](const Row& row) {
    out.Write(fmt::format("{} {}\n", Printable(row.cells[0].text), row.cells[1].count));
    return true;
  });
}

}  // namespace xprof
