// Assembly without unwind data, for bare.c. Each routine counts its first argument down.
#ifdef __x86_64__
#define COUNT_DOWN 1: dec %rdi; jnz 1b
#else
#define COUNT_DOWN 1: subs x0, x0, 1; b.ne 1b
#endif
#define ROUTINE(name) .globl name; .type name, %function; .balign 16; name:
#define END(name) .size name, . - name

  .text

// No stack at all.
ROUTINE(frameless)
  COUNT_DOWN
  ret
END(frameless)

// It saves registers, and leaves the frame pointer alone.
ROUTINE(pushing)
#ifdef __x86_64__
  push %rbx
  sub $40, %rsp
  COUNT_DOWN
  add $40, %rsp
  pop %rbx
#else
  stp x19, x20, [sp, -48]!
  COUNT_DOWN
  ldp x19, x20, [sp], 48
#endif
  ret
END(pushing)

// Likewise, and it calls its second argument to do the counting.
ROUTINE(calling)
#ifdef __x86_64__
  push %rbx
  call *%rsi
  pop %rbx
#else
  stp x19, x30, [sp, -32]!
  blr x1
  ldp x19, x30, [sp], 32
#endif
  ret
END(calling)

// It keeps data in the frame pointer.
ROUTINE(borrowing)
#ifdef __x86_64__
  push %rbp
  mov %rdi, %rbp
  COUNT_DOWN
  pop %rbp
#else
  str x29, [sp, -16]!
  mov x29, x0
  COUNT_DOWN
  ldr x29, [sp], 16
#endif
  ret
END(borrowing)

// It keeps its stack pointer in another register, which no reading of its code follows.
ROUTINE(hiding)
#ifdef __x86_64__
  mov %rsp, %rax
  sub $64, %rsp
  and $-64, %rsp
  COUNT_DOWN
  mov %rax, %rsp
#else
  mov x9, sp
  sub x10, x9, 64
  and sp, x10, -64
  COUNT_DOWN
  mov sp, x9
#endif
  ret
END(hiding)

  .section .note.GNU-stack, "", %progbits
