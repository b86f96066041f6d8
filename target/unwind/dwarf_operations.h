// The DW_OP_* operations that call frame information may use. The agent cannot count on <dwarf.h>.
#pragma once

#include <cstdint>

namespace xprof {

enum DwarfOperation : uint8_t {
  kOpDeref = 0x06,
  kOpConst1u = 0x08,
  kOpConst1s,
  kOpConst2u,
  kOpConst2s,
  kOpConst4u,
  kOpConst4s,
  kOpConst8u,
  kOpConst8s,
  kOpConstu,
  kOpConsts,
  kOpDup,
  kOpDrop,
  kOpOver,
  kOpPick,
  kOpSwap,
  kOpRot,
  kOpAbs = 0x19,
  kOpAnd,
  kOpDiv,
  kOpMinus,
  kOpMod,
  kOpMul,
  kOpNeg,
  kOpNot,
  kOpOr,
  kOpPlus,
  kOpPlusUconst,
  kOpShl,
  kOpShr,
  kOpShra,
  kOpXor,
  kOpBra,
  kOpEq,
  kOpGe,
  kOpGt,
  kOpLe,
  kOpLt,
  kOpNe,
  kOpSkip,
  kOpLit0,
  kOpLit31 = 0x4f,
  kOpBreg0 = 0x70,
  kOpBreg31 = 0x8f,
  kOpBregx = 0x92,
  kOpDerefSize = 0x94,
  kOpNop = 0x96,
};

}  // namespace xprof
