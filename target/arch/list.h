// The one list of the instruction sets that xprof supports. Each name is that of a folder here, and of the
// namespace in which that folder defines its tables. To add an instruction set, add its folder, and name it
// in both places below.
#pragma once

// Expands to `X(name)` for each instruction set.
#define XPROF_FOR_EACH_ARCH(X) X(x86_64) X(aarch64) X(riscv64)

// The instruction set that this file is being compiled for.
#if defined(__x86_64__) || defined(__k1om__)
#define XPROF_NATIVE_ARCH x86_64
#elif defined(__aarch64__)
#define XPROF_NATIVE_ARCH aarch64
#elif defined(__riscv) && __riscv_xlen == 64
#define XPROF_NATIVE_ARCH riscv64
#else
#error "xprof does not know this instruction set. Add a folder for it to target/arch, and name it in list.h."
#endif
