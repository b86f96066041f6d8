// Searches for calls and jumps in RV64 code.
#include <array>

#include "target/arch/riscv64/decoders.h"
#include "target/arch/riscv64/encoding.h"

namespace xprof {
namespace riscv64 {
namespace {

constexpr uint64_t kFarCallBytes = 2 * kFullBytes;

// Notes the call of just this length that ends at the offset, if there is one.
void NoteCallOfLength(const ByteSource& file, uint64_t return_offset, uint64_t length, CallSite& call) {
  std::array<char, kFarCallBytes> bytes{};
  if (return_offset < length || !file.ReadAt(return_offset - length, bytes.data(), length)) return;

  ByteReader code(bytes.data(), length);
  const Operation operation = ReadOperationOrFarJump(code);
  if (operation.length != length || !operation.links()) return;
  if (operation.kind == Operation::Kind::kJalr) call.may_be_indirect = true;
  if (operation.kind == Operation::Kind::kJal) {
    call.may_be_direct = true;
    call.distance = operation.immediate - static_cast<int64_t>(length);
  }
}

}  // namespace

CallSite CallBefore(const ByteSource& file, uint64_t return_offset) {
  CallSite call;
  if (return_offset % kShortBytes != 0) return call;

  // The second half of a far call would read as an indirect one.
  NoteCallOfLength(file, return_offset, kFarCallBytes, call);
  if (call.may_be_call()) return call;
  NoteCallOfLength(file, return_offset, kFullBytes, call);
  NoteCallOfLength(file, return_offset, kShortBytes, call);
  return call;
}

bool JumpsToStart(const std::string& code) {
  ByteReader in(code);
  int64_t offset = 0;
  while (!in.empty()) {
    const Operation operation = ReadOperationOrFarJump(in);
    const bool jumps = operation.kind == Operation::Kind::kJal && !operation.links();
    if ((jumps || operation.kind == Operation::Kind::kBranch) && operation.immediate == -offset) return true;
    offset += static_cast<int64_t>(operation.length);
  }
  return false;
}

}  // namespace riscv64
}  // namespace xprof
