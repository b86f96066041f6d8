#include "host/symbols/dwarf/debug_info.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>

#include "host/result/image_symbols.h"
#include "host/symbols/dwarf/dwarf_entries.h"
#include "host/symbols/dwarf/producer.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// The indexes of those of the sorted addresses that lie in the ranges.
std::vector<size_t> CoveredIndexes(const std::vector<AddressRange>& ranges,
                                   const std::vector<uint64_t>& addresses) {
  std::vector<size_t> indexes;
  for (const AddressRange& range : ranges) {
    const auto first =
        static_cast<size_t>(std::ranges::lower_bound(addresses, range.start) - addresses.begin());
    for (size_t index = first; index < addresses.size() && addresses[index] < range.end; ++index) {
      indexes.push_back(index);
    }
  }
  return indexes;
}

// The offsets of the units that .debug_aranges names for the addresses. Empty unless it knows them all, since
// not every compiler adds to it.
std::set<Dwarf_Off> UnitsByAranges(Dwarf* dwarf, const std::vector<uint64_t>& addresses) {
  Dwarf_Aranges* aranges = nullptr;
  if (dwarf_getaranges(dwarf, &aranges, /*naranges=*/nullptr) != 0) return {};
  std::set<Dwarf_Off> units;
  for (const uint64_t address : addresses) {
    Dwarf_Arange* range = dwarf_getarange_addr(aranges, address);
    Dwarf_Off unit = 0;
    if (dwarf_getarangeinfo(range, /*addrp=*/nullptr, /*lengthp=*/nullptr, &unit) != 0) return {};
    units.insert(unit);
  }
  return units;
}

// Where the call returns to; zero when the entry does not say.
uint64_t ReturnAddressOf(Dwarf_Die call_site) {
  const unsigned name = dwarf_tag(&call_site) == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
  Dwarf_Attribute attribute;
  Dwarf_Addr address = 0;
  dwarf_formaddr(dwarf_attr(&call_site, name, &attribute), &address);
  return address;
}

}  // namespace

// Gives the points their scopes, in one pass over a unit. An inner scope is visited after the one around it,
// and so overwrites it.
class DebugInfo::UnitWalk {
 public:
  UnitWalk(DebugInfo& info, const CompileUnit& unit, const std::vector<uint64_t>& addresses,
           std::vector<DebugPoint>& points)
      : info_(info), unit_(unit), addresses_(addresses), points_(points) {}

  void Run() {
    Descend(unit_.content(), /*scope=*/nullptr);
    while (!pending_.empty()) {
      Level level = pending_.back();
      const bool has_sibling = dwarf_siblingof(&level.die, &pending_.back().die) == 0;
      if (!has_sibling) pending_.pop_back();
      Visit(level.die, level.scope);
    }
  }

  bool has_seen_empty_function() const { return has_seen_empty_function_; }

 private:
  // The next entry to visit at one depth of the tree.
  struct Level {
    Dwarf_Die die;
    const DebugScope* scope;  // Null outside the functions that hold an address.
  };

  void Descend(Dwarf_Die parent, const DebugScope* scope) {
    Dwarf_Die child;
    if (dwarf_child(&parent, &child) == 0) pending_.push_back({child, scope});
  }

  void Visit(Dwarf_Die die, const DebugScope* around) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) {
      // Even a function that holds no address may hold a nested function that does.
      Descend(die, Enter(die, /*caller=*/nullptr));
    } else if (IsOwnerTag(tag)) {
      Descend(die, /*scope=*/nullptr);
    } else if (IsBlockTag(tag)) {
      Descend(die, around);
    } else if (around != nullptr && tag == DW_TAG_inlined_subroutine) {
      const DebugScope* scope = Enter(die, around);
      if (scope != nullptr) Descend(die, scope);
    } else if (around != nullptr && (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)) {
      const uint64_t last_byte = ReturnAddressOf(die) - 1;
      if (std::ranges::binary_search(addresses_, last_byte)) info_.call_sites_.emplace(last_byte, die);
    }
  }

  // Null when the entry covers none of the addresses.
  const DebugScope* Enter(Dwarf_Die die, const DebugScope* caller) {
    const std::vector<AddressRange> ranges = unit_.LiveRangesOf(die);
    const bool is_empty = ranges.size() == 1 && ranges.front().start == ranges.front().end;
    if (is_empty && caller == nullptr) has_seen_empty_function_ = true;

    const std::vector<size_t> covered = CoveredIndexes(ranges, addresses_);
    if (covered.empty()) return nullptr;

    DebugScope& scope = info_.scopes_.NewScope(die);
    scope.caller = caller;
    scope.start = ranges.front().start;
    scope.describes_all_calls = dwarf_hasattr(&die, DW_AT_call_all_calls) != 0;
    if (caller != nullptr) scope.call = info_.scopes_.PlaceOfCall(die);
    for (const size_t index : covered) points_[index].scope = &scope;
    return &scope;
  }

  DebugInfo& info_;
  const CompileUnit& unit_;
  const std::vector<uint64_t>& addresses_;
  std::vector<DebugPoint>& points_;
  std::vector<Level> pending_;
  bool has_seen_empty_function_ = false;
};

