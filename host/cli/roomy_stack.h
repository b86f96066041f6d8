// A low 'ulimit -s' is meant for the app, and libdw alone needs more stack than such a limit may allow.
#pragma once

#include <functional>

namespace xprof {

// Calls `work` on this thread, but on a stack of its own if the limit is low. `work` must not throw.
void CallOnRoomyStack(const std::function<void()>& work);

}  // namespace xprof
