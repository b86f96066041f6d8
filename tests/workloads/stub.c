// stub: burns CPU time in strlen's PLT stub, by making it jump to itself for a while. Link with -z lazy and
// -z norelro. Calling it often is not enough: some CPUs hardly ever take an interrupt at that one jump.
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

// It is never called. Its jump leads to whatever the linker has made for calls of strlen.
extern const unsigned char jump_to_stub[];
#ifdef __x86_64__
__asm__(".text\njump_to_stub: jmp strlen@PLT");

// Returns the stub, and finds the slot that it jumps through.
static const void* find_stub(void) {
  int32_t distance = 0;
  memcpy(&distance, jump_to_stub + 1, sizeof distance);
  const unsigned char* stub = jump_to_stub + 5 + distance;
  const unsigned char* jump = stub;
  while (jump[0] != 0xff || jump[1] != 0x25) ++jump;  // jmp *distance(%rip)
  memcpy(&distance, jump + 2, sizeof distance);
  slot = (const void* volatile*)(jump + 6 + distance);
  return stub;
}
#elif defined(__riscv)
__asm__(".text\n.balign 4\n.option push\n.option norelax\njump_to_stub: tail strlen@plt\n.option pop");

// Where an auipc and the instruction after it point.
static const unsigned char* target_of_pair(const unsigned char* code) {
  int32_t pair[2];
  memcpy(pair, code, sizeof pair);
  return code + (pair[0] & ~0xfff) + (pair[1] >> 20);
}

static const void* find_stub(void) {
  const unsigned char* stub = target_of_pair(jump_to_stub);
  slot = (const void* volatile*)target_of_pair(stub);
  return stub;
}
#else
__asm__(".text\n.balign 4\njump_to_stub: b strlen");

static int64_t signed_field(uint32_t value, unsigned bits) {
  return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static const void* find_stub(void) {
  const uint32_t* jump = (const uint32_t*)jump_to_stub;
  const uint32_t* stub = jump + signed_field(*jump, 26);
  const uint32_t* adrp = stub;
  while ((*adrp & 0x9f00001f) != 0x90000010) ++adrp;  // adrp x16, page; ldr x17, [x16, offset]
  const int64_t pages = signed_field((*adrp >> 5) << 2 | (*adrp >> 29 & 3), 21);
  const char* page = (const char*)adrp - (uintptr_t)adrp % 4096 + 4096 * pages;
  slot = (const void* volatile*)page + (adrp[1] >> 10 & 0xfff);
  return stub;
}
#endif

KEEP size_t calls_stub(const char* text) { return strlen(text) + 1; }

int main(void) {
  const void* stub = find_stub();
  calls_stub("");
  target = *slot;
  (void)signal(SIGVTALRM, release);
  const struct itimerval timer = {.it_value = {.tv_usec = 80000}};
  *slot = stub;
  setitimer(ITIMER_VIRTUAL, &timer, NULL);
  return calls_stub("") == 1 ? 0 : 1;
}
