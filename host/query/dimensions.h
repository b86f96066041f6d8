// The things that samples can be grouped by. A new grouping is a new row.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "host/model/profile.h"
#include "host/query/cell.h"

namespace xprof {

// A sample, and one of the sites in its stack.
struct Place {
  const Profile& profile;
  const Sample& sample;
  const Site& site;

  const FunctionInfo& function() const { return profile.functions[site.function]; }
  const ThreadInfo& thread() const { return profile.threads[sample.thread]; }
};

struct Dimension {
  // What the value depends on, so that it is computed once for each.
  enum class Basis : uint8_t { kFunction, kSite, kThread, kCpu, kLabels };

  std::string_view name;
  std::string_view header;
  Basis basis;
  Cell (*value)(const Place&);
  std::string_view within = {};  // A grouping that this one needs before it.
  bool is_distinct = false;      // Equal values of different bases stay apart.

  bool IsByLine() const { return basis == Basis::kSite && name.starts_with("source-"); }
  bool IsOfSpans() const { return name.starts_with("task"); }
  bool NeedsEverySample() const { return basis == Basis::kCpu || IsOfSpans(); }
  bool IsOfCode() const { return basis == Basis::kFunction || basis == Basis::kSite; }
};

std::span<const Dimension> Dimensions();
// Throws a usage error for an unknown name.
const Dimension& FindDimension(std::string_view name);

// Numbers the values of one dimension as they are met.
class DimensionKeys {
 public:
  explicit DimensionKeys(const Dimension& dimension) : dimension_(&dimension) {}

  uint32_t KeyOf(const Place& place);
  const Cell& Value(uint32_t key) const { return values_[key]; }
  const Dimension& dimension() const { return *dimension_; }

 private:
  const Dimension* dimension_;
  std::vector<uint32_t> key_of_basis_;
  std::map<Cell, uint32_t> key_of_value_;
  std::vector<Cell> values_;
};

}  // namespace xprof
