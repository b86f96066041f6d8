// An app may test for an API through a weak reference, as in `if (zeInit != NULL)`. The dynamic linker binds
// that to our stand-in even where no real function exists. This makes such references null again, as they are
// without us, before the program's own code runs.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <vector>

#include "target/inject/client/own_code.h"

namespace xprof {
namespace {

struct WeakReference {
  const char* name;
  uintptr_t slot;
  bool is_read_only;
};

struct RelocationTables {
  const Elf64_Rela* relocations = nullptr;
  size_t count = 0;
  size_t relative_count = 0;  // These come first, and name no symbol.
  const Elf64_Sym* symbols = nullptr;
  const char* names = nullptr;
};

uintptr_t PageStart(uintptr_t address) { return address - address % static_cast<uintptr_t>(getpagesize()); }

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers.
RelocationTables TablesOf(const dl_phdr_info& object, const Elf64_Phdr& dynamic) {
  RelocationTables tables;
  const auto* entry = reinterpret_cast<const Elf64_Dyn*>(object.dlpi_addr + dynamic.p_vaddr);
  for (; entry->d_tag != DT_NULL; ++entry) {
    const uintptr_t value = entry->d_un.d_val;
    // glibc adds the load address in place, unless the section is read-only.
    const uintptr_t address = value < object.dlpi_addr ? object.dlpi_addr + value : value;
    if (entry->d_tag == DT_RELA) tables.relocations = reinterpret_cast<const Elf64_Rela*>(address);
    if (entry->d_tag == DT_RELASZ) tables.count = value / sizeof(Elf64_Rela);
    if (entry->d_tag == DT_RELACOUNT) tables.relative_count = value;
    if (entry->d_tag == DT_SYMTAB) tables.symbols = reinterpret_cast<const Elf64_Sym*>(address);
    if (entry->d_tag == DT_STRTAB) tables.names = reinterpret_cast<const char*>(address);
  }
  return tables;
}

// The segment of this type that holds the word at `slot`, or null.
const Elf64_Phdr* SegmentWith(const dl_phdr_info& object, Elf64_Word type, uintptr_t slot) {
  for (int index = 0; index < object.dlpi_phnum; ++index) {
    const Elf64_Phdr& segment = object.dlpi_phdr[index];
    const uintptr_t start = object.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == type && slot >= start && slot + sizeof slot <= start + segment.p_memsz)
      return &segment;
  }
  return nullptr;
}

// Only the whole pages of that segment have been made read-only.
bool IsProtectedAfterRelocation(const dl_phdr_info& object, uintptr_t slot) {
  const Elf64_Phdr* segment = SegmentWith(object, PT_GNU_RELRO, slot);
  return segment != nullptr && slot < PageStart(object.dlpi_addr + segment->p_vaddr + segment->p_memsz);
}

void AddReferencesToUs(const dl_phdr_info& object, const RelocationTables& tables,
                       std::vector<WeakReference>& found) {
  for (size_t index = tables.relative_count; index < tables.count; ++index) {
    const Elf64_Rela& relocation = tables.relocations[index];
    const Elf64_Sym& symbol = tables.symbols[ELF64_R_SYM(relocation.r_info)];
    if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_WEAK) continue;
    const uintptr_t slot = object.dlpi_addr + relocation.r_offset;
    const Elf64_Phdr* segment = SegmentWith(object, PT_LOAD, slot);
    const bool is_data = segment != nullptr && (segment->p_flags & PF_W) != 0 && slot % sizeof slot == 0;
    if (is_data && IsOwnCode(*reinterpret_cast<const uintptr_t*>(slot)))
      found.push_back({tables.names + symbol.st_name, slot, IsProtectedAfterRelocation(object, slot)});
  }
}

void MakeNull(const WeakReference& reference) {
  void* page = reinterpret_cast<void*>(PageStart(reference.slot));
  const auto size = static_cast<size_t>(getpagesize());
  if (reference.is_read_only && mprotect(page, size, PROT_READ | PROT_WRITE) != 0) return;
  *reinterpret_cast<uintptr_t*>(reference.slot) = 0;
  if (reference.is_read_only) mprotect(page, size, PROT_READ);
}
// NOLINTEND(performance-no-int-to-ptr)

int VisitObject(dl_phdr_info* object, size_t /*size*/, void* found) {
  for (int index = 0; index < object->dlpi_phnum; ++index) {
    const Elf64_Phdr& segment = object->dlpi_phdr[index];
    if (segment.p_type == PT_DYNAMIC)
      AddReferencesToUs(*object, TablesOf(*object, segment),
                        *static_cast<std::vector<WeakReference>*>(found));
  }
  return 0;
}

[[gnu::constructor]] void UndoWeakReferences() {
  std::vector<WeakReference> references;
  dl_iterate_phdr(VisitObject, &references);
  for (const WeakReference& reference : references) {
    if (dlsym(RTLD_NEXT, reference.name) != nullptr) continue;
    (void)dlerror();  // The app must not find our error.
    MakeNull(reference);
  }
}

}  // namespace
}  // namespace xprof
