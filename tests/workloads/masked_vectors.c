// Loops that make a compiler use masks, gathers and reductions. It is only ever disassembled.
#include <math.h>

enum { kCount = 4096 };
float first[kCount], second[kCount], third[kCount];
double wide[kCount];
int places[kCount];

void choose(void) {
  for (int i = 0; i < kCount; ++i) {
    first[i] = second[i] > 0.5F ? fabsf(third[i]) / sqrtf(second[i] + 1) : first[i] * third[i] + 1;
  }
}

double gather(int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += wide[places[i]] * first[i];
  return sum;
}

int main(void) {
  choose();
  return gather(places[0]) > 1;
}
