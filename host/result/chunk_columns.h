// Rearranges a chunk so that it compresses to half: like fields stand together, and ids that can be foreseen
// become zero. docs/result-format.md describes the columns.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "target/base/bytes.h"

namespace xprof {

constexpr size_t kColumnCount = 10;
using Columns = std::array<std::string, kColumnCount>;

// Malformed records may not come back as they were, so a writer must check by joining.
Columns SplitIntoColumns(ByteReader payload);
// False unless the columns make exactly `size` bytes of records.
[[nodiscard]] bool JoinColumns(std::array<ByteReader, kColumnCount> columns, size_t size,
                               std::string& payload);

}  // namespace xprof