DebugInfo::DebugInfo(const ElfFile& file, const std::vector<fs::path>& paths, const SearchPaths& search)
    : units_(file, paths, search), problem_(units_.damage().value_or("")) {}

std::vector<DebugPoint> DebugInfo::Describe(const std::vector<uint64_t>& addresses) {
  std::vector<DebugPoint> points(addresses.size());
  const std::set<Dwarf_Off> listed_units = UnitsByAranges(units_.dwarf(), addresses);
  for (Dwarf_Die& root : units_.Roots()) {
    if (!listed_units.empty() && !listed_units.contains(dwarf_dieoffset(&root))) continue;
    std::vector<size_t> covered = CoveredIndexes(LiveRangesInMainFile(root), addresses);
    // Several units may claim one copy of an inline function; the linker kept the first's.
    std::erase_if(covered, [&](size_t index) { return unit_of_address_.contains(addresses[index]); });
    if (covered.empty()) continue;

    const CompileUnit& unit = units_.Open(root);
    for (const size_t index : covered) {
      unit_of_address_.emplace(addresses[index], &unit);
      points[index].place = lines_.PlaceAt(root, addresses[index]);
    }
    UnitWalk walk(*this, unit, addresses, points);
    walk.Run();
    if (!problem_.empty()) continue;

    const auto lacks_scope = [&](size_t index) { return points[index].scope == nullptr; };
    if (unit.lacks_split) {
      const std::string dwo_name = fs::path(DwoNameOf(root)).filename();
      problem_ = "neither " + dwo_name + " nor a .dwp file of this build was found";
    } else if (unit.split && walk.has_seen_empty_function() && std::ranges::any_of(covered, lacks_scope)) {
      // On RISC-V the lengths are left to the linker, which never sees a .dwo file.
      problem_ = ImageSymbols::kFunctionsWithoutLength;
    }
  }
  return points;
}

const CompileUnit* DebugInfo::UnitAt(uint64_t described_address) const {
  const auto found = unit_of_address_.find(described_address);
  return found != unit_of_address_.end() ? found->second : nullptr;
}

std::vector<DebugLine> DebugInfo::LinesIn(AddressRange range, uint64_t described_address) {
  const CompileUnit* unit = UnitAt(described_address);
  if (unit == nullptr) return {};
  return lines_.LinesIn(unit->root, range);
}

const DebugScope* DebugInfo::CalleeAt(uint64_t described_address) {
  const auto found = call_sites_.find(described_address);
  if (found == call_sites_.end()) return nullptr;
  std::optional<Dwarf_Die> callee = Referenced(found->second, DW_AT_call_origin);
  if (!callee) callee = Referenced(found->second, DW_AT_abstract_origin);  // GNU's form, before DWARF 5.
  return callee ? &scopes_.NewScope(*callee) : nullptr;
}

bool DebugInfo::IsOptimizedAtLinkTime(uint64_t described_address) const {
  constexpr std::string_view kNameOfUnitMadeWhileLinking = "<artificial>";  // By GCC.
  const CompileUnit* unit = UnitAt(described_address);
  if (unit == nullptr) return false;
  const char* name = TextAttribute(unit->content(), DW_AT_name);
  return name != nullptr && name == kNameOfUnitMadeWhileLinking;
}

std::string DebugInfo::UnoptimizedBy(uint64_t described_address, const DebugScope* function) const {
  const CompileUnit* unit = UnitAt(described_address);
  const char* text = unit != nullptr ? TextAttribute(unit->content(), DW_AT_producer) : nullptr;
  if (text == nullptr) return "";
  std::string producer = text;
  if (FlagsTurnOffOptimization(producer)) return producer;

  // Clang records no flags by default. But from DWARF 5 on, it promises to describe all the calls of a
  // function just when it has optimised that.
  constexpr int kFirstVersionWithCallSites = 5;
  const bool tells_by_calls = Contains(producer, "clang version") && function != nullptr &&
                              HeaderOf(unit->root.cu).version >= kFirstVersionWithCallSites;
  return tells_by_calls && !function->describes_all_calls && !Contains(producer, " -O") ? producer : "";
}

}  // namespace xprof
