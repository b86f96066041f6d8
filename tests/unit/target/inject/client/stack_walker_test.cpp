#include "target/inject/client/stack_walker.h"

#include <alloca.h>
#include <gmock/gmock.h>
#include <unwind.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "target/inject/client/own_code.h"

namespace xprof::tracer {
namespace {

// The tracer is part of this program, so the walker leaves out all frames but those of libraries.
std::vector<uint64_t> LibraryFramesByLibgcc() {
  const auto add = [](_Unwind_Context* context, void* addresses) {
    const uintptr_t address = _Unwind_GetIP(context);
    if (address != 0 && !IsOwnCode(address))
      static_cast<std::vector<uint64_t>*>(addresses)->push_back(address);
    return _URC_NO_REASON;
  };
  std::vector<uint64_t> addresses;
  _Unwind_Backtrace(add, &addresses);
  return addresses;
}

StackWalker* walker_under_test = nullptr;

void ExpectTheStackOfLibgcc() {
  HostStack stack;
  walker_under_test->Walk(stack);
  EXPECT_EQ(stack.end, StackEnd::kComplete);
  EXPECT_EQ(stack.return_addresses, LibraryFramesByLibgcc());
  EXPECT_FALSE(stack.return_addresses.empty());
}

// Each level passes through the C library, and has a frame whose size only the frame pointer knows.
int WalkFromWithinSort(const void* depth, const void* /*other*/) {
  const int levels_left = *static_cast<const int*>(depth);
  auto* numbers = static_cast<int*>(alloca(sizeof(int) * (2 + levels_left)));
  numbers[0] = numbers[1] = levels_left - 1;
  if (levels_left == 0) {
    ExpectTheStackOfLibgcc();
  } else {
    std::qsort(numbers, 2, sizeof(int), WalkFromWithinSort);
  }
  return 0;
}

TEST(StackWalker, OrdinaryFramesNeedNoLibgccColdOrWarm) {
  StackWalker walker;
  walker_under_test = &walker;
  for (const int depth : {3, 3, 0}) WalkFromWithinSort(&depth, nullptr);
  std::thread(ExpectTheStackOfLibgcc).join();
  EXPECT_EQ(walker.slow_walk_count(), 0U);
}

TEST(StackWalker, ASignalHandlersStackGoesOnToItsRoot) {
  StackWalker walker;
  walker_under_test = &walker;
  const auto earlier_handler = std::signal(SIGUSR2, [](int /*signal*/) { ExpectTheStackOfLibgcc(); });
  EXPECT_EQ(std::raise(SIGUSR2), 0);
  (void)std::signal(SIGUSR2, earlier_handler);
  EXPECT_GE(walker.slow_walk_count(), 1U);
}

}  // namespace
}  // namespace xprof::tracer
