// A flame graph as plain SVG, with no script.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/escape.h"
#include "host/diagnosis/diagnosis.h"
#include "host/query/comparison.h"
#include "host/report/columns.h"

namespace xprof {
namespace {

constexpr double kWidth = 1200;
constexpr double kLetterWidth = 7.3;
constexpr size_t kRowHeight = 17;
constexpr double kLeastShare = 0.3 / kWidth;

struct Box {
  std::string name;
  size_t depth;
  uint64_t value;
  std::string color;
};

std::string XmlText(const std::string& raw) {
  std::string text;
  for (const char letter : Printable(raw))
    text += letter == '<'   ? "&lt;"
            : letter == '>' ? "&gt;"
            : letter == '&' ? "&amp;"
                            : std::string(1, letter);
  return text;
}

std::string Caption(const std::string& name, double width) {
  const auto room = static_cast<size_t>(std::max(width - 6, 0.0) / kLetterWidth);
  if (DisplayWidth(name) <= room) return name;
  size_t end = std::max<size_t>(room, 2) - 2;
  while (end > 0 && (name[end] & 0xc0) == 0x80) --end;
  return end < 2 ? "" : name.substr(0, end) + "..";
}

// `boxes` has each parent just before its descendants.
void WriteSvg(const std::vector<Box>& boxes, const std::string& legend, const Profile& profile, Unit unit,
              Output& out) {
  std::vector<std::string> captions = {legend + " Frames under 0.025 % are not drawn."};
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity == Severity::kWarning) captions.push_back("Warning: " + finding.text);
  }
  const size_t height = (std::ranges::max(boxes, {}, &Box::depth).depth + captions.size() + 2) * kRowHeight;
  out.Write(fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="monospace" font-size="12">)"
      "\n"
      R"(<rect width="100%" height="100%" fill="#fff"/>)"
      "\n",
      kWidth, height));
  for (size_t row = 0; const std::string& caption : captions)
    out.Write(fmt::format("<text x=\"3\" y=\"{}\">{}</text>\n", ++row * kRowHeight, XmlText(caption)));
  std::vector<double> lefts = {0};  // By depth: where the next box starts.
  for (const Box& box : boxes) {
    const double share =
        static_cast<double>(box.value) / static_cast<double>(std::max<uint64_t>(boxes[0].value, 1));
    lefts.resize(box.depth + 1);
    const double x = std::exchange(lefts.back(), lefts.back() + share * kWidth);
    lefts.push_back(x);
    const size_t y = height - (box.depth + 1) * kRowHeight;
    out.Write(fmt::format(
        R"(<g><title>{} ({}, {:.2f} %)</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="16" rx="2" fill="{}"/><text x="{:.1f}" y="{}">{}</text></g>)"
        "\n",
        XmlText(box.name), TextOf(Cell::Amount(box.value, unit)), 100 * share, x, y,
        std::max(share * kWidth - 0.5, 0.3), box.color, x + 3, y + 12,
        XmlText(Caption(box.name, share * kWidth))));
  }
  out.Write("</svg>\n");
}

bool IsWide(uint64_t value, uint64_t whole) {
  return value > 0 && static_cast<double>(value) >= kLeastShare * static_cast<double>(whole);
}

}  // namespace

void WriteFlameGraph(const Profile& profile, const ReportOptions& options, Output& out) {
  const CallTree calls = BuildCallTree(profile, options.query, TreeGrouping(options));
  const auto value_of = [&](uint32_t node) { return calls.tree.Total(node)[options.query.metric]; };
  std::vector<Box> boxes;
  const auto add = [&](uint32_t node, size_t depth) {
    const bool is_own = calls.IsFrame(node) &&
                        !IsSystemCode(profile.images[calls.tree.PlaceOf(node).function().image].record);
    const size_t shade = std::hash<std::string>()(calls.NameOf(node)) % 56;
    boxes.push_back(
        {calls.NameOf(node), depth, value_of(node),
         is_own ? fmt::format("#f8{:02x}62", 150 + shade) : fmt::format("#a8{:02x}e4", 185 + shade / 2)});
    return true;
  };
  calls.tree.Walk(add, [&](std::vector<uint32_t>& children) {
    std::erase_if(children, [&](uint32_t child) { return !IsWide(value_of(child), value_of(0)); });
  });
  const MetricInfo& metric = profile.metrics[options.query.metric];
  WriteSvg(boxes, HeaderOf(metric) + "; system code is blue.", profile, metric.unit, out);
}

void CompareFlameGraphs(const Profile& first, const Profile& second, const ReportOptions& options,
                        Output& out) {
  const Comparison both(first, second, options.query, TreeGrouping(options), Comparison::Shape::kTree);
  std::vector<Box> boxes;
  for (std::vector<std::pair<uint32_t, size_t>> pending = {{0, 0}}; !pending.empty();) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const Comparison::Node& node = both.nodes()[index];
    const char* color = !both.IsBeyondNoise(node.total[0])      ? "#dcdcdc"
                        : Comparison::Growth(node.total[0]) > 0 ? "#f28b82"
                                                                : "#8ab4f8";
    boxes.push_back({node.keys[0].text, depth, node.total[0][1], color});
    for (const uint32_t child : node.children) {
      if (IsWide(both.nodes()[child].total[0][1], boxes[0].value)) pending.emplace_back(child, depth + 1);
    }
  }
  const MetricInfo& metric = *both.metrics()[0][1];
  WriteSvg(boxes, HeaderOf(metric) + " of result 2; beyond noise, red grew and blue shrank.", second,
           metric.unit, out);
}

}  // namespace xprof
