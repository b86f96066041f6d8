#include "host/export/flame_graph.h"

#include <fmt/format.h>

#include "host/diagnosis/diagnosis.h"
#include "host/export/flame_svg.h"
#include "host/query/comparison.h"
#include "host/report/grouping.h"

namespace xprof {
namespace {

std::vector<std::string> WarningTexts(const Profile& profile) {
  std::vector<std::string> texts;
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity == Severity::kWarning) texts.push_back(finding.text);
  }
  return texts;
}

// Orange for the app's code and blue for the rest. The amount of green follows the name, so that neighbors
// differ and a function has the same shade everywhere.
std::string ColorOfCode(const Profile& profile, const CallTree& calls, uint32_t node) {
  constexpr size_t kShadeCount = 56;
  constexpr size_t kLeastGreenInOrange = 150;
  constexpr size_t kLeastGreenInBlue = 185;
  const size_t shade = std::hash<std::string>()(calls.NameOf(node)) % kShadeCount;
  const bool is_of_app =
      calls.IsFrame(node) && !IsSystemCode(profile.images[calls.tree.PlaceOf(node).function().image].record);
  if (is_of_app) return fmt::format("#f8{:02x}62", kLeastGreenInOrange + shade);
  return fmt::format("#a8{:02x}e4", kLeastGreenInBlue + shade / 2);
}

const char* ColorOfChange(const Comparison& both, const Comparison::Pair& values) {
  constexpr const char* kGray = "#dcdcdc";
  constexpr const char* kRed = "#f28b82";
  constexpr const char* kBlue = "#8ab4f8";
  if (!both.IsBeyondNoise(values)) return kGray;
  return Comparison::Growth(values) > 0 ? kRed : kBlue;
}

}  // namespace

void WriteFlameGraph(const Profile& profile, const ReportOptions& options, Output& out) {
  const MetricInfo& metric = profile.metrics[options.query.metric];
  FlamePicture picture{.legend = metric.ColumnTitle() + "; system code is blue.",
                       .warnings = WarningTexts(profile),
                       .unit = metric.unit};

  const CallTree calls = BuildCallTree(profile, options.query, TreeGrouping(options));
  const auto weight_of = [&](uint32_t node) { return calls.tree.Total(node)[options.query.metric]; };
  const auto add_box = [&](uint32_t node, size_t depth) {
    picture.boxes.push_back({.name = calls.NameOf(node),
                             .depth = depth,
                             .weight = weight_of(node),
                             .color = ColorOfCode(profile, calls, node)});
    return true;
  };
  const auto drop_invisible = [&](std::vector<uint32_t>& nodes) {
    std::erase_if(nodes,
                  [&](uint32_t node) { return !IsFlameBoxVisible(weight_of(node), weight_of(kRootNode)); });
  };
  calls.tree.Walk(add_box, drop_invisible);
  WriteFlameSvg(picture, out);
}

void CompareFlameGraphs(const Profile& first, const Profile& second, const ReportOptions& options,
                        Output& out) {
  const Comparison both(first, second, options.query, TreeGrouping(options), Comparison::Shape::kTree);
  const MetricInfo& metric = second.metrics[MatchingMetric(first, options.query.metric, second)];
  FlamePicture picture{
      .legend = metric.ColumnTitle() + " of result 2; beyond noise, red grew and blue shrank.",
      .warnings = WarningTexts(second),
      .unit = metric.unit};

  const auto weight_in_second = [&](uint32_t node) { return both.nodes()[node].total.front()[1]; };
  std::vector<std::pair<uint32_t, size_t>> pending = {{kRootNode, 0}};
  while (!pending.empty()) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const Comparison::Node& node = both.nodes()[index];
    picture.boxes.push_back({.name = node.keys.front().text,
                             .depth = depth,
                             .weight = weight_in_second(index),
                             .color = ColorOfChange(both, node.total.front())});
    for (const uint32_t child : node.children) {
      const bool is_visible = IsFlameBoxVisible(weight_in_second(child), weight_in_second(kRootNode));
      if (is_visible) pending.emplace_back(child, depth + 1);
    }
  }
  WriteFlameSvg(picture, out);
}

}  // namespace xprof
