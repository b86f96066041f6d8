// A stand-in is a function of the preloaded library that has the name of a loader's function. It brings the
// tracer in where no variable of the loader can, and passes the call on to the real function.
//
// An app that looks for one of these functions must get the answer that it gets without us. So each stand-in
// is exported under hidden symbol versions only: name@VERSION, and not name@@VERSION. glibc binds a reference
// to such a symbol if it asks for that version, or if it asks for none and the version is the library's
// first. dlsym never finds it.
#pragma once

// Exports the function Xprof<name> as name@version. Older assemblers need an alias for each version.
// clang-format off
#define XPROF_EXPORT_STAND_IN(name, version)                  \
  __asm__(".globl Xprof" #name "." version "\n"               \
          ".set Xprof" #name "." version ", Xprof" #name "\n" \
          ".symver Xprof" #name "." version ", " #name "@" version);
// clang-format on

namespace xprof::tracer {

// Loads the tracer library, and returns its function of that name. Null when tracing is off.
void* FindTracerFunction(const char* name) noexcept;

// The handle to give dlsym for the real `symbol`. Null if the app has loaded no library that has it.
void* FindLoaderWith(const char* symbol, const char* usual_library) noexcept;

// Call it after the two above. Our look-ups must leave no error for the app to find with dlerror.
void ClearLookUpError() noexcept;

}  // namespace xprof::tracer
