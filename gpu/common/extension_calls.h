// Runtimes hand out the functions of their extensions by address, so those calls pass no layer. This puts a
// function of ours in their place, without knowing their arguments.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

// For a function that calls another by a type other than its own, and relies on how our machines pass words.
#ifdef __clang__
#define XPROF_CALLS_BY_ANOTHER_TYPE [[clang::no_sanitize("function")]]
#else
#define XPROF_CALLS_BY_ANOTHER_TYPE
#endif

namespace xprof::tracer {

// One call of such a function. No call of either API has more arguments than this, or a floating-point one.
// The function ignores the words that it lacks.
struct ExtensionCall {
  static constexpr size_t kMaxArguments = 16;

  // Makes the call, with the arguments as they are now.
  intptr_t Forward() const;

  const char* name;  // It lasts for ever, and is the same pointer in each call.
  void* function;    // The runtime's own.
  const void* data;  // What was given to WrapExtension().
  std::array<intptr_t, kMaxArguments> arguments;
};

using ExtensionHandler = intptr_t (*)(ExtensionCall& call);

// Returns the address to give the app, whose calls then go to `handler`. If there is no room for another, it
// warns and returns `function` itself.
void* WrapExtension(const char* name, void* function, ExtensionHandler handler, const void* data = nullptr);

// Puts a warning into the result: the app has made this call, which may give a device work that is not
// traced.
void WarnOfUntracedCall(const std::string& name);

// A handler that does that at the first call, and passes each call on.
intptr_t ForwardUntraced(ExtensionCall& call);

}  // namespace xprof::tracer
