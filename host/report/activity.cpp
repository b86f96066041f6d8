#include "host/report/activity.h"

#include <algorithm>
#include <string>
#include <string_view>

namespace xprof {
namespace {

bool StartsWithAny(const std::string& text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// Names find a library that was linked statically, and modules find one that was stripped.
bool BelongsToMpi(const std::string& function, const std::string& module) {
  return StartsWithAny(function, {"MPI_", "PMPI_"}) ||
         StartsWithAny(module, {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libopen-pal", "libpmix"});
}

bool BelongsToOpenMp(const std::string& function, const std::string& module) {
  return StartsWithAny(function, {"GOMP_", "gomp_", "__kmp"}) ||
         StartsWithAny(module, {"libgomp", "libomp", "libiomp"});
}

// The C library and the kernel do whatever their caller does: a runtime also waits in them.
bool ServesItsCaller(const std::string& module, const ImageRecord& image) {
  return image.kind == ImageKind::kKernel ||
         StartsWithAny(module, {"libc.so", "libc-", "libpthread", "[vdso]"});
}

StackActivity ActivityOfFrame(const Profile& profile, uint32_t frame, StackActivity of_caller) {
  if (of_caller.activity == Activity::kMpi) return of_caller;

  const uint32_t index = profile.sites[profile.frames[frame].first_site].function;
  const FunctionInfo& function = profile.functions[index];
  const std::string module = profile.ModuleName(function);
  if (BelongsToMpi(function.symbol->name, module))
    return {.activity = Activity::kMpi, .entry_function = index};
  if (BelongsToOpenMp(function.symbol->name, module)) {
    if (of_caller.activity == Activity::kOpenMpWaiting) return of_caller;
    return {.activity = Activity::kOpenMpWaiting, .entry_function = index};
  }
  if (ServesItsCaller(module, profile.images[function.image].record)) return of_caller;
  return {.activity = Activity::kWork};
}

}  // namespace

const char* ActivityName(Activity activity) {
  switch (activity) {
    case Activity::kMpi:
      return "MPI";
    case Activity::kOpenMpWaiting:
      return "OpenMP waiting";
    case Activity::kWork:
      break;
  }
  return "Work";
}

std::vector<StackActivity> ActivityOfStacks(const Profile& profile) {
  // The stacks up to kUnknownStack are placeholders, which count as work.
  std::vector<StackActivity> activities(profile.stacks.size());
  for (size_t stack = kUnknownStack + 1; stack < profile.stacks.size(); ++stack) {
    const StackNode& node = profile.stacks[stack];
    activities[stack] = ActivityOfFrame(profile, node.frame, activities[node.parent]);
  }
  return activities;
}

}  // namespace xprof
