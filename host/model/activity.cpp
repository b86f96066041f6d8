#include "host/model/activity.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "target/base/host_text.h"
#include "target/base/text.h"

namespace xprof {
namespace {

bool IsMpiLibrary(const std::string& module) {
  return StartsWithAny(module, {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libopen-pal", "libpmix"});
}

bool IsOpenMpLibrary(const std::string& module) {
  return StartsWithAny(module, {"libgomp", "libomp", "libiomp"});
}

// A static C library has names such as __libc_malloc and ___pthread_mutex_lock.
std::string_view WithoutPrivatePrefix(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  for (const std::string_view prefix : {"GI___", "libc_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name.substr(0, name.find('@'));
}

bool Allocates(std::string_view function, const std::string& module) {
  constexpr std::string_view kNames[] = {"malloc",     "calloc",   "realloc",        "free",
                                         "cfree",      "memalign", "posix_memalign", "aligned_alloc",
                                         "int_malloc", "int_free"};
  return std::ranges::count(kNames, function) > 0 ||
         StartsWithAny(function, {"operator new", "operator delete"}) ||
         StartsWithAny(module, {"libjemalloc", "libtcmalloc", "libmimalloc", "libtbbmalloc"});
}

bool Locks(std::string_view function) {
  return StartsWithAny(function, {"pthread_mutex_", "pthread_spin_", "pthread_rwlock_", "pthread_cond_",
                                  "pthread_barrier_", "lll_lock", "sem_wait", "sem_post", "new_sem_"});
}

// The names by which the kernels of several ages and machines enter each.
Activity ActivityInKernel(const std::string& function) {
  if (ContainsAny(function, {"page_fault", "handle_mm_fault", "do_mem_abort"})) return Activity::kPageFault;
  const bool is_system_call = StartsWithAny(function, {"entry_SYS", "do_syscall_", "system_call", "sys_",
                                                       "el0_svc", "do_trap_ecall"}) ||
                              (function.starts_with("__") && Contains(function, "_sys_"));
  return is_system_call ? Activity::kSystemCall : Activity::kOtherKernel;
}

// What a function does where nothing is known of its caller.
struct FunctionRole {
  Activity activity = Activity::kOwnCode;
  bool serves_its_caller = false;
};

// Names find a library that was linked statically, and modules find one that was stripped.
FunctionRole RoleOfFunction(const Profile& profile, const FunctionInfo& function) {
  const ImageRecord& image = profile.images[function.image].record;
  const std::string& name = function.symbol->name;
  if (image.kind == ImageKind::kKernel)
    return {.activity = ActivityInKernel(name), .serves_its_caller = true};

  const std::string module = profile.ModuleName(function);
  if (StartsWithAny(name, {"MPI_", "PMPI_"}) || IsMpiLibrary(module)) return {.activity = Activity::kMpi};
  if (StartsWithAny(name, {"GOMP_", "gomp_", "__kmp"}) || IsOpenMpLibrary(module)) {
    return {.activity = Activity::kOpenMpWaiting};
  }

  FunctionRole role{.serves_its_caller = StartsWithAny(module, {"libc.so", "libc-", "libpthread", "[vdso]"})};
  const bool is_kernel_code = profile.images[function.image].symbols != nullptr &&
                              profile.images[function.image].symbols->is_kernel_code;
  const bool is_foreign =
      Contains(module, ".so") && profile.files[function.file]->path.empty() && !is_kernel_code;
  if (IsSystemCode(image) || is_foreign) role.activity = Activity::kLibrary;
  if (Allocates(WithoutPrivatePrefix(name), module)) role.activity = Activity::kAllocation;
  if (Locks(WithoutPrivatePrefix(name))) role.activity = Activity::kLock;
  return role;
}

// Whether a function with this role only carries on what its caller began.
bool Continues(Activity of_caller, const FunctionRole& role) {
  switch (of_caller) {
    case Activity::kMpi:
      return true;
    // These never call back into the program, and may be linked into it. An MPI library may take locks.
    case Activity::kAllocation:
    case Activity::kLock:
      return role.activity != Activity::kMpi && role.activity != Activity::kOpenMpWaiting;
    case Activity::kOpenMpWaiting:
    case Activity::kPageFault:
    case Activity::kSystemCall:
      return role.serves_its_caller || role.activity == of_caller;
    case Activity::kOwnCode:
    case Activity::kLibrary:
    case Activity::kOtherKernel:
      break;
  }
  return role.activity == of_caller && of_caller != Activity::kOwnCode;
}

bool IsInKernel(Activity activity) {
  return activity == Activity::kPageFault || activity == Activity::kSystemCall ||
         activity == Activity::kOtherKernel;
}

// Interrupts are off while a CPU enters and leaves the kernel, so the samples of that time land in the
// library function that made the call.
void CountWrappersAsSystemCalls(const Profile& profile, std::vector<StackActivity>& activities) {
  std::vector<bool> is_wrapper(profile.functions.size());
  for (uint32_t stack = kUnknownStack + 1; stack < activities.size(); ++stack) {
    uint32_t caller = profile.stacks[stack].parent;
    if (activities[stack].activity != Activity::kSystemCall) continue;
    while (activities[caller].activity == Activity::kOtherKernel) caller = profile.stacks[caller].parent;
    if (activities[caller].activity == Activity::kLibrary) is_wrapper[profile.RealFunctionOf(caller)] = true;
  }
  for (uint32_t stack = kUnknownStack + 1; stack < activities.size(); ++stack) {
    Activity& activity = activities[stack].activity;
    if (activity == Activity::kLibrary && is_wrapper[profile.RealFunctionOf(stack)])
      activity = Activity::kSystemCall;
  }
}

}  // namespace

std::vector<StackActivity> ActivityOfStacks(const Profile& profile) {
  std::vector<std::optional<FunctionRole>> roles(profile.functions.size());
  // The stacks up to kUnknownStack are placeholders, which count as own code.
  std::vector<StackActivity> activities(profile.stacks.size());
  for (uint32_t stack = kUnknownStack + 1; stack < profile.stacks.size(); ++stack) {
    const StackNode& node = profile.stacks[stack];
    const uint32_t function = profile.RealFunctionOf(stack);
    std::optional<FunctionRole>& role = roles[function];
    if (!role) role = RoleOfFunction(profile, profile.functions[function]);

    const StackActivity& of_caller = activities[node.parent];
    StackActivity& own = activities[stack];
    own = of_caller;
    if (Continues(of_caller.activity, *role)) continue;
    own.activity = role->activity;
    if (role->activity == Activity::kOwnCode) {
      own.own_stack = stack;
      own.entry_function = 0;
    } else if (!IsInKernel(role->activity)) {
      own.entry_function = function;
    }
  }
  CountWrappersAsSystemCalls(profile, activities);
  return activities;
}

bool IsParallelRuntime(const std::string& module) { return IsMpiLibrary(module) || IsOpenMpLibrary(module); }

}  // namespace xprof
