// Checks for xprof's own bugs. Bad input and a refusing kernel are no bugs: they are reported as errors.
#pragma once

// Marks a function whose result, or a type whose values, must not be ignored.
#if __cplusplus >= 201703L
#define XPROF_MUST_USE [[nodiscard]]
#elif defined(__clang__)
#define XPROF_MUST_USE [[clang::warn_unused_result]]
#elif __GNUC__ >= 7
#define XPROF_MUST_USE [[nodiscard]]  // GCC takes it in C++14 too.
#else
#define XPROF_MUST_USE
#endif

// Ends the process if an invariant does not hold, in every build. Code that is loaded into the app must not
// use it, since that code may never end the app.
#define XPROF_CHECK(condition)                                \
  (__builtin_expect(static_cast<bool>(condition), 1) ? void() \
                                                     : ::xprof::FailCheck(#condition, __FILE__, __LINE__))

namespace xprof {

[[noreturn]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace xprof
