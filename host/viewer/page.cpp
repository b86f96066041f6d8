#include "host/viewer/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/base/escape.h"
#include "host/query/comparison.h"
#include "host/report/titles.h"
#include "host/viewer/code_data.h"
#include "host/viewer/summary_data.h"
#include "host/viewer/tally.h"

namespace xprof {

// embed.cmake makes it of the files in web/. Its first script element is empty, and takes the data.
extern const char* kPageText;

namespace {

using nlohmann::json;

json TitlesData() {
  return {{"assembly", title::kAssembly},
          {"depth", title::kDepth},
          {"module", title::Of(DimensionId::kModule)},
          {"name", title::kName},
          {"source", title::kSource},
          {"sourceFile", title::Of(DimensionId::kSourceFile)},
          {"thread", title::Of(DimensionId::kThread)},
          {"selfSuffix", title::kSelfSuffix},
          {"totalSuffix", title::kTotalSuffix},
          {"unknown", kUnknownName}};
}

json MetricsData(const Profile& profile) {
  json metrics = json::array();
  for (const MetricInfo& metric : profile.metrics) {
    metrics.push_back({{"name", Printable(metric.ColumnTitle())},
                       {"isTime", metric.unit == Unit::kNanoseconds},
                       {"isCpuTime", metric.role == MetricRole::kCpuTime},
                       {"isDeviceTime", metric.role == MetricRole::kDeviceTime},
                       {"isShown", metric.kind == MetricKind::kOrdinary}});
  }
  return metrics;
}

// By function: the first line of its own file that is on any stack, or zero.
std::vector<uint32_t> FirstLinesOfFunctions(const Profile& profile) {
  std::vector<uint32_t> first_lines(profile.functions.size());
  for (const Site& site : profile.sites) {
    if (site.line == 0 || site.file != profile.functions[site.function].file) continue;
    uint32_t& first_line = first_lines[site.function];
    if (first_line == 0 || site.line < first_line) first_line = site.line;
  }
  return first_lines;
}

// The profile's functions, and then one that stands for folded frames.
json FunctionsData(const Profile& profile) {
  const std::vector<uint32_t> first_lines = FirstLinesOfFunctions(profile);
  json functions = json::array();
  for (size_t index = 0; index < profile.functions.size(); ++index) {
    const FunctionInfo& function = profile.functions[index];
    const std::string module = profile.ModuleName(function);
    const bool is_system = function.is_placeholder || IsSystemCode(profile.images[function.image].record);
    json& entry = functions.emplace_back(json{{"name", Printable(function.symbol->name)},
                                              {"module", Printable(module)},
                                              {"file", function.file},
                                              {"line", first_lines[index]},
                                              {"isSystem", is_system}});
    if (module == kDeviceModuleName) entry["isOnDevice"] = true;
  }
  functions.push_back(
      {{"name", kFoldedFramesName}, {"module", kUnknownName}, {"file", 0}, {"line", 0}, {"isSystem", true}});
  return functions;
}

json TracksData(const std::vector<PageTrack>& tracks) {
  json data = json::array();
  for (const PageTrack& track : tracks) {
    data.push_back({{"name", Printable(track.name)},
                    {"process", Printable(track.process)},
                    {"isDevice", track.is_device}});
  }
  return data;
}

// In the order that web/sums.js reads.
json PackedSums(const std::vector<PageTally::Sum>& sums) {
  std::vector<uint64_t> numbers;
  for (const PageTally::Sum& sum : sums) {
    numbers.insert(numbers.end(), {sum.item, sum.track, sum.bin, sum.metric, sum.weight});
  }
  return numbers;
}

void AddCallTreeData(const Profile& profile, const PageTally& tally, json& data) {
  std::vector<uint32_t> parents;
  std::vector<size_t> functions;
  for (const PageTally::Node& node : tally.nodes) {
    parents.push_back(node.parent);
    functions.push_back(node.function == PageTally::kFoldedFunction ? profile.functions.size()
                                                                    : node.function);
  }
  data["parents"] = parents;
  data["nodeFunctions"] = functions;
}

json PageData(const Profile& profile, const ReportOptions& options) {
  const PageTally tally = TallyForPage(profile, options.query);
  json data;
  data["summary"] = SummaryData(profile, options);
  data["titles"] = TitlesData();
  data["folded"] = tally.remarks;
  data["metrics"] = MetricsData(profile);
  data["metric"] = options.query.metric;
  data["functions"] = FunctionsData(profile);
  data["tracks"] = TracksData(tally.tracks);
  data["binNs"] = tally.bin_ns;
  data["binCount"] = tally.bin_count;
  data["byNode"] = PackedSums(tally.by_node);
  data["byPlace"] = PackedSums(tally.by_place);
  AddCallTreeData(profile, tally, data);
  AddCodeData(profile, options, tally, data);
  return data;
}

void AddDifferenceData(const Comparison& both, json& data) {
  constexpr double kLeastPercent = 0.01;
  const auto weight_in_both = [&](size_t node) {
    const auto [before, after] = both.nodes()[node].total.front();
    return before + after;
  };

  // A node is no heavier than its parent, so the parent of a node that is kept has been kept too.
  json kept = json::array();
  std::vector<size_t> position_of_node(both.nodes().size());
  for (size_t index = 0; index < both.nodes().size(); ++index) {
    const bool is_light = Cell::Share(weight_in_both(index), weight_in_both(kRootNode)).real < kLeastPercent;
    if (is_light && index != kRootNode) continue;

    const Comparison::Node& node = both.nodes()[index];
    const auto [before, after] = node.total.front();
    position_of_node[index] = kept.size();
    kept.push_back({position_of_node[node.parent], Printable(node.keys.front().text), before, after,
                    both.IsBeyondNoise(node.total.front())});
  }

  if (kept.size() < both.nodes().size()) {
    data["folded"].push_back(fmt::format("The difference leaves out calls with under {} %.", kLeastPercent));
  }
  data["difference"] = std::move(kept);
}

// Without a '<', no name in the data can end its script element.
void WriteAsScriptContent(std::string_view text, Output& out) {
  while (!text.empty()) {
    const size_t bracket = text.find('<');
    out.Write(text.substr(0, bracket));
    if (bracket == std::string_view::npos) return;
    out.Write("\\u003c");
    text.remove_prefix(bracket + 1);
  }
}

void WritePageWithData(const json& data, Output& out) {
  constexpr int kOnOneLine = -1;
  // Source text need not be UTF-8.
  const std::string text = data.dump(kOnOneLine, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace);

  const std::string_view page = kPageText;
  const size_t data_position = page.find("</script>");
  out.Write(page.substr(0, data_position));
  WriteAsScriptContent(text, out);
  out.Write(page.substr(data_position));
}

}  // namespace

void WritePage(const Profile& profile, const ReportOptions& options, Output& out) {
  WritePageWithData(PageData(profile, options), out);
}

void ComparePages(const Profile& first, const Profile& second, const ReportOptions& options, Output& out) {
  ReportOptions options_of_second = options;
  options_of_second.query.metric = MatchingMetric(first, options.query.metric, second);
  json data = PageData(second, options_of_second);

  const Dimension& function = GetDimension(DimensionId::kFunction);
  AddDifferenceData(Comparison(first, second, options.query, {&function}, Comparison::Shape::kTree), data);
  data["baselineSummary"] = SummaryData(first, options);
  WritePageWithData(data, out);
}

}  // namespace xprof
