#include "drivers/files/vsyscall_image.h"

#include <gtest/gtest.h>

#include "target/record/mapping_paths.h"
#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

// A page as Linux 2.6.38 has it, with real code. The first function has a return in its middle.
std::string PageWithHelper() {
  const std::string first(
      "\x55"          // push %rbp
      "\x53"          // push %rbx
      "\x74\x03"      // je over the next three
      "\x5b\x5d\xc3"  // pop %rbx; pop %rbp; ret
      "\xff\xd0"      // call *%rax
      "\x5b\x5d\xc3");
  const std::string helper("\x55\x0f\x31\x5d\xc3");  // push %rbp; rdtsc; pop %rbp; ret
  std::string code(4096, '\0');
  code.replace(0, first.size(), first);
  code.replace(0x40, helper.size(), helper);
  return code;
}

UnwindModule ModuleOfPage(const std::string& code) {
  return {x86_64::kArch, std::make_shared<MemorySource>(WrapVsyscallPage(x86_64::kArch, code))};
}

TEST(VsyscallImage, TheHelpersAreNoPartOfTheFirstFunction) {
  constexpr uint64_t kPage = 0xffffffffff600000;
  UnwindModule module = ModuleOfPage(PageWithHelper());
  EXPECT_EQ(module.FunctionAround(kPage + 8).range.start, kPage);
  EXPECT_EQ(module.FunctionAround(kPage + 0x41).range.start, kPage + 12);
  EXPECT_EQ(module.FunctionAround(kPage + 0x410).range.start, kPage + 0x400);
}

TEST(VsyscallImage, ItsFramesAreFoundFromItsCode) {
  UnwindModule module = ModuleOfPage(PageWithHelper());
  EXPECT_EQ(module.RuleAtReturn(kVsyscallFileOffset + 9).cfa_offset, 24);
  EXPECT_EQ(module.RuleAt(kVsyscallFileOffset + 0x41).cfa_offset, 16);
}

TEST(VsyscallImage, AFunctionsStartNeedsNoCode) {
  UnwindModule module = ModuleOfPage(std::string(4096, '\0'));
  EXPECT_EQ(module.RuleAt(kVsyscallFileOffset + 0x400).cfa_offset, 8);
}

}  // namespace
}  // namespace xprof
