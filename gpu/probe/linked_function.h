// Lets the probe program call a loader's functions as an app that is linked to that loader would.
#pragma once

#include <dlfcn.h>

namespace xprof::tracer {

// What a call that is linked to `name` reaches: our preloaded stand-in, which dlsym does not find, or else
// the function itself. The loader must have been opened with RTLD_GLOBAL.
inline void* LinkedFunction(const char* name) {
  void* stand_in = dlvsym(RTLD_DEFAULT, name, "XPROF");
  return stand_in != nullptr ? stand_in : dlsym(RTLD_DEFAULT, name);
}

}  // namespace xprof::tracer
