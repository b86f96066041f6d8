#include "host/symbols/jit/opencl_kernels.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/host/base/scratch_directory.h"

namespace xprof {
namespace {

using testing::ElementsAre;

// The frames that remain of one location at which each function is inlined into the one before.
std::vector<std::string> UnwrappedFrames(const std::vector<std::string>& names) {
  ImageSymbols symbols{.locations = {CodeLocation()}};
  for (const std::string& name : names) {
    symbols.locations[0].sites.push_back({.function = static_cast<uint32_t>(symbols.functions.size())});
    symbols.functions.push_back({.name = name, .full_name = name});
  }
  UnwrapKernels(symbols);
  EXPECT_TRUE(symbols.is_kernel_code);

  std::vector<std::string> frames;
  for (const SourceSite& site : symbols.locations[0].sites) {
    frames.push_back(symbols.functions.at(site.function).name);
  }
  return frames;
}

TEST(KernelWrappers, PoclsAreOneFrameWithTheKernel) {
  EXPECT_THAT(UnwrappedFrames({"_pocl_kernel_add_workgroup_fast", "_pocl_kernel_add", "add", "helper"}),
              ElementsAre("add", "helper"));
}

TEST(KernelWrappers, AKernelMayHaveTheNameOfPoclsSuffix) {
  EXPECT_THAT(UnwrappedFrames({"_pocl_kernel_workgroup_workgroup", "_pocl_kernel_workgroup"}),
              ElementsAre("workgroup"));
}

TEST(KernelWrappers, IntelsVectorVariantsHaveTheKernelsName) {
  EXPECT_THAT(UnwrappedFrames({"_ZGVeN16uu_vector_add"}), ElementsAre("vector_add"));
}

TEST(KernelSources, AFileWithTheSameTextGivesItsName) {
  const ScratchDirectory scratch;
  scratch.Write("other.cl", "kernel B");
  scratch.Write("copy.txt", "kernel C");
  const fs::path same = scratch.Write("deep/add.cl", "kernel A");
  SymbolsByIdentity symbols = {{"ab", {.files = {{.path = "/cache/one.cl"}, {.path = "/cache/two.cl"}}}}};

  AdoptKernelSources({{"one.cl", {.name = "one.cl", .text = "kernel A"}},
                      {"two.cl", {.name = "two.cl", .text = "kernel C"}}},
                     {.sources = {scratch.path()}}, symbols);
  EXPECT_EQ(symbols["ab"].files[0].path, same);
  EXPECT_EQ(symbols["ab"].files[1].path, "two.cl");
  EXPECT_EQ(symbols["ab"].files[1].text, "kernel C");
}

}  // namespace
}  // namespace xprof
