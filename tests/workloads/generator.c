// generator map|dump|itt: generates two functions at one address, one after the other, and tells of them that
// way.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#ifdef WITH_ITT
#include <jitprofiling.h>
#endif

// Counts its argument down, in a frame with a frame pointer.
#ifdef __x86_64__
static const unsigned char kLoop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#elif defined(__riscv)
static const uint16_t kLoop[] = {0x1141, 0xe406, 0xe022, 0x0800, 0x157d,
                                 0xfd7d, 0x60a2, 0x6402, 0x0141, 0x8082};
#else
static const uint32_t kLoop[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400, 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif

static FILE* open_file(const char* pattern) {
  char path[64];
  (void)snprintf(path, sizeof path, pattern, getpid());
  return fopen(path, "a+");
}

static void write_dump(const char* name, const void* code) {
  static FILE* dump;
  const uint64_t now = (uint64_t)(clock_seconds(CLOCK_MONOTONIC) * 1e9);
  if (dump == NULL) {
    const uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, (uint32_t)getpid()};
    dump = open_file("jit-%d.dump");
    (void)fwrite(header, sizeof header, 1, dump);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED) exit(1);
  }
  const uint64_t size = 56 + strlen(name) + 1 + sizeof kLoop;
  const uint64_t load[7] = {
      size << 32, now, (uint64_t)getpid() * 0x100000001, (uint64_t)code, (uint64_t)code, sizeof kLoop, now};
  (void)fwrite(load, sizeof load, 1, dump);
  (void)fwrite(name, strlen(name) + 1, 1, dump);
  (void)fwrite(kLoop, sizeof kLoop, 1, dump);
  (void)fflush(dump);
}

static void announce(const char* way, char* name, void* code) {
  if (strcmp(way, "dump") == 0) write_dump(name, code);
  if (strcmp(way, "map") == 0) {
    FILE* map = open_file("/tmp/perf-%d.map");
    (void)fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof kLoop, name);
    (void)fclose(map);
  }
#ifdef WITH_ITT
  LineNumberInfo lines[] = {{sizeof kLoop, 42}};
  iJIT_Method_Load method = {iJIT_GetNewMethodID(), name, code, sizeof kLoop, 1, lines, 0, NULL, "script.js"};
  if (iJIT_IsProfilingActive() == iJIT_SAMPLING_ON)
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
#endif
}

int main(int argc, char** argv) {
  char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (argc != 2) return 2;
  for (int turn = 0; turn < 2; ++turn) {
    // A map has no times, so there the second function has an address of its own.
    char* place = code + (strcmp(argv[1], "map") == 0 ? 64 * turn : 0);
    memcpy(place, kLoop, sizeof kLoop);
    __builtin___clear_cache(place, place + sizeof kLoop);
    announce(argv[1], turn == 0 ? "first script" : "second script", place);
    for (const double until = cpu_seconds() + (turn == 0 ? 0.3 : 0.1); cpu_seconds() < until;)
      ((void (*)(long))place)(1000000);
  }
  printf("%d\n", getpid());
  return 0;
}
