#include "host/export/folded.h"

#include <algorithm>
#include <functional>
#include <map>

#include "host/query/comparison.h"
#include "host/report/arrange.h"
#include "host/report/cell_text.h"
#include "host/report/grouping.h"
#include "host/report/titles.h"
#include "host/report/writers.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

constexpr const char* kStackTitle = "Stack";
constexpr const char* kWeightTitle = "Weight";

// Functions of one name in two modules make one line, since the line cannot tell them apart.
Grouping FoldedGrouping(const ReportOptions& options) {
  Grouping grouping = TreeGrouping(options);
  if (grouping.back()->id == DimensionId::kFunction)
    grouping.back() = &GetDimension(DimensionId::kFunctionOnly);
  return grouping;
}

// Rounds a running sum, and not each time on its own, so that the lines add up to the total.
class MicrosecondRounder {
 public:
  uint64_t Next(uint64_t ns) {
    const uint64_t before_us = RoundedSumUs();
    sum_ns_ += ns;
    return RoundedSumUs() - before_us;
  }

 private:
  uint64_t RoundedSumUs() const { return (sum_ns_ + kMicrosecond / 2) / kMicrosecond; }

  uint64_t sum_ns_ = 0;
};

// Returns false when it wants no more.
using FoldedStackSink = std::function<bool(const std::string& stack, uint64_t weight)>;

void ForEachFoldedStack(const Profile& profile, const ReportOptions& options, const FoldedStackSink& sink) {
  const CallTree calls = BuildCallTree(profile, options.query, FoldedGrouping(options));
  const bool is_time = profile.metrics[options.query.metric].unit == Unit::kNanoseconds;
  MicrosecondRounder rounder;
  std::string stack;
  std::vector<size_t> length_at_depth = {0};  // How much of `stack` leads to each of the node's callers.

  calls.tree.Walk([&](uint32_t node, size_t depth) {
    if (node == kRootNode) return true;
    std::string name = calls.NameOf(node);
    std::ranges::replace(name, ';', ':');

    length_at_depth.resize(depth);
    stack.resize(length_at_depth.back());
    if (depth > 1) stack += ';';
    stack += name;
    length_at_depth.push_back(stack.size());

    const uint64_t self = calls.tree.Self(node)[options.query.metric];
    if (self == 0) return true;
    return sink(stack, is_time ? rounder.Next(self) : self);
  });
}

// As text it is no table: it has no header and no alignment, and no cell is cut.
void WriteFoldedLines(Table table, const ReportOptions& options, Output& out) {
  table = Arrange(std::move(table), options);
  if (options.style.format != Format::kText) {
    WriteTable(table, options.style, out);
    return;
  }

  table.rows([&](const Row& row) {
    for (const Cell& cell : row.cells) {
      out.Write(TextOf(cell));
      out.Write(&cell == &row.cells.back() ? "\n" : " ");
    }
    return out.HasReader();
  });
}

}  // namespace

void WriteFolded(const Profile& profile, const ReportOptions& options, Output& out) {
  Table table{.columns = {kStackTitle, kWeightTitle}};
  table.rows = [&](const RowSink& sink) {
    ForEachFoldedStack(profile, options, [&](const std::string& stack, uint64_t weight) {
      return sink({.cells = {Cell::Text(stack), Cell::Count(weight)}, .weight = weight});
    });
  };
  WriteFoldedLines(std::move(table), options, out);
}

void CompareFolded(const Profile& first, const Profile& second, const ReportOptions& options, Output& out) {
  ReportOptions options_of_second = options;
  options_of_second.query.metric = MatchingMetric(first, options.query.metric, second);

  std::map<std::string, std::pair<uint64_t, uint64_t>> weights_of_stack;
  ForEachFoldedStack(first, options, [&](const std::string& stack, uint64_t weight) {
    weights_of_stack[stack].first += weight;
    return true;
  });
  ForEachFoldedStack(second, options_of_second, [&](const std::string& stack, uint64_t weight) {
    weights_of_stack[stack].second += weight;
    return true;
  });

  std::vector<Row> rows;
  rows.reserve(weights_of_stack.size());
  for (const auto& [stack, weights] : weights_of_stack) {
    rows.push_back({.cells = {Cell::Text(stack), Cell::Count(weights.first), Cell::Count(weights.second)},
                    .weight = weights.first + weights.second});
  }
  const std::string weight_title = kWeightTitle;
  std::vector<std::string> columns = {kStackTitle, title::kFirstResultPrefix + weight_title,
                                      title::kSecondResultPrefix + weight_title};
  WriteFoldedLines(Table::Of(std::move(columns), std::move(rows)), options, out);
}

}  // namespace xprof
