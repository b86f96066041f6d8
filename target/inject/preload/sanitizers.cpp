// AddressSanitizer's shared runtime refuses to start unless it is the first library, which a preloaded one
// always is. It fears for its stand-ins, but ours pass every call on to them.

// The runtime's own definition is overridden by the first library's, and ours by the program's. So unlike
// ASAN_OPTIONS this survives a script that sets that variable, and it hides no option of the app's.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() { return "verify_asan_link_order=0"; }
