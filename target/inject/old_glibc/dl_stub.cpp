// What the tracers use of libdl. Only the names matter; CMakeLists.txt says why.
extern "C" {

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): glibc sets the names.
void dladdr() {}
void dladdr1() {}
void dlclose() {}
void dlerror() {}
void dlopen() {}
void dlsym() {}
void dlvsym() {}

// This one has always been in libc, but it got a new version with the others. A reference without a version
// is looked for in every library.
void __libc_start_main() {}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
}
