// Properties that every report has, on random profiles.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>

#include "host/export/folded.h"
#include "host/query/selection.h"
#include "host/report/call_graph.h"
#include "host/report/callstacks.h"
#include "host/report/hotspots.h"
#include "host/report/top_down.h"
#include "tests/unit/scripted_stream.h"

namespace xprof {
namespace {

using nlohmann::json;

struct RandomProfile {
  RandomProfile() {
    ScriptedStream stream;
    for (int count = *rc::gen::inRange(1, 60); count > 0; --count) {
      const auto stack = *rc::gen::container<std::vector<uint32_t>>(
          *rc::gen::inRange<size_t>(1, 8), rc::gen::resize(100, rc::gen::inRange(0U, 5U)));
      const auto weight = *rc::gen::inRange<uint64_t>(1, 1000);
      stream.Add(stack, weight * kMicrosecond, *rc::gen::resize(100, rc::gen::inRange(1U, 4U)));
      total += static_cast<int64_t>(weight);
      for (const uint32_t function : std::set(stack.begin(), stack.end()))
        on_stack["f" + std::to_string(function)] += static_cast<int64_t>(weight);
    }
    bytes = stream.Finish();
  }

  json Rows(decltype(&WriteHotspots) write, const std::vector<const char*>& grouping = {},
            const Selection& selection = {}) const {
    ReportOptions options{{Format::kJson}};
    for (const char* name : grouping) options.group_by.push_back(&FindDimension(name));
    const Profile profile = Selected(ScriptedStream::Read(bytes), selection, options.query);
    Output out;
    write(profile, options, out);
    return json::parse(out.gathered())["rows"];
  }

  std::string bytes;
  int64_t total = 0;  // In microseconds, like the next.
  std::map<std::string, int64_t> on_stack;
};

int64_t Micro(const json& seconds) {
  return seconds.is_null() ? 0 : std::llround(seconds.get<double>() * 1e6);
}

// Over the rows that have a value in the column `having`.
int64_t Sum(const json& rows, const char* column, const char* having = nullptr) {
  int64_t sum = 0;
  for (const json& row : rows)
    sum += having == nullptr || !row.at(having).is_null() ? Micro(row.at(column)) : 0;
  return sum;
}

RC_GTEST_PROP(Reports, SelfValuesAddUpInEveryReportAndGrouping, ()) {
  const RandomProfile profile;
  const auto grouping =
      *rc::gen::elementOf(std::vector<std::vector<const char*>>{{"function"},
                                                                {"thread", "function"},
                                                                {"module", "function"},
                                                                {"process", "thread-id", "function"},
                                                                {"source-line", "function"},
                                                                {"cpuid", "address", "function"}});
  RC_ASSERT(Sum(profile.Rows(WriteHotspots, grouping), "CPU Time") == profile.total);
  RC_ASSERT(Sum(profile.Rows(WriteHardwareEvents, grouping), "CPU Time") == profile.total);
  RC_ASSERT(Sum(profile.Rows(WriteTopDown, grouping), "CPU Time:Self") == profile.total);
  RC_ASSERT(Sum(profile.Rows(WriteCallStacks, grouping), "CPU Time", "Function") == profile.total);
  RC_ASSERT(Sum(profile.Rows(WriteCallStacks, grouping), "CPU Time", "Function Stack") == profile.total);
  RC_ASSERT(Sum(profile.Rows(WriteCallGraph, grouping), "CPU Time:Self", "Index") == profile.total);
  RC_ASSERT(Sum(profile.Rows(WriteFolded, grouping), "Weight") == profile.total * 1000000);
}

RC_GTEST_PROP(Reports, AParentIsItsSelfPlusItsChildren, ()) {
  const RandomProfile profile;
  const json rows = profile.Rows(WriteTopDown, {"thread"});
  const auto total_of = [&](const json& row) {
    return std::llround(row["CPU Time:Total"].get<double>() / 100 * static_cast<double>(profile.total));
  };
  for (size_t parent = 0; parent < rows.size(); ++parent) {
    int64_t sum = Micro(rows[parent]["CPU Time:Self"]);
    for (size_t child = parent + 1; child < rows.size() && rows[child]["Depth"] > rows[parent]["Depth"];
         ++child) {
      if (rows[child]["Depth"] == rows[parent]["Depth"].get<int>() + 1) sum += total_of(rows[child]);
    }
    RC_ASSERT(sum == total_of(rows[parent]));
  }
}

RC_GTEST_PROP(Reports, RecursionCountsOnce, ()) {
  const RandomProfile profile;
  std::map<std::string, int64_t> totals;
  for (const json& row : profile.Rows(WriteCallGraph)) {
    if (!row["Index"].is_null())
      totals[row["Name"]] = Micro(row["CPU Time:Self"]) + Micro(row["CPU Time:Children"]);
  }
  RC_ASSERT(totals == profile.on_stack);
}

RC_GTEST_PROP(Reports, AFilterAndItsNegationMakeTheWhole, ()) {
  const RandomProfile profile;
  Filter filter = *rc::gen::element(0, 1) == 0 ? Filter{&FindDimension("function"), "f1"}
                                               : Filter{&FindDimension("thread-id"), "2"};
  const int64_t kept = Sum(profile.Rows(WriteTopDown, {}, {{filter}}), "CPU Time:Self");
  filter.is_negated = true;
  RC_ASSERT(kept + Sum(profile.Rows(WriteHotspots, {}, {{filter}}), "CPU Time") == profile.total);
  const uint64_t cut_ns = *rc::gen::inRange<uint64_t>(1, 60) * kMillisecond;
  RC_ASSERT(Sum(profile.Rows(WriteHotspots, {}, {{}, 0, cut_ns}), "CPU Time") +
                Sum(profile.Rows(WriteHotspots, {}, {{}, cut_ns}), "CPU Time") ==
            profile.total);
}

}  // namespace
}  // namespace xprof
