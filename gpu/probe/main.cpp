// A program for the target that does with OpenCL and Level Zero what the static agent cannot.
#include <cstring>

#include "gpu/probe/probe.h"

int main(int argc, char** argv) {
  if (argc == 2 && std::strcmp(argv[1], "trial") == 0) return xprof::RunTrial();
  if (argc == 2 && std::strcmp(argv[1], "self-test") == 0) {
    xprof::ExerciseOpenCl();
    xprof::ExerciseLevelZero();
  }
  return 0;
}
