// How the programs run five_kernels.cl. Each kernel has one group more than the one before, which tells them
// apart in the log of the stand-in for a GPU.
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum { kKernelCount = 5, kRunsOfEach = 2, kGroupsOfFirst = 101 };
static const char* const kKernelNames[kKernelCount] = {"churns", "sets", "adds", "scales", "gathers"};

static inline void save_file(const char* path, const void* bytes, size_t size) {
  FILE* file = fopen(path, "wb");
  if (file == NULL || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
    exit(printf("cannot write %s\n", path));
}
