// Properties that every report has, on random profiles.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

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

// From `least` to `most`, whatever size of case rapidcheck is trying.
uint32_t AnyOf(uint32_t least, uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

// Few functions and threads, so that stacks share callers and recurse. A sample is taken each millisecond.
struct RandomProfile {
  RandomProfile() {
    ScriptedStream stream;
    const int sample_count = *rc::gen::inRange(1, 60);
    for (int sample = 0; sample < sample_count; ++sample) {
      std::vector<uint32_t> stack(*rc::gen::inRange<size_t>(1, 8));
      for (uint32_t& function : stack) function = AnyOf(0, 4);
      const auto weight_us = *rc::gen::inRange<int64_t>(1, 1000);
      stream.Add(stack, weight_us * kMicrosecond, /*tid=*/AnyOf(1, 3));

      total_us += weight_us;
      for (const uint32_t function : std::set(stack.begin(), stack.end())) {
        us_on_stack["f" + std::to_string(function)] += weight_us;
      }
    }
    bytes = stream.Finish();
  }

  json Rows(decltype(&WriteHotspots) write, const std::vector<const char*>& grouping = {},
            const Selection& selection = {}) const {
    ReportOptions options{.style = {.format = Format::kJson}};
    for (const char* name : grouping) options.group_by.push_back(&FindDimension(name));
    const Profile profile = Selected(ScriptedStream::Read(bytes), selection, options.query);
    Output out;
    write(profile, options, out);
    return json::parse(out.gathered())["rows"];
  }

  int64_t SelectedUs(const Selection& selection) const;

  std::string bytes;
  int64_t total_us = 0;
  std::map<std::string, int64_t> us_on_stack;  // By function.
};

int64_t InMicroseconds(const json& seconds) {
  return seconds.is_null() ? 0 : std::llround(seconds.get<double>() * 1e6);
}

// With `having`, only of the rows that have a value in that column.
int64_t SumUs(const json& rows, const char* column, const char* having = nullptr) {
  int64_t sum_us = 0;
  for (const json& row : rows) {
    if (having == nullptr || !row.at(having).is_null()) sum_us += InMicroseconds(row.at(column));
  }
  return sum_us;
}

int64_t RandomProfile::SelectedUs(const Selection& selection) const {
  return SumUs(Rows(WriteHotspots, /*grouping=*/{}, selection), "CPU Time");
}

RC_GTEST_PROP(Reports, SelfValuesAddUpInEveryReportAndGrouping, ()) {
  const RandomProfile profile;
  const std::vector<std::vector<const char*>> groupings = {{"function"},
                                                           {"thread", "function"},
                                                           {"module", "function"},
                                                           {"process", "thread-id", "function"},
                                                           {"source-line", "function"},
                                                           {"cpuid", "address", "function"}};
  const std::vector<const char*> grouping = *rc::gen::elementOf(groupings);
  RC_ASSERT(SumUs(profile.Rows(WriteHotspots, grouping), "CPU Time") == profile.total_us);
  RC_ASSERT(SumUs(profile.Rows(WriteHardwareEvents, grouping), "CPU Time") == profile.total_us);
  RC_ASSERT(SumUs(profile.Rows(WriteTopDown, grouping), "CPU Time:Self") == profile.total_us);
  RC_ASSERT(SumUs(profile.Rows(WriteCallGraph, grouping), "CPU Time:Self", "Index") == profile.total_us);

  const json call_stacks = profile.Rows(WriteCallStacks, grouping);
  RC_ASSERT(SumUs(call_stacks, "CPU Time", "Function") == profile.total_us);
  RC_ASSERT(SumUs(call_stacks, "CPU Time", "Function Stack") == profile.total_us);

  int64_t folded_us = 0;
  for (const json& row : profile.Rows(WriteFolded, grouping)) folded_us += row["Weight"].get<int64_t>();
  RC_ASSERT(folded_us == profile.total_us);
}

RC_GTEST_PROP(Reports, AParentIsItsSelfPlusItsChildren, ()) {
  const RandomProfile profile;
  const json rows = profile.Rows(WriteTopDown, {"thread"});
  const auto depth_of = [&](size_t row) { return rows[row]["Depth"].get<int>(); };
  const auto total_us_of = [&](size_t row) {
    const double share = rows[row]["CPU Time:Total"].get<double>() / 100;
    return std::llround(share * static_cast<double>(profile.total_us));
  };

  for (size_t parent = 0; parent < rows.size(); ++parent) {
    int64_t sum_us = InMicroseconds(rows[parent]["CPU Time:Self"]);
    for (size_t row = parent + 1; row < rows.size() && depth_of(row) > depth_of(parent); ++row) {
      if (depth_of(row) == depth_of(parent) + 1) sum_us += total_us_of(row);
    }
    RC_ASSERT(sum_us == total_us_of(parent));
  }
}

RC_GTEST_PROP(Reports, RecursionCountsOnce, ()) {
  const RandomProfile profile;
  std::map<std::string, int64_t> totals_us;
  for (const json& row : profile.Rows(WriteCallGraph)) {
    if (row["Index"].is_null()) continue;
    totals_us[row["Name"]] = InMicroseconds(row["CPU Time:Self"]) + InMicroseconds(row["CPU Time:Children"]);
  }
  RC_ASSERT(totals_us == profile.us_on_stack);
}

RC_GTEST_PROP(Reports, AFilterAndItsNegationMakeTheWhole, ()) {
  const RandomProfile profile;
  const Filter by_function{.dimension = &GetDimension(DimensionId::kFunction), .value = "f1"};
  const Filter by_thread{.dimension = &GetDimension(DimensionId::kThreadId), .value = "2"};
  Filter filter = AnyOf(0, 1) == 0 ? by_function : by_thread;
  const json kept = profile.Rows(WriteTopDown, /*grouping=*/{}, {.filters = {filter}});
  filter.is_negated = true;
  RC_ASSERT(SumUs(kept, "CPU Time:Self") + profile.SelectedUs({.filters = {filter}}) == profile.total_us);

  const uint64_t cut_ns = *rc::gen::inRange<uint64_t>(1, 60) * kMillisecond;
  RC_ASSERT(profile.SelectedUs({.until_ns = cut_ns}) + profile.SelectedUs({.from_ns = cut_ns}) ==
            profile.total_us);
}

}  // namespace
}  // namespace xprof
