#include "host/symbols/debug_info.h"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace xprof {
namespace {

const char* TextAttribute(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

// Calls visit(index) for each of the sorted addresses that the entry covers, and returns where it starts.
template <typename Visit>
uint64_t ForEachCovered(Dwarf_Die* die, const std::vector<uint64_t>& addresses, Visit visit) {
  uint64_t first = 0;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
    if (start <= 1) continue;  // Discarded by the linker.
    if (first == 0) first = start;
    for (auto at = std::ranges::lower_bound(addresses, start); at != addresses.end() && *at < end; ++at) {
      visit(static_cast<size_t>(at - addresses.begin()));
    }
  }
  return first;
}

// The entry that declares the function, which is the one inside its class or namespace.
Dwarf_Die DeclarationOf(Dwarf_Die die) {
  constexpr int kMaxLinks = 8;
  for (int link = 0; link < kMaxLinks; ++link) {
    Dwarf_Attribute attribute;
    const bool has_link = dwarf_attr(&die, DW_AT_abstract_origin, &attribute) != nullptr ||
                          dwarf_attr(&die, DW_AT_specification, &attribute) != nullptr;
    if (Dwarf_Die next; has_link && dwarf_formref_die(&attribute, &next) != nullptr) {
      die = next;
    } else {
      break;
    }
  }
  return die;
}

}  // namespace

// The units that .debug_aranges names for the addresses. Empty unless it knows them all, since not every
// compiler adds to it.
static std::set<Dwarf_Off> UnitsByIndex(Dwarf* dwarf, const std::vector<uint64_t>& addresses) {
  std::set<Dwarf_Off> units;
  Dwarf_Aranges* index = nullptr;
  if (dwarf_getaranges(dwarf, &index, nullptr) != 0) return {};
  for (const uint64_t address : addresses) {
    Dwarf_Off unit = 0;
    if (dwarf_getarangeinfo(dwarf_getarange_addr(index, address), nullptr, nullptr, &unit) != 0) return {};
    units.insert(unit);
  }
  return units;
}

class DebugInfo::UnitWalk {
 public:
  UnitWalk(DebugInfo& info, const std::vector<uint64_t>& addresses, std::vector<DebugPoint>& points)
      : info_(info), addresses_(addresses), points_(points) {}

  void Run(Dwarf_Die unit) {
    Descend(unit, nullptr, {});
    while (!pending_.empty()) {
      Level level = pending_.back();
      if (dwarf_siblingof(&level.die, &pending_.back().die) != 0) pending_.pop_back();
      Visit(level);
    }
    // Only now, because a declaration may come after its use.
    for (auto& [scope, die] : unnamed_) scope->qualified_name = QualifiedName(die);
  }

 private:
  struct Level {
    Dwarf_Die die;
    const DebugScope* scope;
    Dwarf_Die owner;  // The enclosing namespace, type or function; null at the top.
  };

  void Descend(Dwarf_Die parent, const DebugScope* scope, Dwarf_Die owner) {
    if (Dwarf_Die child; dwarf_child(&parent, &child) == 0) pending_.push_back({child, scope, owner});
  }

  void Visit(Level& level) {
    switch (dwarf_tag(&level.die)) {
      case DW_TAG_inlined_subroutine:
        if (const DebugScope* scope = level.scope != nullptr ? Enter(level.die, level.scope) : nullptr) {
          Descend(level.die, scope, level.owner);
        }
        return;
      case DW_TAG_lexical_block:
      case DW_TAG_try_block:
      case DW_TAG_catch_block:
        return Descend(level.die, level.scope, level.owner);
      case DW_TAG_subprogram:  // Even one that holds no address may hold a nested function that does.
        if (level.owner.addr != nullptr) owners_.emplace(level.die.addr, level.owner);
        return Descend(level.die, Enter(level.die, nullptr), level.die);
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
        if (level.owner.addr != nullptr) owners_.emplace(level.die.addr, level.owner);
        return Descend(level.die, nullptr, level.die);
      default:
        return;
    }
  }

  // Null when the entry covers none of the addresses.
  const DebugScope* Enter(Dwarf_Die& die, const DebugScope* caller) {
    DebugScope* scope = nullptr;
    const uint64_t start = ForEachCovered(&die, addresses_, [&](size_t index) {
      if (scope == nullptr) scope = &info_.scopes_.emplace_back();
      points_[index].scope = scope;
    });
    if (scope == nullptr) return nullptr;
    scope->caller = caller;
    scope->start = start;
    scope->declaration = info_.PlaceInAttributes(&die, DW_AT_decl_file, DW_AT_decl_line);
    if (caller != nullptr) scope->call = info_.PlaceInAttributes(&die, DW_AT_call_file, DW_AT_call_line);
    const char* linkage_name = TextAttribute(&die, DW_AT_linkage_name);
    if (linkage_name == nullptr) linkage_name = TextAttribute(&die, DW_AT_MIPS_linkage_name);
    // In C it is an assembler label, such as __GI_memcpy.
    if (linkage_name != nullptr && linkage_name[0] == '_' &&
        (linkage_name[1] == 'Z' || linkage_name[1] == 'R')) {
      scope->linkage_name = linkage_name;
    } else {
      unnamed_.emplace_back(scope, die);
    }
    return scope;
  }

