// fibres: burns on a stack of its own making, or with -DWITH_BOOST on one of Boost.Context's. It starts its
// own in the two ways that fibre libraries have: with a return address that no call made, and from a
// trampoline.
#include <cstdlib>

#include "burn.h"

#ifdef WITH_BOOST
#include <boost/context/fiber.hpp>
#endif

KEEP void leaf() { BURN(0.05); }

#ifdef WITH_BOOST

KEEP void in_boost_fibre() {
  leaf();
  NO_TAIL_CALL();
}

int main() {
  using boost::context::fiber;
  fiber{[](fiber&& back) {
    in_boost_fibre();
    return std::move(back);
  }}.resume();
}

#else

extern "C" void start_with_planted_return(char* top, void (*function)());
extern "C" void start_from_trampoline(char* top, void (*function)());
#define ROUTINE(name, body)                                                                         \
  __asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n" body "\n.size " #name \
          ", . - " #name)
#ifdef __x86_64__
ROUTINE(start_with_planted_return, "mov %rdi, %rsp; lea 1f(%rip), %rax; push %rax; jmp *%rsi; 1: ud2");
ROUTINE(start_from_trampoline, "mov %rdi, %rsp; jmp trampoline");
ROUTINE(trampoline, "call *%rsi; ud2");
#elif defined(__riscv)
ROUTINE(start_with_planted_return, "mv sp, a0; lla ra, 1f; jr a1; 1: unimp");
ROUTINE(start_from_trampoline, "mv sp, a0; j trampoline");
ROUTINE(trampoline, "jalr a1; unimp");
#else
ROUTINE(start_with_planted_return, "mov sp, x0; adr x30, 1f; br x1; 1: brk 0");
ROUTINE(start_from_trampoline, "mov sp, x0; b trampoline");
ROUTINE(trampoline, "blr x1; brk 0");
#endif

alignas(16) static char stacks[2][1 << 16];

KEEP void in_second_fibre() {
  leaf();
  std::_Exit(0);
}

KEEP void in_first_fibre() {
  leaf();
  start_from_trampoline(stacks[1] + sizeof stacks[1], in_second_fibre);
}

int main() { start_with_planted_return(stacks[0] + sizeof stacks[0], in_first_fibre); }

#endif
