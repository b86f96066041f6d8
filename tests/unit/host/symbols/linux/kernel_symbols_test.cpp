#include "host/symbols/linux/kernel_symbols.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

// Empty when the address gets no name.
std::string KernelFunctionAt(const std::string& kallsyms, uint64_t address) {
  ImageSymbols symbols;
  ResolveKernel(MemorySource(kallsyms), {{address, true}}, symbols);
  const CodeLocation* location = symbols.LocationAt(address);
  return location != nullptr ? symbols.functions.at(location->sites.at(0).function).name : "";
}

TEST(Kallsyms, AFunctionReachesToTheNextInAnyOrderOfLines) {
  const std::string kallsyms = "ffffffff81000200 T second\n\nrubbish\nffffffff81000100 t first.isra.0";
  EXPECT_EQ(KernelFunctionAt(kallsyms, 0xffffffff810000ff), "");
  EXPECT_EQ(KernelFunctionAt(kallsyms, 0xffffffff810001ff), "first");
  EXPECT_EQ(KernelFunctionAt(kallsyms, 0xffffffff81000200), "second");
}

TEST(Kallsyms, AFunctionOutranksTheSectionMarkerBeforeIt) {
  EXPECT_EQ(KernelFunctionAt("1000 T __sched_text_start\n1000 T schedule\n", 0x1000), "schedule");
}

TEST(Kallsyms, LabelsInsideAModulesFunctionDoNotEndIt) {
  EXPECT_EQ(KernelFunctionAt("1000 t send\t[net]\n1000 t $x\t[net]\n1008 t .L0 \t[net]\n", 0x1010), "send");
}

TEST(Kallsyms, ModulesHaveTheirOwnNames) {
  const MemorySource kallsyms(
      "1000 T schedule\n2000 T _etext\n9000 t send_frame\t[mic_net]\n9100 t other\t[mic_net]\n");
  ImageSymbols symbols;
  ResolveKernel(kallsyms, {{0x1010, true}, {0x9010, true}}, symbols);
  const FunctionSymbol& function = symbols.functions.at(symbols.locations.at(1).sites.at(0).function);
  EXPECT_EQ(function.name, "send_frame");
  EXPECT_EQ(function.module, "mic_net");
  EXPECT_EQ(symbols.functions.at(symbols.locations[0].sites.at(0).function).name, "schedule");
}

TEST(Kallsyms, CodeThatTheListCannotKnowGetsNoName) {
  EXPECT_EQ(KernelFunctionAt("1000 T _etext\n", 0x1010), "");
  EXPECT_EQ(KernelFunctionAt("1000 t bpf_prog_1\t[bpf]\n", 0x1010), "");
  EXPECT_EQ(KernelFunctionAt("1000 T last\n", 0x1000 + (1 << 20)), "");
}

}  // namespace
}  // namespace xprof
