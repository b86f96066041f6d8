#pragma once

#include <dlfcn.h>

namespace xprof {

// What a call that is linked to `name` reaches: our preloaded stand-in, which dlsym does not find, or else
// the function itself.
inline void* LinkedFunction(const char* name) {
  void* stand_in = dlvsym(RTLD_DEFAULT, name, "XPROF");
  return stand_in != nullptr ? stand_in : dlsym(RTLD_DEFAULT, name);
}

}  // namespace xprof
