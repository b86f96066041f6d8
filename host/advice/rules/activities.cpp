// Rules on the time outside the program's own code.
#include <fmt/format.h>

#include "host/advice/rules/places.h"
#include "host/advice/rules/rules.h"
#include "target/base/host_text.h"

namespace xprof {
namespace {

// The finding for an activity as a whole. Its text ends with the function that most of the time went through.
std::vector<Finding> FindActivity(const TimeUse& use, Activity activity, uint64_t least_ns, std::string text,
                                  std::string next_step) {
  const uint64_t time_ns = use.NsOf(activity);
  if (time_ns < least_ns) return {};

  SourcePlaces places(use);
  std::map<uint32_t, uint64_t> ns_by_entry;
  for (uint32_t stack = 0; stack < use.cpu_ns.size(); ++stack) {
    if (use.cpu_ns[stack] == 0 || use.activities[stack].activity != activity) continue;
    places.Add(stack, use.cpu_ns[stack]);
    ns_by_entry[use.activities[stack].entry_function] += use.cpu_ns[stack];
  }

  const auto [entry, entry_ns] = Heaviest(ns_by_entry);
  const FunctionInfo& function = use.profile.functions[entry];
  if (function.symbol->is_named && !function.is_placeholder) {
    text += fmt::format(", {} % of that in {}", 100 * entry_ns / time_ns, function.symbol->name);
    next_step += fmt::format(" 'xprof -report top-down -filter {}' shows the callers.",
                             OptionValueFor("under", function));
  }
  return {{.text = std::move(text),
           .time_ns = time_ns,
           .where = places.DescribeHeaviest(),
           .next_step = std::move(next_step)}};
}

// The languages' own libraries do one small thing for each call. In any other, such as BLAS, a tuned program
// may well spend all its time.
const char* NextStepForLibrary(const std::string& module) {
  if (StartsWithAny(module, {"libm.so", "libm-"})) {
    return "Take the call out of the loop, or use a cheaper form such as x*x for pow(x, 2). With -O3 "
           "-ffast-math the compiler can call a vector version.";
  }
  if (StartsWithAny(module, {"libc.so", "libc-", "libstdc++", "libc++", "libgfortran"})) {
    return "Call it less often or on less data: keep its result, or pass a reference in place of a copy.";
  }
  return nullptr;
}

}  // namespace

std::vector<Finding> FindOpenMpWaiting(const TimeUse& use, uint64_t least_ns) {
  std::vector<Finding> findings =
      FindActivity(use, Activity::kOpenMpWaiting, least_ns, "threads spin in the runtime and do no work",
                   "'xprof -report imbalance' shows which thread they wait for. Even out the work, as with "
                   "schedule(dynamic), or shorten what runs on one thread.");
  if (findings.empty()) return findings;

  // A worker that waits outside a region has none of the program in its stack. What it waits for is the work.
  SourcePlaces work(use);
  uint64_t placeless_ns = 0;
  for (uint32_t stack = 0; stack < use.cpu_ns.size(); ++stack) {
    const StackActivity& own = use.activities[stack];
    if (own.activity == Activity::kOpenMpWaiting && own.own_stack == kRootStack)
      placeless_ns += use.cpu_ns[stack];
    if (own.activity != Activity::kOpenMpWaiting && use.cpu_ns[stack] != 0)
      work.Add(stack, use.cpu_ns[stack]);
  }
  if (2 * placeless_ns > findings.front().time_ns) {
    findings.front().text += ", while others run the program";
    findings.front().where = work.DescribeHeaviest();
  }
  return findings;
}

std::vector<Finding> FindTimeInMpi(const TimeUse& use, uint64_t least_ns) {
  return FindActivity(use, Activity::kMpi, least_ns, "ranks communicate, or wait for each other",
                      "'xprof -report imbalance' shows whether one rank has more work. If none has, send "
                      "fewer and larger messages, or overlap them with work.");
}

std::vector<Finding> FindTimeInLocks(const TimeUse& use, uint64_t least_ns) {
  return FindActivity(use, Activity::kLock, least_ns, "threads take, release or spin on locks",
                      "Lock less often, or give each thread its own data. 'xprof -collect threading' adds "
                      "the time that they sleep.");
}

std::vector<Finding> FindAllocation(const TimeUse& use, uint64_t least_ns) {
  return FindActivity(use, Activity::kAllocation, least_ns, "the program allocates and frees memory",
                      "Allocate once outside the loop and reuse the memory, or reserve a container's size.");
}

std::vector<Finding> FindPageFaults(const TimeUse& use, uint64_t least_ns) {
  return FindActivity(use, Activity::kPageFault, least_ns, "the kernel maps pages as they are first touched",
                      "Keep large buffers and reuse them. If malloc returns them to the kernel, run with "
                      "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1.");
}

std::vector<Finding> FindSystemCalls(const TimeUse& use, uint64_t least_ns) {
  return FindActivity(use, Activity::kSystemCall, least_ns, "the kernel works on the program's requests",
                      "Make fewer and larger requests, as with a buffer.");
}

// Without its samples or its names, the kernel's time can only be told as a whole.
std::vector<Finding> FindUnexplainedKernelTime(const TimeUse& use, uint64_t least_ns) {
  const uint64_t unsampled_ns = use.profile.UnsampledSystemNs();
  if (use.profile.is_filtered || unsampled_ns < least_ns) {
    return FindActivity(use, Activity::kOtherKernel, least_ns,
                        "it is not known to be page faults or system calls",
                        "'xprof -report hotspots -filter module=vmlinux' lists the kernel's functions, if "
                        "the target's kernel.kptr_restrict is 0.");
  }
  return {{.text = "the kernel accounts for this much system time, and its code was not sampled",
           .time_ns = unsampled_ns,
           .where = kUnknownName,
           .next_step = "It is mostly page faults or system calls. To see which and where, profile with the "
                        "perf driver as root, or with kernel.perf_event_paranoid at 1."}};
}

std::vector<Finding> FindCostlyLibraryCalls(const TimeUse& use, uint64_t least_ns) {
  if (use.NsOf(Activity::kLibrary) < least_ns) return {};
  std::map<uint32_t, std::vector<uint32_t>> stacks_by_entry;
  for (uint32_t stack = 0; stack < use.cpu_ns.size(); ++stack) {
    const StackActivity& own = use.activities[stack];
    const bool is_called_by_program = own.activity == Activity::kLibrary && own.own_stack != kRootStack;
    if (use.cpu_ns[stack] != 0 && is_called_by_program) stacks_by_entry[own.entry_function].push_back(stack);
  }

  std::vector<Finding> findings;
  for (const auto& [entry, stacks] : stacks_by_entry) {
    const FunctionInfo& function = use.profile.functions[entry];
    const std::string module = use.profile.ModuleName(function);
    const char* next_step = NextStepForLibrary(module);
    uint64_t time_ns = 0;
    for (const uint32_t stack : stacks) time_ns += use.cpu_ns[stack];
    if (time_ns < least_ns || next_step == nullptr) continue;

    SourcePlaces places(use);
    for (const uint32_t stack : stacks) places.Add(stack, use.cpu_ns[stack]);
    findings.push_back({.text = fmt::format("the program calls {} in {}", function.symbol->name, module),
                        .time_ns = time_ns,
                        .where = places.DescribeHeaviest(),
                        .next_step = next_step});
  }
  return findings;
}

}  // namespace xprof
