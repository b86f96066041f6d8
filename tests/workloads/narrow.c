// A 32-bit x86 program that needs no 32-bit C library. It counts for some tenths of a second.
__attribute__((noipa)) static void count_down(void) {
  for (unsigned left = 1000000000; left != 0; --left) __asm__ volatile("");
}

void _start(void) {  // NOLINT(bugprone-reserved-identifier)
  enum { kExit = 1 };
  count_down();
  __asm__ volatile("int $0x80" : : "a"(kExit), "b"(0));
}
