// The host's table for RV64.
#include "target/arch/host.h"

#include "target/arch/riscv64/encoding.h"
#include "target/arch/riscv64/host_decoder.h"
#include "target/base/bytes.h"

namespace xprof::riscv64 {
namespace {

// Every linker's stub is "auipc t3, high; ld t3, low(t3); jalr t1, t3" and one more word.
std::optional<PltStub> FindPltStub(const ReadCode& read, uint64_t section_start, uint64_t address) {
  constexpr uint64_t kStubBytes = 4 * kFullBytes;
  const uint64_t start = address - (address - section_start) % kStubBytes;
  const std::string code = read(start, kStubBytes);
  ByteReader in(code);
  const Operation high = ReadOperation(in);
  const Operation low = ReadOperation(in);
  if (high.kind != Operation::Kind::kAuipc || high.destination != kT3) return std::nullopt;
  if (low.kind != Operation::Kind::kLd || low.source != kT3) return std::nullopt;
  const uint64_t slot = start + static_cast<uint64_t>(high.immediate + low.immediate);
  return PltStub{.start = start, .end = start + kStubBytes, .slot = slot};
}

std::optional<uint64_t> TargetOfLoneJump(const std::string& code, uint64_t address) {
  ByteReader in(code);
  const Operation jump = ReadOperationOrFarJump(in);
  if (jump.kind != Operation::Kind::kJal || jump.links() || !in.empty()) return std::nullopt;
  return address + static_cast<uint64_t>(jump.immediate);
}

}  // namespace

constinit const HostArch kHostArch = {
    .make_decoder = MakeDecoder,
    .find_plt_stub = FindPltStub,
    .target_of_lone_jump = TargetOfLoneJump,
    .most_lone_jump_bytes = 2 * kFullBytes,
};

// 32-bit programs have no ELF machine of their own.
constinit const HostArch kCompatHostArch = {};

}  // namespace xprof::riscv64
