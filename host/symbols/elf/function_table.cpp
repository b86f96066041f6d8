#include "host/symbols/elf/function_table.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <tuple>
#include <utility>

#include "host/symbols/elf/lone_jump.h"
#include "host/symbols/elf/plt.h"
#include "host/symbols/names/names.h"
#include "target/unwind/unwind_module.h"

namespace xprof {

FunctionTable::FunctionTable(const ElfFile& binary, const ElfFile* debug) : binary_(binary) {
  ReadSymbols(binary, SHT_DYNSYM);
  ReadSymbols(binary, SHT_SYMTAB);
  if (debug != nullptr) ReadSymbols(*debug, SHT_SYMTAB);
  // Of several names for one address, keep the one that users know: write, not __GI___libc_write.
  const auto rank = [](const Symbol& symbol) {
    return std::tuple(symbol.size == 0, symbol.unit != 0, std::strspn(symbol.name, "_"),
                      std::strcspn(symbol.name, "@"), std::string_view(symbol.name));
  };
  std::sort(symbols_.begin(), symbols_.end(), [&](const Symbol& a, const Symbol& b) {
    return a.start != b.start ? a.start < b.start : rank(a) < rank(b);
  });
  for (const Symbol& symbol : std::exchange(symbols_, {})) {
    const bool is_first = symbols_.empty() || symbols_.back().start != symbol.start;
    if (is_first) {
      symbols_.push_back(symbol);
    } else {
      other_symbols_.push_back(symbol);
    }
  }
}

void FunctionTable::ReadSymbols(const ElfFile& file, uint32_t type) {
  for (const ElfFile::Section& table : file.SectionsOfType(type)) {
    GElf_Sym symbol;
    ++unit_count_;
    for (int i = 0; gelf_getsym(table.data, i, &symbol) != nullptr; ++i) {
      const int kind = GELF_ST_TYPE(symbol.st_info);
      const bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
      if (kind == STT_FILE) ++unit_count_;
      // Assembly routines often have no type, but local labels have none either.
      const bool is_code = kind == STT_FUNC || kind == STT_GNU_IFUNC || (kind == STT_NOTYPE && !is_local);
      if (!is_code || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) continue;
      const char* name = elf_strptr(file.elf(), table.header.sh_link, symbol.st_name);
      if (name == nullptr || *name == '\0' || std::strchr(name, '$') == name) continue;
      // On 32-bit Arm the lowest bit only says that the code is Thumb.
      if (file.layout().machine == EM_ARM) symbol.st_value &= ~uint64_t{1};
      const bool is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK;
      symbols_.push_back({symbol.st_value, symbol.st_size, name, is_local ? unit_count_ : 0, is_weak});
    }
  }
}

bool FunctionTable::HasNameStartingWith(std::string_view prefix) const {
  return std::ranges::any_of(symbols_, [&](const Symbol& symbol) {
    return std::strncmp(symbol.name, prefix.data(), prefix.size()) == 0;
  });
}

std::vector<SharedName> FunctionTable::NamesAt(uint64_t start) const {
  const auto best = std::ranges::lower_bound(symbols_, start, {}, &Symbol::start);
  if (best == symbols_.end() || best->start != start || best->size == 0) return {};
  std::vector<SharedName> names;
  std::set<std::string> seen;
  const auto add = [&](const Symbol& symbol) {
    const std::string name = OriginalName(symbol.name);
    if (symbol.size != best->size || !seen.insert(name).second) return;
    names.push_back({name, symbol.unit != 0, symbol.is_weak, std::strchr(symbol.name, '@') != nullptr});
  };
  add(*best);
  const auto first_other = std::ranges::lower_bound(other_symbols_, start, {}, &Symbol::start);
  const auto last_other = std::ranges::upper_bound(other_symbols_, start, {}, &Symbol::start);
  std::for_each(first_other, last_other, add);
  return names;
}

std::vector<std::string> FunctionTable::JumpsTo(uint64_t target) {
  if (!jumps_) {
    jumps_.emplace();
    for (const Symbol& symbol : symbols_) {
      if (symbol.size == 0 || symbol.size > kMaxLoneJumpBytes) continue;
      const std::string code = binary_.ReadAtAddress(symbol.start, symbol.size);
      const std::optional<uint64_t> to = TargetOfLoneJump(binary_.layout().machine, symbol.start, code);
      if (to) jumps_->emplace(*to, &symbol);
    }
  }
  std::vector<std::string> names;
  const auto [first, last] = jumps_->equal_range(target);
  for (auto jump = first; jump != last; ++jump) names.push_back(OriginalName(jump->second->name));
  return names;
}

FunctionExtent FunctionTable::Find(uint64_t address) {
  constexpr int kMaxNesting = 8;  // An entry point inside a function hides the function from the search.
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  const auto named = [&](const Symbol& symbol, AddressRange range) {
    std::string name = OriginalName(symbol.name);
    const uint64_t own_start = symbol.name[name.size()] == '.' ? StartOfOriginal(symbol, name) : symbol.start;
    return FunctionExtent{range, std::move(name), own_start};
  };
  if (const PltStub stub = FindPltStub(binary_, address); stub.range.Contains(address)) {
    auto [entry, is_new] = plt_names_.try_emplace(stub.range.start);
    if (is_new) {
      const PltTarget target = FindPltTarget(binary_, stub);
      const auto resolver = std::ranges::lower_bound(symbols_, target.resolver, {}, &Symbol::start);
      const bool has_resolver =
          target.resolver != 0 && resolver != symbols_.end() && resolver->start == target.resolver;
      entry->second = has_resolver ? OriginalName(resolver->name) : target.name;
    }
    return {stub.range, entry->second.empty() ? "" : entry->second + "@plt", stub.range.start};
  }
  for (auto next = after; next != symbols_.begin() && after - next < kMaxNesting;) {
    --next;
    if (address - next->start < next->size) return named(*next, {next->start, next->start + next->size});
  }
  AddressRange range = UnwindExtent(address);
  if (after != symbols_.end()) range.end = std::min(range.end, after->start);
  if (after != symbols_.begin()) {
    const Symbol& before = after[-1];
    if (before.size == 0 && before.start >= range.start) return named(before, {before.start, range.end});
    range.start = std::max(range.start, before.start + before.size);
  }
  return {range, "", range.start};
}

// The unwind entry around the address, or else the gap between two within its section.
AddressRange FunctionTable::UnwindExtent(uint64_t address) {
  if (!std::exchange(has_read_unwind_tables_, true))
    unwind_tables_ = ReadCfiTables(binary_.bytes(), binary_.layout());
  for (const CfiTable& table : unwind_tables_) {
    if (const CfiTable::Entry* entry = table.Find(address)) return entry->range();
  }
  AddressRange range = GapAround(unwind_tables_, address).range;
  for (const ElfSection& section : binary_.layout().sections) {
    const AddressRange bounds{section.header.sh_addr, section.header.sh_addr + section.header.sh_size};
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0 || !bounds.Contains(address)) continue;
    range = {std::max(range.start, bounds.start), std::min(range.end, bounds.end)};
  }
  return range;
}

uint64_t FunctionTable::StartOfOriginal(const Symbol& clone, const std::string& name) {
  if (by_name_.empty()) {
    for (const Symbol& symbol : symbols_)
      by_name_.emplace(std::string_view(symbol.name, std::strcspn(symbol.name, ".@")), &symbol);
  }
  // The original may be gone, with only its clones left; then the first of those stands for it.
  const auto rank = [&](const Symbol* symbol) {
    return std::tuple(symbol->name != name, symbol->unit != clone.unit, symbol->start);
  };
  const Symbol* best = &clone;
  const auto [first, last] = by_name_.equal_range(std::string_view(name).substr(0, name.find('.')));
  for (auto next = first; next != last; ++next) {
    const Symbol* other = next->second;
    const bool is_visible = other->unit == 0 || other->unit == clone.unit;
    if (is_visible && OriginalName(other->name) == name && rank(other) < rank(best)) best = other;
  }
  return best->start;
}

}  // namespace xprof