  std::string QualifiedName(Dwarf_Die die) const {
    constexpr int kMaxOwners = 64;
    std::string name;
    for (int depth = 0; depth < kMaxOwners; ++depth) {
      const char* part = TextAttribute(&die, DW_AT_name);
      if (part == nullptr && depth == 0) return name;
      if (part == nullptr) part = dwarf_tag(&die) == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
      name.insert(0, depth == 0 ? part : std::string(part) + "::");
      const auto owner = owners_.find(DeclarationOf(die).addr);
      if (owner == owners_.end()) break;
      die = owner->second;
    }
    return name;
  }

  DebugInfo& info_;
  const std::vector<uint64_t>& addresses_;
  std::vector<DebugPoint>& points_;
  std::vector<Level> pending_;
  std::unordered_map<const void*, Dwarf_Die> owners_;
  std::vector<std::pair<DebugScope*, Dwarf_Die>> unnamed_;
};

DebugInfo::DebugInfo(Elf* elf)
    : dwarf_(elf != nullptr ? dwarf_begin_elf(elf, DWARF_C_READ, nullptr) : nullptr) {}

std::vector<DebugPoint> DebugInfo::Describe(const std::vector<uint64_t>& addresses) {
  std::vector<DebugPoint> points(addresses.size());
  const std::set<Dwarf_Off> indexed = UnitsByIndex(dwarf_.get(), addresses);
  Dwarf_Die unit;
  uint8_t type = 0;
  for (Dwarf_CU* next = nullptr;
       dwarf_get_units(dwarf_.get(), next, &next, nullptr, &type, &unit, nullptr) == 0;) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    if (!indexed.empty() && !indexed.contains(dwarf_dieoffset(&unit))) continue;
    bool is_wanted = false;
    ForEachCovered(&unit, addresses, [&](size_t index) {
      // Several units may claim one copy of an inline function; the linker kept the first's.
      if (!unit_of_address_.emplace(addresses[index], unit).second) return;
      is_wanted = true;
      points[index].place = PlaceOfLine(&unit, dwarf_getsrc_die(&unit, addresses[index]));
    });
    if (!is_wanted) continue;
    Dwarf_Die split{};
    if (type == DW_UT_skeleton)
      dwarf_cu_info(next, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    UnitWalk(*this, addresses, points).Run(split.addr != nullptr ? split : unit);
  }
  return points;
}

std::vector<DebugLine> DebugInfo::LinesIn(AddressRange range, uint64_t described_address) {
  std::vector<DebugLine> rows;
  const auto found = unit_of_address_.find(described_address);
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  if (found == unit_of_address_.end() || dwarf_getsrclines(&found->second, &lines, &count) != 0) return rows;
  const auto address_of = [&](size_t index) {
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
    return address;
  };
  size_t index = 0;
  for (size_t end = count; index < end;) {
    const size_t middle = index + (end - index) / 2;
    address_of(middle) < range.start ? index = middle + 1 : end = middle;
  }
  for (; index < count && address_of(index) < range.end; ++index) {
    if (!rows.empty() && rows.back().address == address_of(index)) rows.pop_back();
    rows.push_back({address_of(index), PlaceOfLine(&found->second, dwarf_onesrcline(lines, index))});
  }
  return rows;
}

const std::string* DebugInfo::Path(Dwarf_Die* unit, const char* name) {
  if (name == nullptr) return nullptr;
  const auto [entry, is_new] = paths_.try_emplace(name);
  if (is_new) {
    // A relative directory is one that the compiler was told to hide, and libdw has already put it in front.
    const char* directory = TextAttribute(unit, DW_AT_comp_dir);
    entry->second = (std::filesystem::path(directory != nullptr && *directory == '/' ? directory : "") / name)
                        .lexically_normal();
  }
  return &entry->second;
}

SourcePlace DebugInfo::PlaceOfLine(Dwarf_Die* unit, Dwarf_Line* line) {
  int number = 0;
  if (dwarf_lineno(line, &number) != 0) return {};
  return {Path(unit, dwarf_linesrc(line, nullptr, nullptr)), static_cast<uint32_t>(number)};
}

// Not dwarf_decl_file, which before elfutils 0.189 rejects DWARF 5's file 0.
SourcePlace DebugInfo::PlaceInAttributes(Dwarf_Die* die, unsigned file_attribute, unsigned line_attribute) {
  Dwarf_Attribute attribute;
  Dwarf_Word line = 0;
  Dwarf_Word file = 0;
  Dwarf_Die unit;
  Dwarf_Half version = 0;
  Dwarf_Files* files = nullptr;
  dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &line);
  const bool has_file =
      dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &file) == 0 &&
      dwarf_cu_die(attribute.cu, &unit, &version, nullptr, nullptr, nullptr, nullptr, nullptr) != nullptr &&
      (file != 0 || version >= 5) && dwarf_getsrcfiles(&unit, &files, nullptr) == 0;
  return {has_file ? Path(&unit, dwarf_filesrc(files, file, nullptr, nullptr)) : nullptr,
          static_cast<uint32_t>(line)};
}

}  // namespace xprof
