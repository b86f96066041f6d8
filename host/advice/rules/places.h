// What the rules share: adding up time by its place in the program, and wording that place.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "host/advice/time_use.h"

namespace xprof {

// The entry with the most time, of a map that is not empty.
template <typename Key>
const std::pair<const Key, uint64_t>& Heaviest(const std::map<Key, uint64_t>& ns_by_key) {
  return *std::ranges::max_element(ns_by_key, {}, [](const auto& entry) { return entry.second; });
}

// As in "solver.c:84 in relax", or "relax in app" without a line.
std::string DescribeSite(const Profile& profile, const Site& site);

// Time by the innermost line of the program's own source that its stack has.
class SourcePlaces {
 public:
  explicit SourcePlaces(const TimeUse& use) : use_(use) {}

  void Add(uint32_t stack, uint64_t time_ns);
  // The place with the most time. Where no stack had the program's code, it is the module of one.
  std::string DescribeHeaviest() const;

 private:
  const TimeUse& use_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint64_t> ns_by_site_;  // By function, file and line.
  uint32_t any_stack_ = kUnknownStack;
};

// By function: the CPU time of code that the user may have built. It is zero for all other functions.
std::vector<uint64_t> TimeOfOwnFunctions(const TimeUse& use);

// An option's value that names the function, as a word for the shell.
std::string OptionValueFor(const std::string& key, const FunctionInfo& function);

}  // namespace xprof
