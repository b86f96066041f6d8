// Two processes pass a byte to and fro, and do nothing else.
#include <unistd.h>

int main(void) {
  int there[2];
  int back[2];
  if (pipe(there) != 0 || pipe(back) != 0) return 1;
  const int is_server = fork() == 0;
  char byte = 0;
  for (int round = 0; round < 10000; ++round) {
    if (!is_server && write(there[1], &byte, 1) != 1) return 1;
    if (read(is_server ? there[0] : back[0], &byte, 1) != 1) return 1;
    if (is_server && write(back[1], &byte, 1) != 1) return 1;
  }
  return 0;
}
