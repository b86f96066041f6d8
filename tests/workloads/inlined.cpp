// Two units of nested inlined calls, some with cold parts, for comparing names and lines. Compile it once
// with -DFIRST and once without.
extern "C" void abort();
extern "C" int puts(const char* text);

#define ALWAYS_INLINE inline __attribute__((always_inline))

extern volatile long sink;

namespace shapes {

struct Square {
  long side;
  ALWAYS_INLINE long Area() const {
    if (side < 0) abort();
    return side * side + sink;
  }
};

// With internal linkage GCC gives it no linkage name, so the namespace has to be found in the debug data.
static ALWAYS_INLINE long Sum(long count) {
  long sum = 0;
  for (long side = 0; side < count; ++side) {
    sum += Square{side + sink}.Area();
    if (__builtin_expect(sum == 7, 0)) puts("seven");
  }
  return sum;
}

}  // namespace shapes

#ifdef FIRST
volatile long sink;
long Second(long count);

__attribute__((noinline)) long First(long count) { return shapes::Sum(count) * shapes::Sum(count / 2); }

int main(int argc, char** /*argv*/) {
  sink = First(argc * 30000000L) + Second(argc);
  return 0;
}
#else
__attribute__((noinline)) long Before(long count) { return shapes::Square{count}.Area() + 1; }
long Second(long count) { return Before(count) - shapes::Sum(count * 3); }
#endif
