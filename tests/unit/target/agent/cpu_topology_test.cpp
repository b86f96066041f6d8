#include "target/agent/cpu_topology.h"

#include <gmock/gmock.h>

#include "tests/unit/target/agent/test_directory.h"

namespace xprof {
namespace {

class CpuTopology : public testing::Test {
 protected:
  void AddCpu(int cpu, const std::string& cpus_of_core, const std::string& cpus_of_package) {
    const std::string directory = "cpu" + std::to_string(cpu) + "/topology/";
    sysfs_.Add(directory + "thread_siblings_list", AgentTestDirectory::kNotRunnable, cpus_of_core + "\n");
    sysfs_.Add(directory + "core_siblings_list", AgentTestDirectory::kNotRunnable, cpus_of_package + "\n");
  }

  // Each is CPU,CORE,PACKAGE.
  std::vector<std::string> PlacesOf(const std::vector<int>& cpus) const {
    std::vector<std::string> places;
    for (const CpuPlace& place : ReadCpuTopology(sysfs_.path(), cpus)) {
      places.push_back(std::to_string(place.cpu) + "," + std::to_string(place.core) + "," +
                       std::to_string(place.package));
    }
    return places;
  }

 private:
  AgentTestDirectory sysfs_;
};

TEST_F(CpuTopology, SiblingsShareACoreAndPackagesShareNone) {
  AddCpu(0, "0,2", "0,2");
  AddCpu(1, "1,3", "1,3");
  AddCpu(2, "0,2", "0,2");
  AddCpu(3, "1,3", "1,3");
  EXPECT_THAT(PlacesOf({0, 1, 2, 3}), testing::ElementsAre("0,0,0", "1,1,1", "2,0,0", "3,1,1"));
}

TEST_F(CpuTopology, ACpuThatIsNotDescribedIsLeftOut) {
  AddCpu(0, "0", "0,5");
  AddCpu(5, "5", "0,5");
  EXPECT_THAT(PlacesOf({0, 4, 5}), testing::ElementsAre("0,0,0", "5,1,0"));
}

}  // namespace
}  // namespace xprof
