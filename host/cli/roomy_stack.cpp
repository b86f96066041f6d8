#include "host/cli/roomy_stack.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

namespace xprof {
namespace {

constexpr size_t kRoomyStackBytes = size_t{8} << 20;

// makecontext can pass only ints to the function that it starts, so the work goes through this.
const std::function<void()>* work_on_roomy_stack = nullptr;

// Returns null if the usual stack is large enough, or no memory can be had. The stack lasts as long as the
// process.
void* MapRoomyStack() {
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= kRoomyStackBytes) return nullptr;
  void* stack =
      mmap(nullptr, kRoomyStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return nullptr;
  mprotect(stack, static_cast<size_t>(getpagesize()), PROT_NONE);  // A guard page.
  return stack;
}

}  // namespace

// Raising the limit would not do, since the hard limit may be as low as the soft one. Nor would a new thread,
// since the limit on processes may leave none.
void CallOnRoomyStack(const std::function<void()>& work) {
  void* stack = MapRoomyStack();
  if (stack == nullptr) {
    work();
    return;
  }

  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack.ss_sp = stack;
  callee.uc_stack.ss_size = kRoomyStackBytes;
  callee.uc_link = &caller;

  work_on_roomy_stack = &work;
  void (*const entry)() = [] { (*work_on_roomy_stack)(); };
  makecontext(&callee, entry, /*argc=*/0);
  swapcontext(&caller, &callee);
  work_on_roomy_stack = nullptr;
}

}  // namespace xprof
