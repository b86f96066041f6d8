// Scheduling for the agent's threads that must not be late.
#pragma once

namespace xprof {

// Asks the scheduler to run the calling thread as soon as it wakes, though the app keeps every CPU busy. Gets
// what this user and kernel allow. Threads and processes started afterwards inherit it.
void RaiseThreadPriority();

}  // namespace xprof
