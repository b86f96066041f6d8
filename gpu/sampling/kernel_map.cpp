#include "gpu/sampling/kernel_map.h"

#include <algorithm>
#include <cstring>

#include "target/base/text.h"
#include "target/elf/elf_layout.h"
#include "target/format/code.h"

namespace xprof::tracer {

std::vector<KernelCode> KernelsInElf(const std::string& elf) {
  const ElfLayout layout = ReadElfLayoutOfAnyClass(MemorySource(elf));
  // A file that is not relocated has all its kernels at zero.
  if (layout.header.e_type != ET_EXEC) return {};

  std::vector<KernelCode> kernels;
  for (const ElfSection& section : layout.sections) {
    if (!StartsWith(section.name, kKernelSectionPrefix) || section.header.sh_addr == 0) continue;
    KernelCode& kernel = kernels.emplace_back();
    kernel.name = section.name.substr(std::strlen(kKernelSectionPrefix));
    kernel.address = section.header.sh_addr & UINT32_MAX;
    kernel.size = section.header.sh_size;
    kernel.file_offset = section.header.sh_offset;
  }
  return kernels;
}

void KernelMap::Add(const std::shared_ptr<ModuleCode>& module) {
  Use& use = uses_[module.get()];
  ++use.count;
  if (use.module != nullptr) return;

  use.module = module;
  for (KernelCode& kernel : module->kernels) {
    kernels_.emplace(kernel.address, Place{module.get(), &kernel});
    largest_size_ = std::max(largest_size_, kernel.size);
  }
}

void KernelMap::Retire(const ModuleCode& module, uint64_t now_ns) {
  const auto found = uses_.find(&module);
  if (found == uses_.end()) return;
  --found->second.count;
  found->second.retired_ns = now_ns;
}

void KernelMap::RemoveRetiredBefore(uint64_t time_ns) {
  auto use = uses_.begin();
  while (use != uses_.end()) {
    if (use->second.count > 0 || use->second.retired_ns >= time_ns) {
      ++use;
      continue;
    }

    for (const KernelCode& kernel : use->first->kernels) {
      const auto [first, last] = kernels_.equal_range(kernel.address);
      kernels_.erase(
          std::find_if(first, last, [&](const auto& entry) { return entry.second.kernel == &kernel; }));
    }
    use = uses_.erase(use);
  }
}

uint64_t KernelMap::LastRetirementUnder(const ModuleCode& module) const {
  uint64_t last_ns = 0;
  for (const KernelCode& kernel : module.kernels) {
    for (const Place& other : KernelsIn(kernel.address, kernel.size)) {
      const Use& use = uses_.at(other.module);
      if (other.module != &module && use.count == 0) last_ns = std::max(last_ns, use.retired_ns);
    }
  }
  return last_ns;
}

// OpenCL and Level Zero each have an address space, so an app that uses both may have two kernels there.
KernelMap::Place KernelMap::Find(uint64_t address) const {
  const std::vector<Place> found = KernelsIn(address, /*size=*/1);
  if (found.size() != 1) return {};

  Place place = found.front();
  place.offset = address - place.kernel->address;
  return place;
}

std::vector<KernelMap::Place> KernelMap::KernelsIn(uint64_t address, uint64_t size) const {
  std::vector<Place> found;
  auto entry = kernels_.lower_bound(address - std::min(address, largest_size_));
  for (; entry != kernels_.end() && entry->first < address + size; ++entry) {
    if (entry->first + entry->second.kernel->size > address) found.push_back(entry->second);
  }
  return found;
}

}  // namespace xprof::tracer
