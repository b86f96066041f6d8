// Each function has one slow line among cheap ones, marked SLOW. The first argument is the CPU time for each
// function, in seconds.
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline))
// Makes the compiler keep a value, and forget what it is.
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

enum { kRounds = 20000, kCells = 1 << 24 };

static uint32_t* cells;  // One cycle through 64 MiB, in an order that no prefetcher follows.
static atomic_long counter;
static volatile uint64_t integer_sink;
static volatile double real_sink;
static volatile uint64_t divisor = 3;
static volatile double real_divisor = 1.0000001;

KEEP void integer_divide(void) {
  uint64_t value = divisor;
  for (int round = 0; round < kRounds; ++round) {
    value = UINT64_MAX / value;  // SLOW integer_divide
    OPAQUE(round);
  }
  integer_sink = value;
}

KEEP void real_divide(void) {
  const double by = real_divisor;
  double value = 3;
  for (int round = 0; round < kRounds; ++round) {
    value = by / value;  // SLOW real_divide
    OPAQUE(round);
  }
  real_sink = value;
}

KEEP void square_root(void) {
  double value = real_divisor;
  uint64_t sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    sum += round;
    OPAQUE(sum);
    value = sqrt(value);  // SLOW square_root
  }
  real_sink = value;
}

KEEP void cache_miss(void) {
  static uint32_t start;
  uint32_t cell = start;
  uint64_t sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    cell = cells[cell];  // SLOW cache_miss
    sum += cell;
  }
  start = cell;
  integer_sink = sum;
}

// The load is part of a comparison, which fuses with its branch.
KEEP void missing_comparison(void) {
  static uint32_t start;
  uint32_t cell = start;
  for (int round = 0; round < kRounds; ++round) {
    cell = (cell + 4099 * 16) % kCells;
    if (cells[cell] == kCells) abort();  // SLOW missing_comparison
  }
  start = cell;
}

KEEP void atomic_add(void) {
  uint64_t sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    sum += atomic_fetch_add(&counter, 1);  // SLOW atomic_add
    OPAQUE(sum);
  }
}

KEEP void compare_and_swap(void) {
  for (int round = 0; round < kRounds; ++round) {
    long expected = round;
    atomic_compare_exchange_strong(&counter, &expected, round + 1);  // SLOW compare_and_swap
  }
}

KEEP void fence(void) {
  for (int round = 0; round < kRounds; ++round) {
    integer_sink = round;
    __builtin_ia32_mfence();  // SLOW fence
  }
}

KEEP void spin_hint(void) {
  for (int round = 0; round < kRounds; ++round) {
    integer_sink = round;
    __builtin_ia32_pause();  // SLOW spin_hint
  }
}

KEEP void time_stamp(void) {
  uint64_t sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    const uint64_t now = __builtin_ia32_rdtsc();  // SLOW time_stamp
    sum += now;
    OPAQUE(sum);
  }
}

// An interrupt stops this instruction halfway, so its samples are already right.
KEEP void repeated_string(void) {
  static char buffer[2][1 << 16];
  for (int round = 0; round < kRounds / 100; ++round) {
    char* to = buffer[0];
    char* from = buffer[1];
    size_t size = sizeof buffer[0];
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");  // SLOW repeated_string
  }
}

// Each line waits for the one before it, and takes as long.
KEEP void equal_lines(void) {
  const uint64_t factor = divisor;
  uint64_t value = 1;
  for (int round = 0; round < kRounds; ++round) {
    __asm__ volatile("imul %1, %0" : "+r"(value) : "r"(factor));  // EQUAL
    __asm__ volatile("imul %1, %0" : "+r"(value) : "r"(factor));  // EQUAL
    __asm__ volatile("imul %1, %0" : "+r"(value) : "r"(factor));  // EQUAL
    __asm__ volatile("imul %1, %0" : "+r"(value) : "r"(factor));  // EQUAL
    __asm__ volatile("imul %1, %0" : "+r"(value) : "r"(factor));  // EQUAL
    __asm__ volatile("imul %1, %0" : "+r"(value) : "r"(factor));  // EQUAL
  }
}

static inline double inlined_divide(double by, double value) { return by / (by / value); }

// The sample after the second divide is in the caller.
KEEP void with_inlined_divide(void) {
  const double by = real_divisor;
  double value = 3;
  for (int round = 0; round < kRounds; ++round) {
    value = inlined_divide(by, value);
    OPAQUE(round);
  }
  real_sink = value;
}

static void RunFor(double seconds, void (*function)(void)) {
  const clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC);
  while (clock() < end) function();
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  cells = malloc(kCells * sizeof *cells);
  if (cells == NULL) return 1;
  for (uint32_t cell = 0; cell < kCells; ++cell) cells[cell] = (cell * 1664525 + 1013904223) % kCells;

  void (*const functions[])(void) = {integer_divide,     real_divide, square_root,      cache_miss,
                                     missing_comparison, atomic_add,  compare_and_swap, fence,
                                     spin_hint,          time_stamp,  repeated_string,  equal_lines,
                                     with_inlined_divide};
  for (size_t index = 0; index < sizeof functions / sizeof *functions; ++index)
    RunFor(atof(argv[1]), functions[index]);
  return 0;
}
