// Lets an app that was built with AddressSanitizer start although our library is preloaded.
//
// The sanitizer's shared runtime refuses to start unless it is the first library, and a preloaded library
// always comes before it. The check guards the runtime's own wrappers of the C library. Ours pass every call
// on to those wrappers, so the check can be turned off.

// This definition overrides the runtime's, and the program's own overrides this one. So unlike ASAN_OPTIONS
// it survives a script that sets that variable, and it hides no option of the app's.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer sets the name.
extern "C" const char* __asan_default_options() { return "verify_asan_link_order=0"; }
