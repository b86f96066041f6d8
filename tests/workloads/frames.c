// frames KIND: burns CPU time below one unusual kind of frame.
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <ucontext.h>
#endif

#include "burn.h"

#ifndef SECONDS
#define SECONDS 0.15
#endif
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define CASE(name) KEEP void name(void)

CASE(leaf) { BURN(SECONDS); }

INLINE void inlined(void) {
  leaf();
  NO_TAIL_CALL();
}
CASE(plain) { inlined(); }

CASE(vdso) {
  for (const double until = cpu_seconds() + SECONDS; cpu_seconds() < until;) {
    for (int call = 0; call < 20000; ++call) clock_seconds(CLOCK_MONOTONIC);
  }
}

KEEP void handler(int number) {
  leaf();
  USE(number);
}
INLINE void take_signal(int flags) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  sigaction(SIGUSR1, &action, NULL);
  (void)raise(SIGUSR1);
  NO_TAIL_CALL();
}
CASE(signalled) { take_signal(0); }
CASE(other_stack) {
  static char room[1 << 16];
  const stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
  sigaltstack(&stack, NULL);
  take_signal(SA_ONSTACK);
}

// Its own instructions are nearly all prologue and epilogue.
KEEP long saves_registers(const char* text) {
#ifdef __x86_64__
  __asm__ volatile("" : : : "rbx", "r12", "r13", "r14", "r15");
#ifndef FRAME_POINTERS
  __asm__ volatile("" : : : "rbp");
#endif
#endif
  return (long)strlen(text) + 1;
}
CASE(short_calls) {
  for (const double until = cpu_seconds() + 2 * SECONDS; cpu_seconds() < until;) {
    for (int call = 0; call < 100000; ++call) saves_registers("");
  }
}

// GCC describes this frame with DWARF expressions.
KEEP void aligned_and_variable(size_t size) {
  _Alignas(256) char fixed[256];
  USE(fixed);
  USE(alloca(size));
  leaf();
  NO_TAIL_CALL();
}
CASE(realigned) {
  aligned_and_variable(100);
  NO_TAIL_CALL();
}

CASE(huge) {
  char room[1 << 20];
  USE(room);
  leaf();
  NO_TAIL_CALL();
}

// Smaller than the kernel's copy, which ends at the first of these pages.
KEEP void untouched(void (*callee)(void)) {
  char room[20 << 10];
  USE(room);
  callee();
  NO_TAIL_CALL();
}
CASE(lasting_gap) {
  untouched(leaf);
  NO_TAIL_CALL();
}
CASE(moment) { BURN(0.003); }
CASE(brief_gap) {
  untouched(moment);
  plain();
  NO_TAIL_CALL();
}

void bare_assembly(void (*callee)(void));
__asm__(
    ".text\n.globl bare_assembly\n.type bare_assembly, %function\nbare_assembly:\n"
#ifdef __x86_64__
    "push %rbp\nmov %rsp, %rbp\ncall *%rdi\npop %rbp\nret\n"
#elif defined(__riscv)
    "addi sp, sp, -16\nsd ra, 8(sp)\nsd s0, 0(sp)\naddi s0, sp, 16\njalr a0\n"
    "ld ra, 8(sp)\nld s0, 0(sp)\naddi sp, sp, 16\nret\n"
#else
    "stp x29, x30, [sp, -16]!\nmov x29, sp\nblr x0\nldp x29, x30, [sp], 16\nret\n"
#endif
    ".size bare_assembly, . - bare_assembly");
CASE(assembly) {
  bare_assembly(leaf);
  NO_TAIL_CALL();
}

// Wrong unwind data: each frame returns to this function, and has a saved register further up.
void endless_assembly(void (*callee)(void));
__asm__(
    ".text\n.globl endless_assembly\n.type endless_assembly, %function\nendless_assembly:\n.cfi_startproc\n"
#ifdef __x86_64__
    "push %r12\nlea 1f(%rip), %r12\n.cfi_def_cfa_offset 16\n.cfi_register %rip, %r12\n.cfi_offset %rbx, -16\n"
    "call *%rdi\n1: pop %r12\nret\n"
#elif defined(__riscv)
    "addi sp, sp, -16\nsd s1, 0(sp)\nsd ra, 8(sp)\nlla s1, 1f\n.cfi_def_cfa_offset 16\n.cfi_register ra, s1\n"
    ".cfi_offset s2, -16\njalr a0\n1: ld s1, 0(sp)\nld ra, 8(sp)\naddi sp, sp, 16\nret\n"
#else
    "stp x19, x30, [sp, -16]!\nadr x19, 1f\n.cfi_def_cfa_offset 16\n.cfi_register x30, x19\n"
    ".cfi_offset x20, -16\nblr x0\n1: ldp x19, x30, [sp], 16\nret\n"
#endif
    ".cfi_endproc\n.size endless_assembly, . - endless_assembly");
CASE(endless) {
  endless_assembly(leaf);
  NO_TAIL_CALL();
}

CASE(swapped) {
#ifdef __GLIBC__
  static char room[1 << 16];
  static ucontext_t ours;
  static ucontext_t theirs;
  getcontext(&theirs);
  theirs.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
  theirs.uc_link = &ours;
  makecontext(&theirs, plain, 0);
  swapcontext(&ours, &theirs);
#endif
}

CASE(parallel) {
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#endif
  inlined();
}

// The compiler moves the unlikely part to split.cold, and makes a clone without the unused argument.
__attribute__((cold, noinline)) void unlikely(void) { NO_TAIL_CALL(); }
static __attribute__((noinline)) void split(int unused, int is_cold) {
  (void)unused;
  if (is_cold) {
    unlikely();
    leaf();
    unlikely();
  }
  USE(is_cold);
}
CASE(clones) {
  split(7, getpid() > 0);
  NO_TAIL_CALL();
}

int main(int argc, char** argv) {
#define RUN(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) name()
  RUN(plain);
  RUN(vdso);
  RUN(signalled);
  RUN(other_stack);
  RUN(short_calls);
  RUN(realigned);
  RUN(huge);
  RUN(lasting_gap);
  RUN(brief_gap);
  RUN(assembly);
  RUN(endless);
  RUN(swapped);
  RUN(parallel);
  RUN(clones);
  return 0;
}
