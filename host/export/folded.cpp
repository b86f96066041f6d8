#include <fmt/format.h>

#include <algorithm>

#include <map>
#include "host/base/escape.h"
#include "host/query/comparison.h"
#include "host/report/arrange.h"
#include "host/report/columns.h"

namespace xprof {
namespace {

// Functions of one name in two modules make one line, since the line cannot tell them apart.
std::vector<const Dimension*> ByNameAlone(std::vector<const Dimension*> grouping) {
  if (grouping.back()->name == "function") grouping.back() = &FindDimension("function-only");
  return grouping;
}

// Rounds the running sum, so that the lines add up to the total.
uint64_t NextMicroseconds(uint64_t ns, uint64_t& sum_ns) {
  const uint64_t before = (sum_ns + kMicrosecond / 2) / kMicrosecond;
  sum_ns += ns;
  return (sum_ns + kMicrosecond / 2) / kMicrosecond - before;
}

void ForEachStack(const Profile& profile, const ReportOptions& options,
                  const std::function<bool(const std::string&, uint64_t)>& take) {
  const CallTree calls = BuildCallTree(profile, options.query, ByNameAlone(TreeGrouping(options)));
  std::string path;
  std::vector<size_t> path_lengths = {0};  // By depth.
  uint64_t sum_ns = 0;
  calls.tree.Walk([&](uint32_t node, size_t depth) {
    if (node == 0) return true;
    std::string name = calls.NameOf(node);
    std::ranges::replace(name, ';', ':');
    path_lengths.resize(depth);
    path.resize(path_lengths.back());
    path += (depth > 1 ? ";" : "") + name;
    path_lengths.push_back(path.size());
    const uint64_t self = calls.tree.Self(node)[options.query.metric];
    const bool is_time = profile.metrics[options.query.metric].unit == Unit::kNanoseconds;
    return self == 0 || take(path, is_time ? NextMicroseconds(self, sum_ns) : self);
  });
}

void WriteLines(Table table, const ReportOptions& options, Output& out) {
  table = Arrange(std::move(table), options);
  if (options.style.format != Format::kText) return WriteTable(table, options.style, out);
  table.rows([&](const Row& row) {
    for (const Cell& cell : row.cells) out.Write(TextOf(cell) + (&cell == &row.cells.back() ? "\n" : " "));
    return true;
  });
}

}  // namespace

void WriteFolded(const Profile& profile, const ReportOptions& options, Output& out) {
  Table table{{"Stack", "Weight"}};
  table.rows = [&](const RowSink& sink) {
    ForEachStack(profile, options, [&](const std::string& path, uint64_t weight) {
      return sink({{Cell::Text(path), Cell::Count(weight)}, 0, weight});
    });
  };
  WriteLines(std::move(table), options, out);
}

void CompareFolded(const Profile& first, const Profile& second, const ReportOptions& options, Output& out) {
  std::map<std::string, std::array<uint64_t, 2>> weights;
  ReportOptions own = options;
  for (const Profile* profile : {&first, &second}) {
    own.query.metric = MatchingMetric(first, options.query.metric, *profile);
    ForEachStack(*profile, own, [&](const std::string& path, uint64_t weight) {
      weights[path][profile == &first ? 0 : 1] += weight;
      return true;
    });
  }
  std::vector<Row> rows;
  rows.reserve(weights.size());
  for (const auto& [path, pair] : weights)
    rows.push_back({{Cell::Text(path), Cell::Count(pair[0]), Cell::Count(pair[1])}, 0, pair[0] + pair[1]});
  WriteLines(Table::Of({"Stack", "Result 1:Weight", "Result 2:Weight"}, std::move(rows)), options, out);
}

}  // namespace xprof
