// Assembly without unwind data, for bare.c. Each routine counts its first argument down.
#ifdef __x86_64__
#define COUNT_DOWN 1: dec %rdi; jnz 1b
#elif defined(__riscv)
#define COUNT_DOWN 1: addi a0, a0, -1; bnez a0, 1b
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
#elif defined(__riscv)
  li t0, 5000 // Too much for one instruction.
  sub sp, sp, t0
  sd s1, 0(sp)
  COUNT_DOWN
  ld s1, 0(sp)
  li t0, 5000
  add sp, sp, t0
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
#elif defined(__riscv)
  addi sp, sp, -32
  sd ra, 8(sp)
  jalr a1
  ld ra, 8(sp)
  addi sp, sp, 32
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
#elif defined(__riscv)
  addi sp, sp, -16
  sd s0, 0(sp)
  mv s0, a0
  COUNT_DOWN
  ld s0, 0(sp)
  addi sp, sp, 16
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
#elif defined(__riscv)
  mv t2, sp
  addi t3, t2, -64
  andi sp, t3, -64
  COUNT_DOWN
  mv sp, t2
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
