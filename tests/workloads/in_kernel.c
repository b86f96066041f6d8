// Spends its time in the kernel: in a system call, then in page faults, and then in the vsyscall page if it
// is given an argument.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#define REPEAT                                                            \
  for (const double until = cpu_seconds() + 0.15; cpu_seconds() < until;) \
    for (int call = 0; call < 100; ++call)

static char block[1 << 16] __attribute__((aligned(1 << 16)));
static volatile long sum;

KEEP void read_zeros(int fd) { sum += read(fd, block, sizeof block); }

KEEP void makes_system_calls(void) {
  const int fd = open("/dev/zero", O_RDONLY);
  REPEAT read_zeros(fd);
}

KEEP void touch_pages(void) {
  for (size_t offset = 0; offset < sizeof block; offset += 4096) ((volatile char*)block)[offset] = 1;
}

KEEP void makes_faults(void) {
  REPEAT {
    madvise(block, sizeof block, MADV_DONTNEED);
    touch_pages();
  }
}

// As time() does in a C library of before 2011.
KEEP void makes_vsyscalls(void) {
  long (*const vtime)(long*) = (long (*)(long*))0xffffffffff600400;
  REPEAT sum += vtime(NULL);
}

int main(int argc, char** argv) {
  (void)argv;
  makes_system_calls();
  makes_faults();
  if (argc > 1) makes_vsyscalls();
  return 0;
}
