// The host's tables for x86-64 and Knights Corner, and for 32-bit x86.
#include "target/arch/host.h"

#include "target/arch/x86_64/host_decoder.h"
#include "target/arch/x86_64/opcodes.h"
#include "target/base/bytes.h"

namespace xprof::x86_64 {
namespace {

constexpr std::string_view kEndbr64Code = "\xf3\x0f\x1e\xfa";
// jmp *distance(%rip), without its 32-bit distance.
constexpr std::string_view kJumpThroughSlotCode = "\xff\x25";

// Every linker's stubs are of one size within a section, and each has one jump through its slot.
std::optional<PltStub> FindPltStub(const ReadCode& read, uint64_t section_start, uint64_t address) {
  constexpr uint64_t kUsualStubBytes = 16;
  constexpr uint64_t kShortStubBytes = 8;  // The jump and padding, where nothing is bound lazily.
  const auto is_jump_at = [&](uint64_t at) {
    return read(at, kJumpThroughSlotCode.size()) == kJumpThroughSlotCode;
  };
  const bool has_short_stubs = is_jump_at(section_start) && is_jump_at(section_start + kShortStubBytes);
  const uint64_t size = has_short_stubs ? kShortStubBytes : kUsualStubBytes;
  const uint64_t start = address - (address - section_start) % size;
  PltStub stub{.start = start, .end = start + size};

  const std::string code = read(start, size);
  const size_t jump = code.find(kJumpThroughSlotCode);
  if (jump == std::string::npos) return stub;
  ByteReader in(code);
  in.Skip(jump + kJumpThroughSlotCode.size());
  const int64_t distance = in.Fixed<int32_t>();
  const uint64_t jump_end = start + code.size() - in.remaining();
  if (in.ok()) stub.slot = jump_end + static_cast<uint64_t>(distance);
  return stub;
}

std::optional<uint64_t> TargetOfLoneJump(const std::string& code, uint64_t address) {
  ByteReader in(code);
  if (code.starts_with(kEndbr64Code)) in.Skip(kEndbr64Code.size());
  const auto opcode = in.Fixed<uint8_t>();
  const uint64_t end = address + code.size();
  if (opcode == kJmpNear && in.remaining() == sizeof(int32_t)) return end + in.Fixed<int32_t>();
  if (opcode == kJmpShort && in.remaining() == sizeof(int8_t)) return end + in.Fixed<int8_t>();
  return std::nullopt;
}

template <Dialect kDialect>
constexpr HostArch TableFor(const HostArch* other_machines = nullptr) {
  return {.make_decoder = [] { return MakeDecoder(kDialect); },
          // Knights Corner's cores work in order, and where their samples land was never measured.
          .samples_skid = kDialect != Dialect::kKnightsCorner,
          .find_plt_stub = FindPltStub,
          .target_of_lone_jump = TargetOfLoneJump,
          .most_lone_jump_bytes = kEndbr64Code.size() + sizeof kJmpNear + sizeof(int32_t),
          .other_machines = other_machines};
}

constexpr HostArch kKnightsCornerHostArch = TableFor<Dialect::kKnightsCorner>();

}  // namespace

constinit const HostArch kHostArch = TableFor<Dialect::k64Bit>(&kKnightsCornerHostArch);

// A 32-bit stub finds its slot in other ways, so it is told from its neighbours but gets no name.
constinit const HostArch kCompatHostArch = TableFor<Dialect::k32Bit>();

}  // namespace xprof::x86_64
