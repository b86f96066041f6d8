// Describes launches and transfers to the agent, in the same words for OpenCL and Level Zero.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/inject/abi/requests.h"
#include "target/inject/client/site_key.h"

namespace xprof::tracer {

// A number that no other queue of this process has, in either API. The first is 1.
uint64_t NextQueueNumber();

// Twelve hexadecimal digits that tell programs apart.
std::string ShortHash(const std::string& bytes);

// Tells the builds of one kernel name apart.
struct KernelBuild {
  std::string hash;  // Of the program and its options. Empty when the tracer did not see the program made.
  std::string options;
};

struct KernelDescription {
  KernelDescription() = default;
  KernelDescription(std::string kernel_name, KernelBuild kernel_build);

  std::string name;
  KernelBuild build;
  uint64_t hash = 0;  // The same for every kernel object of one name and build.
};

// The first `axis_count` sizes, as in "1024 x 768".
std::string WorkSizeText(const WorkSize& size, size_t axis_count);

// For an API that always gives three axes: how many of them the launch uses.
size_t UsedAxisCount(const WorkSize& global_size, const WorkSize& local_size);

// What a kernel has in common with all others of its build.
std::vector<Label> LabelsOfKernel(const KernelBuild& build);

// A size is empty when the app has left it to the device.
void DescribeLaunch(const KernelDescription& kernel, const std::string& global_size,
                    const std::string& local_size, SiteRequest& site);
void DescribeTransfer(SiteRequest& site);
void DescribeBatch(SiteRequest& site);

}  // namespace xprof::tracer
