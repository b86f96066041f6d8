// What kind of thing a stack is doing, by the names of the functions and libraries in it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// The kernel and the C library do whatever their caller does. So a system call below malloc is allocation.
enum class Activity : uint8_t {
  kOwnCode,
  kLibrary,  // One that comes with the system, or any other without source lines.
  kAllocation,
  kLock,
  kOpenMpWaiting,  // In an OpenMP runtime that has not called back into the program.
  kMpi,            // Anywhere below an MPI call.
  kPageFault,
  kSystemCall,
  kOtherKernel,  // Interrupts, and all of a kernel whose names are hidden.
};
constexpr size_t kActivityCount = static_cast<size_t>(Activity::kOtherKernel) + 1;

struct StackActivity {
  Activity activity = Activity::kOwnCode;
  // Unless it is own code: the function through which it began. In the kernel, that is the library function
  // that the program had called, if any.
  uint32_t entry_function = 0;
  // The longest start of the stack that ends in own code. It is kRootStack if there is none.
  uint32_t own_stack = kRootStack;
};

// One for each of the profile's stacks.
std::vector<StackActivity> ActivityOfStacks(const Profile& profile);

// Whether all the time in this library counts as MPI or as OpenMP waiting, whatever its functions are called.
bool IsParallelRuntime(const std::string& module);

}  // namespace xprof
