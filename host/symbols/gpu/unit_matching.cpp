#include "host/symbols/gpu/unit_matching.h"

#include <optional>

#include "host/symbols/names/names.h"

namespace xprof {
namespace {

// Nothing unless exactly one kernel has the key.
template <typename Key>
std::optional<size_t> OnlyKernelWith(const std::multimap<Key, size_t>& kernels, const Key& key) {
  if (kernels.count(key) != 1) return std::nullopt;
  return kernels.find(key)->second;
}

// For each unit, the kernel that it names, if it does.
std::vector<std::optional<size_t>> NamedKernels(const std::vector<GpuKernel>& kernels,
                                                const std::vector<DescribedKernel>& units) {
  std::multimap<uint64_t, size_t> by_address;
  std::multimap<std::string, size_t> by_name;
  for (size_t index = 0; index < kernels.size(); ++index) {
    by_address.emplace(kernels[index].range.start, index);
    by_name.emplace(Demangle(kernels[index].name).full_name, index);
  }

  std::vector<std::optional<size_t>> named;
  named.reserve(units.size());
  for (const DescribedKernel& unit : units) {
    const bool is_relocated = unit.range.start != 0;
    named.push_back(is_relocated ? OnlyKernelWith(by_address, unit.range.start)
                                 : OnlyKernelWith(by_name, Demangle(unit.name).full_name));
  }
  return named;
}

bool AgreeInOrder(const std::vector<GpuKernel>& kernels, const std::vector<DescribedKernel>& units,
                  const std::vector<std::optional<size_t>>& named) {
  if (kernels.size() != units.size()) return false;
  for (size_t index = 0; index < units.size(); ++index) {
    const AddressRange& described = units[index].range;
    const uint64_t size = kernels[index].end_of_function - kernels[index].range.start;
    if (named[index].value_or(index) != index || described.end - described.start != size) return false;
  }
  return true;
}

}  // namespace

std::map<size_t, size_t> MatchKernelsWithUnits(const std::vector<GpuKernel>& kernels,
                                               const std::vector<DescribedKernel>& units) {
  const std::vector<std::optional<size_t>> named = NamedKernels(kernels, units);
  const bool is_in_order = AgreeInOrder(kernels, units, named);

  std::multimap<size_t, size_t> claims;
  for (size_t unit = 0; unit < units.size(); ++unit) {
    const std::optional<size_t> kernel = is_in_order ? unit : named[unit];
    if (kernel) claims.emplace(*kernel, unit);
  }

  std::map<size_t, size_t> matches;
  for (const auto& [kernel, unit] : claims) {
    if (claims.count(kernel) == 1) matches.emplace(kernel, unit);
  }
  return matches;
}

}  // namespace xprof
