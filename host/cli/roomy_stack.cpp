#include "host/cli/roomy_stack.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

namespace xprof {
namespace {

constexpr size_t kRoomyStackBytes = size_t{8} << 20;

// makecontext passes only ints.
const std::function<void()>* work_on_roomy_stack = nullptr;

// Null if none is needed, or none can be had. It lasts as long as the process.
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

// The hard limit may be as low as the soft one, and a thread may be just as scarce.
void CallOnRoomyStack(const std::function<void()>& work) {
  void* stack = MapRoomyStack();
  if (stack == nullptr) return work();
  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack.ss_sp = stack;
  callee.uc_stack.ss_size = kRoomyStackBytes;
  callee.uc_link = &caller;
  work_on_roomy_stack = &work;
  void (*const entry)() = [] { (*work_on_roomy_stack)(); };
  makecontext(&callee, entry, 0);
  swapcontext(&caller, &callee);
  work_on_roomy_stack = nullptr;
}

}  // namespace xprof
