#include "host/symbols/elf/function_table.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <set>
#include <tuple>
#include <utility>

#include "host/symbols/elf/function_starts.h"
#include "host/symbols/names/names.h"
#include "target/unwind/cfi_sections.h"

namespace xprof {
namespace {

bool IsLocal(const GElf_Sym& symbol) { return GELF_ST_BIND(symbol.st_info) == STB_LOCAL; }

bool DefinesCode(const GElf_Sym& symbol) {
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) return false;
  const int type = GELF_ST_TYPE(symbol.st_info);
  // Assembly routines often have no type, but local labels have none either.
  if (type == STT_NOTYPE) return !IsLocal(symbol);
  return type == STT_FUNC || type == STT_GNU_IFUNC;
}

// Names such as $x and $d only mark where code and data begin.
bool IsFunctionName(const char* name) { return name != nullptr && name[0] != '\0' && name[0] != '$'; }

}  // namespace

FunctionTable::FunctionTable(const ElfFile& binary, const ElfFile* debug)
    : binary_(binary), arch_(HostArchOf(binary.layout().machine)) {
  ReadSymbols(binary, SHT_DYNSYM);
  ReadSymbols(binary, SHT_SYMTAB);
  if (debug != nullptr) ReadSymbols(*debug, SHT_SYMTAB);
  KeepBestNameOfEachAddress();
}

void FunctionTable::ReadSymbols(const ElfFile& file, uint32_t section_type) {
  for (const ElfFile::Section& table : file.SectionsOfType(section_type)) {
    ++unit_count_;
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(table.data, index, &symbol) != nullptr; ++index) {
      // The local symbols of each source file follow a symbol that names the file.
      if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) ++unit_count_;
      if (!DefinesCode(symbol)) continue;
      const char* name = elf_strptr(file.elf(), table.header.sh_link, symbol.st_name);
      if (!IsFunctionName(name)) continue;

      symbols_.push_back({.start = symbol.st_value & arch_.symbol_address_mask,
                          .size = symbol.st_size,
                          .name = name,
                          .unit = IsLocal(symbol) ? unit_count_ : Symbol::kGlobal,
                          .is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK});
    }
  }
}

// The best is the name that users know: write, and not __GI___libc_write.
void FunctionTable::KeepBestNameOfEachAddress() {
  const auto demerits = [](const Symbol& symbol) {
    const size_t leading_underscores = std::strspn(symbol.name, "_");
    const size_t length_without_version = std::strcspn(symbol.name, "@");
    return std::tuple(symbol.size == 0, symbol.unit != Symbol::kGlobal, leading_underscores,
                      length_without_version, std::string_view(symbol.name));
  };
  std::vector<Symbol> all = std::exchange(symbols_, {});
  std::sort(all.begin(), all.end(), [&](const Symbol& a, const Symbol& b) {
    return a.start != b.start ? a.start < b.start : demerits(a) < demerits(b);
  });

  for (const Symbol& symbol : all) {
    const bool is_best = symbols_.empty() || symbols_.back().start != symbol.start;
    if (is_best) {
      symbols_.push_back(symbol);
    } else {
      other_symbols_.push_back(symbol);
    }
  }
}

const FunctionTable::Symbol* FunctionTable::SymbolAt(uint64_t start) const {
  const auto found = std::ranges::lower_bound(symbols_, start, {}, &Symbol::start);
  return found != symbols_.end() && found->start == start ? &*found : nullptr;
}

bool FunctionTable::HasNameStartingWith(std::string_view prefix) const {
  return std::ranges::any_of(symbols_, [&](const Symbol& symbol) {
    return std::strncmp(symbol.name, prefix.data(), prefix.size()) == 0;
  });
}

std::vector<SharedName> FunctionTable::NamesAt(uint64_t start) const {
  const Symbol* best = SymbolAt(start);
  if (best == nullptr || best->size == 0) return {};

  std::vector<SharedName> names;
  std::set<std::string> seen;
  const auto add = [&](const Symbol& symbol) {
    if (symbol.size != best->size) return;
    const std::string name = OriginalName(symbol.name);
    const bool is_new = seen.insert(name).second;
    if (!is_new) return;
    names.push_back({.name = name,
                     .is_local = symbol.unit != Symbol::kGlobal,
                     .is_weak = symbol.is_weak,
                     .has_version = std::strchr(symbol.name, '@') != nullptr});
  };
  add(*best);
  const auto first_other = std::ranges::lower_bound(other_symbols_, start, {}, &Symbol::start);
  const auto last_other = std::ranges::upper_bound(other_symbols_, start, {}, &Symbol::start);
  std::for_each(first_other, last_other, add);
  return names;
}

void FunctionTable::IndexLoneJumps() {
  has_indexed_lone_jumps_ = true;
  if (arch_.target_of_lone_jump == nullptr) return;
  for (const Symbol& symbol : symbols_) {
    if (symbol.size == 0 || symbol.size > arch_.most_lone_jump_bytes) continue;
    const std::string code = binary_.ReadAtAddress(symbol.start, symbol.size);
    const std::optional<uint64_t> target = arch_.target_of_lone_jump(code, symbol.start);
    if (target) lone_jumps_.emplace(*target, &symbol);
  }
}

std::vector<std::string> FunctionTable::JumpsTo(uint64_t target) {
  if (!has_indexed_lone_jumps_) IndexLoneJumps();
  std::vector<std::string> names;
  const auto [first, last] = lone_jumps_.equal_range(target);
  for (auto jump = first; jump != last; ++jump) names.push_back(OriginalName(jump->second->name));
  return names;
}

