// Steps along the chain of frame pointers.
#pragma once

#include <cstdint>

#include "target/base/check.h"
#include "target/unwind/cursor.h"

namespace xprof {

struct FrameRecordWords {
  uint64_t caller_fp = 0;
  uint64_t return_address = 0;
};

// Code without frame pointers keeps data in that register, which seldom points a little way up the stack.
inline bool HasLikelyFramePointer(const Cursor& cursor) {
  constexpr uint64_t kLargestLikelyFrameBytes = 16 << 20;
  if (!cursor.registers.Has(cursor.roles.fp)) return false;
  const bool is_aligned = (cursor.fp() & (cursor.arch.word_bytes - 1)) == 0;
  return is_aligned && cursor.fp() - cursor.sp() < kLargestLikelyFrameBytes;
}

XPROF_MUST_USE inline bool ReadFrameRecord(Cursor& cursor, FrameRecordWords& record) {
  const uint64_t address = cursor.frame_record();
  if (!cursor.memory.Read(address, record.caller_fp)) return false;
  return cursor.memory.Read(address + cursor.arch.word_bytes, record.return_address);
}

inline Step FollowFrameRecord(Cursor& cursor, const FrameRecordWords& record) {
  cursor.ReturnFromSlot(record.return_address, cursor.frame_record() + cursor.arch.word_bytes);
  cursor.registers.Set(cursor.roles.fp, record.caller_fp);
  cursor.sp_is_exact = cursor.arch.frame_record.is_at_top_of_frame;
  return Step::kCalled;
}

}  // namespace xprof
