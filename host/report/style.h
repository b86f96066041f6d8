// The format of a table, and the settings of that format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace xprof {

enum class Format : uint8_t { kText, kCsv, kJson, kHtml, kXml };

constexpr size_t kUnlimitedWidth = 0;

struct Style {
  Format format = Format::kText;
  std::string delimiter = "\t";    // Of CSV.
  size_t width = kUnlimitedWidth;  // Of text, in characters.
};

}  // namespace xprof
