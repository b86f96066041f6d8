// Our own copies of what the headers of a new glibc refer to, and glibc 2.17 lacks. They are hidden, so the
// app keeps its own. This file includes no header, since those would rename the functions that it calls.
extern "C" {

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): glibc sets the names.
long strtol(const char* text, char** end, int base);
unsigned long strtoul(const char* text, char** end, int base);

// Since glibc 2.32 the C++ library skips atomic instructions while this is true. False is always safe.
[[gnu::visibility("hidden")]] char __libc_single_threaded = 0;

// Since glibc 2.38 the headers call these, which differ only in taking binary numbers after "0b".
[[gnu::visibility("hidden")]] long __isoc23_strtol(const char* text, char** end, int base) {
  return strtol(text, end, base);
}

[[gnu::visibility("hidden")]] unsigned long __isoc23_strtoul(const char* text, char** end, int base) {
  return strtoul(text, end, base);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
}