FunctionExtent FunctionTable::Find(uint64_t address) {
  if (const std::optional<PltStub> stub = FindPltStub(binary_, address)) return ExtentOfStub(*stub);

  // The nearest symbol may be only an entry point inside the function, so a few before it are tried too.
  constexpr ptrdiff_t kMostSymbolsTried = 8;
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  const ptrdiff_t tried_count = std::min(kMostSymbolsTried, after - symbols_.begin());
  for (ptrdiff_t back = 1; back <= tried_count; ++back) {
    const Symbol& symbol = *std::prev(after, back);
    if (address - symbol.start < symbol.size) return ExtentOfSymbol(symbol, symbol.start + symbol.size);
  }

  // No symbol covers the address. Its neighbours can still narrow what the unwind tables say.
  AddressRange range = UnwindExtent(address);
  if (after != symbols_.end()) range.end = std::min(range.end, after->start);
  if (after != symbols_.begin()) {
    const Symbol& before = *std::prev(after);
    const bool is_unsized_routine = before.size == 0 && before.start >= range.start;
    if (is_unsized_routine) return ExtentOfSymbol(before, range.end);
    range.start = std::max(range.start, before.start + before.size);
  }
  if (FindUnwindEntry(address) == nullptr) range = FunctionInGap(range, address);
  return {.range = range, .own_start = range.start};
}

FunctionExtent FunctionTable::ExtentOfSymbol(const Symbol& symbol, uint64_t end) {
  std::string name = OriginalName(symbol.name);
  const bool is_clone = symbol.name[name.size()] == '.';
  const uint64_t own_start = is_clone ? StartOfOriginal(symbol, name) : symbol.start;
  return {.range = {symbol.start, end}, .name = std::move(name), .own_start = own_start};
}

std::string FunctionTable::NameBehindSlot(uint64_t slot) {
  if (!slots_) slots_.emplace(binary_);
  const PltTarget target = slots_->TargetOf(slot);
  const Symbol* resolver = target.resolver ? SymbolAt(*target.resolver) : nullptr;
  return resolver != nullptr ? OriginalName(resolver->name) : target.name;
}

FunctionExtent FunctionTable::ExtentOfStub(const PltStub& stub) {
  const auto [entry, is_new] = stub_names_.try_emplace(stub.start);
  std::string& name = entry->second;
  if (is_new && stub.slot) {
    name = NameBehindSlot(*stub.slot);
    if (!name.empty()) name += kPltSuffix;
  }
  return {.range = {stub.start, stub.end}, .name = name, .own_start = stub.start};
}

// A stripped program without unwind data is one gap, and would otherwise be one function.
AddressRange FunctionTable::FunctionInGap(AddressRange gap, uint64_t address) {
  constexpr uint64_t kMostSearchedBytes = 16 << 20;
  const Arch* arch = FindArchByElfMachine(binary_.layout().machine);
  if (arch == nullptr || !gap.Contains(address) || gap.end - gap.start > kMostSearchedBytes) return gap;

  std::vector<uint64_t>& starts = starts_in_gaps_[gap.start];
  if (starts.empty())
    starts = FindFunctionStarts(*arch, gap.start, binary_.ReadAtAddress(gap.start, gap.end - gap.start));
  const auto next = std::ranges::upper_bound(starts, address);
  return {*std::prev(next), next != starts.end() ? *next : gap.end};
}

const CfiTable::Entry* FunctionTable::FindUnwindEntry(uint64_t address) {
  if (!unwind_tables_) unwind_tables_ = ReadCfiTables(binary_.bytes(), binary_.layout());
  for (const CfiTable& table : *unwind_tables_) {
    if (const CfiTable::Entry* entry = table.Find(address)) return entry;
  }
  return nullptr;
}

// The unwind entry around the address, or else the gap between two within its section.
AddressRange FunctionTable::UnwindExtent(uint64_t address) {
  if (const CfiTable::Entry* entry = FindUnwindEntry(address)) return entry->range();

  AddressRange range = GapAround(unwind_tables_.value(), address).range;
  for (const ElfSection& section : binary_.layout().sections) {
    const AddressRange bounds{section.header.sh_addr, section.header.sh_addr + section.header.sh_size};
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0 || !bounds.Contains(address)) continue;
    range = {std::max(range.start, bounds.start), std::min(range.end, bounds.end)};
  }
  return range;
}

// `name` is the clone's name without its suffix.
uint64_t FunctionTable::StartOfOriginal(const Symbol& clone, const std::string& name) {
  const auto stem_of = [](const char* text) { return std::string_view(text, std::strcspn(text, ".@")); };
  if (by_stem_.empty()) {
    for (const Symbol& symbol : symbols_) by_stem_.emplace(stem_of(symbol.name), &symbol);
  }

  // The original may be gone, with only its clones left. The first of those then stands for it.
  const auto demerits = [&](const Symbol& symbol) {
    return std::tuple(symbol.name != name, symbol.unit != clone.unit, symbol.start);
  };
  const Symbol* best = &clone;
  const auto [first, last] = by_stem_.equal_range(stem_of(clone.name));
  for (auto entry = first; entry != last; ++entry) {
    const Symbol& other = *entry->second;
    const bool is_visible = other.unit == Symbol::kGlobal || other.unit == clone.unit;
    if (!is_visible || OriginalName(other.name) != name) continue;
    if (demerits(other) < demerits(*best)) best = &other;
  }
  return best->start;
}

}  // namespace xprof
