// An app may test for an API through a weak reference, as in `if (zeInit != NULL)`. The dynamic linker binds
// such a reference to our stand-in even where no real function exists. Before the program's own code runs,
// this file makes those references null again, as they are without us.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

#include "target/elf/elf_format.h"
#include "target/inject/client/agent_link.h"
#include "target/inject/client/own_code.h"

namespace xprof {
namespace tracer {
namespace {

// Every object that is loaded here has this process's ELF class, which ElfW() selects.
using LoadedSegment = ElfW(Phdr);
using DynamicEntry = ElfW(Dyn);
using DynamicSymbol = ElfW(Sym);

struct WeakReference {
  const char* name;
  uintptr_t slot_address;  // Where the object keeps the function's address.
  bool is_read_only;
};

template <typename Relocation>
struct RelocationTable {
  const Relocation* entries = nullptr;
  size_t count = 0;
  size_t relative_count = 0;  // These come first, and name no symbol.
};

// An instruction set uses one of the two kinds of relocation.
struct DynamicTables {
  RelocationTable<ElfW(Rela)> with_addends;
  RelocationTable<ElfW(Rel)> without_addends;
  const DynamicSymbol* symbols = nullptr;
  const char* names = nullptr;
};

template <typename Type>
Type* PointerTo(uintptr_t address) {
  return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr): ELF gives numbers.
}

uintptr_t PageStart(uintptr_t address) { return address - address % static_cast<uintptr_t>(getpagesize()); }

void ReadDynamicEntry(const dl_phdr_info& object, const DynamicEntry& entry, DynamicTables& tables) {
  const uintptr_t value = entry.d_un.d_val;
  // glibc has added the load address in place, unless the dynamic section is read-only.
  const uintptr_t address = value < object.dlpi_addr ? object.dlpi_addr + value : value;

  switch (entry.d_tag) {
    case DT_RELA:
      tables.with_addends.entries = PointerTo<const ElfW(Rela)>(address);
      break;
    case DT_RELASZ:
      tables.with_addends.count = value / sizeof(ElfW(Rela));
      break;
    case DT_RELACOUNT:
      tables.with_addends.relative_count = value;
      break;
    case DT_REL:
      tables.without_addends.entries = PointerTo<const ElfW(Rel)>(address);
      break;
    case DT_RELSZ:
      tables.without_addends.count = value / sizeof(ElfW(Rel));
      break;
    case DT_RELCOUNT:
      tables.without_addends.relative_count = value;
      break;
    case DT_SYMTAB:
      tables.symbols = PointerTo<const DynamicSymbol>(address);
      break;
    case DT_STRTAB:
      tables.names = PointerTo<const char>(address);
      break;
    default:
      break;
  }
}

DynamicTables ReadDynamicSegment(const dl_phdr_info& object, const LoadedSegment& segment) {
  DynamicTables tables;
  const auto* entries = PointerTo<const DynamicEntry>(object.dlpi_addr + segment.p_vaddr);
  for (const DynamicEntry* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    ReadDynamicEntry(object, *entry, tables);
  }
  return tables;
}

// The segment of this type that holds the whole slot, or null.
const LoadedSegment* SegmentOfSlot(const dl_phdr_info& object, uint32_t type, uintptr_t slot_address) {
  for (int index = 0; index < object.dlpi_phnum; ++index) {
    const LoadedSegment& segment = object.dlpi_phdr[index];
    const uintptr_t start = object.dlpi_addr + segment.p_vaddr;
    const bool holds_slot = slot_address >= start && slot_address + sizeof(void*) <= start + segment.p_memsz;
    if (segment.p_type == type && holds_slot) return &segment;
  }
  return nullptr;
}

// The dynamic linker makes only the whole pages of the PT_GNU_RELRO segment read-only.
bool IsReadOnlyAfterRelocation(const dl_phdr_info& object, uintptr_t slot_address) {
  const LoadedSegment* segment = SegmentOfSlot(object, PT_GNU_RELRO, slot_address);
  if (segment == nullptr) return false;
  return slot_address < PageStart(object.dlpi_addr + segment->p_vaddr + segment->p_memsz);
}

// The slot's content decides, and not the relocation's type, which differs between instruction sets.
bool PointsToUs(const dl_phdr_info& object, uintptr_t slot_address) {
  const LoadedSegment* segment = SegmentOfSlot(object, PT_LOAD, slot_address);
  const bool is_data = segment != nullptr && (segment->p_flags & PF_W) != 0;
  const bool is_aligned = slot_address % sizeof(void*) == 0;
  return is_data && is_aligned && IsOwnCode(*PointerTo<const uintptr_t>(slot_address));
}

template <typename Relocation>
void FindReferencesToUs(const dl_phdr_info& object, const DynamicTables& tables,
                        const RelocationTable<Relocation>& relocations, std::vector<WeakReference>& found) {
  if (relocations.entries == nullptr || tables.symbols == nullptr) return;

  for (size_t index = relocations.relative_count; index < relocations.count; ++index) {
    const Relocation& relocation = relocations.entries[index];
    const DynamicSymbol& symbol = tables.symbols[ElfRelocationSymbol(relocation.r_info)];
    const bool is_weak = ElfSymbolBinding(symbol.st_info) == STB_WEAK;
    if (symbol.st_shndx != SHN_UNDEF || !is_weak) continue;

    const uintptr_t slot_address = object.dlpi_addr + relocation.r_offset;
    if (!PointsToUs(object, slot_address)) continue;
    found.push_back(
        {tables.names + symbol.st_name, slot_address, IsReadOnlyAfterRelocation(object, slot_address)});
  }
}

int SearchLoadedObject(dl_phdr_info* object, size_t /*size*/, void* references) {
  auto& found = *static_cast<std::vector<WeakReference>*>(references);
  for (int index = 0; index < object->dlpi_phnum; ++index) {
    const LoadedSegment& segment = object->dlpi_phdr[index];
    if (segment.p_type != PT_DYNAMIC) continue;

    const DynamicTables tables = ReadDynamicSegment(*object, segment);
    FindReferencesToUs(*object, tables, tables.with_addends, found);
    FindReferencesToUs(*object, tables, tables.without_addends, found);
  }
  return 0;  // Go on with the next object.
}

void MakeNull(const WeakReference& reference) {
  void* page = PointerTo<void>(PageStart(reference.slot_address));
  const auto page_bytes = static_cast<size_t>(getpagesize());
  if (reference.is_read_only && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0) return;

  *PointerTo<uintptr_t>(reference.slot_address) = 0;
  if (reference.is_read_only) mprotect(page, page_bytes, PROT_READ);
}

void UndoWeakReferences() {
  std::vector<WeakReference> references;
  dl_iterate_phdr(SearchLoadedObject, &references);

  for (const WeakReference& reference : references) {
    const bool has_real_function = dlsym(RTLD_NEXT, reference.name) != nullptr;
    if (has_real_function) continue;

    (void)dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread. The app must not find our error.
    MakeNull(reference);
  }
}

[[gnu::constructor]] void UndoWeakReferencesAtLoad() { RunEvenIfOff(UndoWeakReferences); }

}  // namespace
}  // namespace tracer
}  // namespace xprof
