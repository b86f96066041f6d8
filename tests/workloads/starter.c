// starter PROGRAM [WORD...]: meant to be setuid. Drops its rights and becomes the program, as the starter of
// a container runtime does.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 2 || setresuid(getuid(), getuid(), getuid()) != 0) return 2;
  execv(argv[1], argv + 1);
  return 127;
}
