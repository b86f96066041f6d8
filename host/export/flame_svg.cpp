#include "host/export/flame_svg.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/escape.h"
#include "host/report/cell_text.h"

namespace xprof {
namespace {

// In pixels.
constexpr double kPictureWidth = 1200;
constexpr double kNarrowestBox = 0.3;
constexpr double kBoxGap = 0.5;
constexpr size_t kRowHeight = 17;
constexpr size_t kFontSize = 12;
constexpr double kLetterWidth = 7.3;  // Of a monospace font of that size.
constexpr double kTextMargin = 3;

constexpr double kLeastVisibleShare = kNarrowestBox / kPictureWidth;

// As much of the name as fits in the box; nothing if that would be too little to read.
std::string BoxCaption(const std::string& name, double box_width) {
  constexpr std::string_view kEllipsis = "..";
  constexpr size_t kLeastLetters = 2;
  const auto room = static_cast<size_t>(std::max(box_width - 2 * kTextMargin, 0.0) / kLetterWidth);
  if (DisplayWidth(name) <= room) return name;
  if (room < kLeastLetters + kEllipsis.size()) return {};
  return fmt::format("{}{}", PrefixOfWidth(name, room - kEllipsis.size()), kEllipsis);
}

void WriteSvgStart(size_t height, Output& out) {
  out.Write(fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
                        R"(viewBox="0 0 {0} {1}" font-family="monospace" font-size="{2}">)"
                        "\n",
                        kPictureWidth, height, kFontSize));
  out.Write(R"(<rect width="100%" height="100%" fill="#fff"/>)");
  out.Write("\n");
}

// Browsers show the title as a tooltip.
void WriteBox(const FlameBox& box, Unit unit, double share, double left, size_t top, Output& out) {
  const double width = share * kPictureWidth;
  out.Write(fmt::format("<g><title>{} ({}, {:.2f} %)</title>", XmlText(box.name),
                        TextOf(Cell::Amount(box.weight, unit)), 100 * share));
  out.Write(fmt::format(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2" fill="{}"/>)", left, top,
                        std::max(width - kBoxGap, kNarrowestBox), kRowHeight - 1, box.color));
  out.Write(fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", left + kTextMargin, top + kFontSize,
                        XmlText(BoxCaption(box.name, width))));
  out.Write("</g>\n");
}

}  // namespace

bool IsFlameBoxVisible(uint64_t weight, uint64_t whole) {
  return weight > 0 && static_cast<double>(weight) >= kLeastVisibleShare * static_cast<double>(whole);
}

void WriteFlameSvg(const FlamePicture& picture, Output& out) {
  std::vector<std::string> headings = {
      fmt::format("{} Frames under {:.3f} % are not drawn.", picture.legend, 100 * kLeastVisibleShare)};
  for (const std::string& warning : picture.warnings) headings.push_back("Warning: " + warning);

  // An empty row parts the headings from the boxes.
  const size_t box_rows = std::ranges::max(picture.boxes, {}, &FlameBox::depth).depth + 1;
  const size_t height = (headings.size() + 1 + box_rows) * kRowHeight;
  WriteSvgStart(height, out);
  for (size_t row = 0; row < headings.size(); ++row) {
    const size_t baseline = (row + 1) * kRowHeight;
    out.Write(
        fmt::format("<text x=\"{}\" y=\"{}\">{}</text>\n", kTextMargin, baseline, XmlText(headings[row])));
  }

  const auto whole = static_cast<double>(std::max<uint64_t>(picture.boxes.front().weight, 1));
  std::vector<double> next_left = {0};  // By depth: where the next box starts.
  for (const FlameBox& box : picture.boxes) {
    const double share = static_cast<double>(box.weight) / whole;
    const double left = next_left[box.depth];
    WriteBox(box, picture.unit, share, left, height - (box.depth + 1) * kRowHeight, out);

    // Its next sibling starts where it ends, and its first child where it starts.
    next_left.resize(box.depth + 2);
    next_left[box.depth] = left + share * kPictureWidth;
    next_left[box.depth + 1] = left;
  }
  out.Write("</svg>\n");
}

}  // namespace xprof
