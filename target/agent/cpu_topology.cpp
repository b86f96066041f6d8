#include "target/agent/cpu_topology.h"

#include <map>

#include "target/base/posix.h"

namespace xprof {
namespace {

// The CPUs of one core, or of one package, all have the same list of siblings. That tells them apart better
// than the kernel's ids: those of cores start again in each cluster or die, and a package's may be -1.
class SiblingGroups {
 public:
  uint32_t NumberOf(const std::string& siblings) {
    const auto next_number = static_cast<uint32_t>(numbers_.size());
    return numbers_.emplace(siblings, next_number).first->second;
  }

 private:
  std::map<std::string, uint32_t> numbers_;
};

}  // namespace

std::vector<CpuPlace> ReadCpuTopology(const std::string& cpu_directory, const std::vector<int>& cpus) {
  SiblingGroups cores;
  SiblingGroups packages;
  std::vector<CpuPlace> topology;
  for (const int cpu : cpus) {
    const std::string directory = cpu_directory + "/cpu" + std::to_string(cpu) + "/topology/";
    const std::string cpus_of_core = ReadSmallFile(directory + "thread_siblings_list");
    const std::string cpus_of_package = ReadSmallFile(directory + "core_siblings_list");
    if (cpus_of_core.empty() || cpus_of_package.empty()) continue;

    CpuPlace place;
    place.cpu = static_cast<uint32_t>(cpu);
    place.core = cores.NumberOf(cpus_of_core);
    place.package = packages.NumberOf(cpus_of_package);
    topology.push_back(place);
  }
  return topology;
}

}  // namespace xprof
