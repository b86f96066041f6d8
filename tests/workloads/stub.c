// Burns CPU time in strlen's PLT stub, by making it jump to itself for a while. Link with -z lazy.
// Calling it often is not enough: some CPUs hardly ever take an interrupt at that one jump.
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "burn.h"

static const void* volatile* slot;
static const void* target;

static void release(int number) {
  (void)number;
  *slot = target;
}

// Returns the stub, and finds the slot that it jumps through.
static const void* find_stub(void) {
#ifdef __x86_64__
  const unsigned char* stub = NULL;
  __asm__("lea strlen@PLT(%%rip), %0" : "=r"(stub));
  const unsigned char* jump = stub;
  while (jump[0] != 0xff || jump[1] != 0x25) ++jump;  // jmp *distance(%rip)
  int32_t distance = 0;
  memcpy(&distance, jump + 2, sizeof distance);
  slot = (const void* volatile*)(jump + 6 + distance);
  return stub;
#else
#error "only x86-64 stubs are decoded"
#endif
}

KEEP size_t calls_stub(const char* text) { return strlen(text) + 1; }

int main(void) {
  const void* stub = find_stub();
  calls_stub("");
  target = *slot;
  *slot = stub;
  (void)signal(SIGVTALRM, release);
  const struct itimerval timer = {.it_value = {.tv_usec = 200000}};
  setitimer(ITIMER_VIRTUAL, &timer, NULL);
  return calls_stub("") == 1 ? 0 : 1;
}
