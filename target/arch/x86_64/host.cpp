// The host's tables for x86-64 and Knights Corner, and for 32-bit x86.
#include "target/arch/host.h"

#include <algorithm>
#include <utility>

#include "target/arch/host_capstone.h"
#include "target/arch/x86_64/encoding.h"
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

// Zero unless the code starts with a whole instruction that has a VEX, EVEX or MVEX prefix.
size_t VectorInstructionBytes(std::string_view code) {
  const Encoding encoding = ReadEncoding(ByteReader(code.data(), code.size()));
  return encoding.is_valid && encoding.is_vector ? encoding.length : 0;
}

// Capstone lacks parts of AVX-512. Their lengths are known all the same, which keeps the listing in step.
size_t UndecodedBytes(std::string_view code) { return std::max<size_t>(VectorInstructionBytes(code), 1); }

std::unique_ptr<InstructionDecoder> MakeX86Decoder() { return MakeCapstoneDecoder(CS_ARCH_X86, CS_MODE_64); }

// Knights Corner has its own vector and mask instructions behind the prefixes that AVX and AVX-512 use.
// Capstone would show many of them as those, with other operations and operands.
class KnightsCornerDecoder final : public InstructionDecoder {
 public:
  explicit KnightsCornerDecoder(std::unique_ptr<InstructionDecoder> scalar) : scalar_(std::move(scalar)) {}

  std::optional<Decoded> Decode(std::string_view code, uint64_t address) override {
    const size_t size = VectorInstructionBytes(code);
    if (size == 0) return scalar_->Decode(code, address);
    const std::string bytes = ToHex(std::string(code.substr(0, size)));
    return Decoded{.size = size, .text = "(Knights Corner vector instruction, not decoded: " + bytes + ")"};
  }

 private:
  const std::unique_ptr<InstructionDecoder> scalar_;
};

std::unique_ptr<InstructionDecoder> MakeKnightsCornerDecoder() {
  std::unique_ptr<InstructionDecoder> scalar = MakeX86Decoder();
  if (!scalar) return nullptr;
  return std::make_unique<KnightsCornerDecoder>(std::move(scalar));
}

constexpr HostArch HostArchWith(std::unique_ptr<InstructionDecoder> (*make_decoder)(),
                                const HostArch* other_machines = nullptr) {
  return {.make_decoder = make_decoder,
          .undecoded_bytes = UndecodedBytes,
          .find_plt_stub = FindPltStub,
          .target_of_lone_jump = TargetOfLoneJump,
          .most_lone_jump_bytes = kEndbr64Code.size() + sizeof kJmpNear + sizeof(int32_t),
          .other_machines = other_machines};
}

constexpr HostArch kKnightsCornerHostArch = HostArchWith(MakeKnightsCornerDecoder);

}  // namespace

constinit const HostArch kHostArch = HostArchWith(MakeX86Decoder, &kKnightsCornerHostArch);

// A 32-bit stub finds its slot in other ways, so it is told from its neighbours but gets no name.
constinit const HostArch kCompatHostArch =
    HostArchWith([] { return MakeCapstoneDecoder(CS_ARCH_X86, CS_MODE_32); });

}  // namespace xprof::x86_64
