// Finds the kernel that an address on a GPU lies in, while modules come and go.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpu/common/site_labels.h"

namespace xprof::tracer {

struct KernelCode {
  std::string name;
  uint64_t address = 0;  // The low 32 bits, which are all that a sample has.
  uint64_t size = 0;
  uint64_t file_offset = 0;
  uint32_t number = 0;  // The agent's, once it has been told of the kernel.
};

// The kernels of one module on one device.
struct ModuleCode {
  uint32_t number = 0;  // The agent's. Zero if the runtime gave no file.
  KernelBuild build;
  std::vector<KernelCode> kernels;
};

// `elf` is the runtime's relocated file, which has a section for each kernel at that kernel's address.
std::vector<KernelCode> KernelsInElf(const std::string& elf);

// Not thread-safe. Times are on the monotonic clock.
class KernelMap {
 public:
  struct Place {
    ModuleCode* module = nullptr;  // Null, like the next, unless exactly one kernel is known there.
    KernelCode* kernel = nullptr;
    uint64_t offset = 0;
  };

  // Each call needs a Retire() of its own.
  void Add(const std::shared_ptr<ModuleCode>& module);
  // The app has let go of the module. It is still found, since its last samples are on their way.
  void Retire(const ModuleCode& module, uint64_t now_ns);
  void RemoveRetiredBefore(uint64_t time_ns);
  // When the last of the other modules was retired whose addresses this one takes. Zero if there is none.
  uint64_t LastRetirementUnder(const ModuleCode& module) const;

  Place Find(uint64_t address) const;

 private:
  struct Use {
    std::shared_ptr<ModuleCode> module;
    int count = 0;
    uint64_t retired_ns = 0;
  };

  // Those that share an address with the range.
  std::vector<Place> KernelsIn(uint64_t address, uint64_t size) const;

  std::map<const ModuleCode*, Use> uses_;
  std::multimap<uint64_t, Place> kernels_;  // By address.
  uint64_t largest_size_ = 0;
};

}  // namespace xprof::tracer
