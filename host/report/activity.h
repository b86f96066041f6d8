// Tells work from waiting in MPI and OpenMP, by the names of the functions and libraries on a stack.
#pragma once

#include <cstdint>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

enum class Activity : uint8_t {
  kWork,
  kMpi,            // Anywhere below an MPI call.
  kOpenMpWaiting,  // In an OpenMP runtime that has not called back into the program.
};

const char* ActivityName(Activity activity);

struct StackActivity {
  Activity activity = Activity::kWork;
  uint32_t entry_function = 0;  // Unless it is work: the function through which the library was entered.
};

// One for each of the profile's stacks.
std::vector<StackActivity> ActivityOfStacks(const Profile& profile);

}  // namespace xprof
