// Two functions with the same code, and an alias of a third. LINKAGE is static or nothing. With SPLIT the
// file is compiled twice, as 1 and as 2, so that the twins are in different units.
#ifndef LINKAGE
#define LINKAGE
#endif
#ifndef SPLIT
#define SPLIT 3
#endif

// Hidden, so that both units address it in the same way.
extern volatile long sink __attribute__((visibility("hidden")));

#define BODY                                \
  for (long i = 0; i < count; i++) {        \
    sink += i * 3;                          \
    if (sink == 77) sink = count / 5;       \
    if (sink % 1000000 == 4) sink ^= count; \
  }

LINKAGE void second_twin(long count);

#if SPLIT & 2
LINKAGE void second_twin(long count) { BODY }

// The last unwind entry of a unit is padded, and gold and mold would take that for a difference.
void last_of_unit(void) { sink = 0; }
#endif

#if SPLIT & 1
volatile long sink;

LINKAGE void first_twin(long count) { BODY }

void single(long count) { sink = count * 7; }
#ifndef __cplusplus
void alias_of_single(long count) __attribute__((alias("single")));
#endif

// A programmer's wrapper is a lone jump too.
void wrapper(long count) { single(count); }

int main(int argc, char** argv) {
  (void)argv;
  first_twin(sink + argc);
  second_twin(sink - argc);
  single(argc);
  return 0;
}
#endif
