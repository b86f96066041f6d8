// The host's tables for AArch64, and for 32-bit Arm.
#include "target/arch/host.h"

#include "target/arch/aarch64/encoding.h"
#include "target/arch/aarch64/host_decoder.h"
#include "target/base/bytes.h"

namespace xprof::aarch64 {
namespace {

constexpr Pattern kBtiC{0xffffffff, 0xd503245f};  // The landing pad for an indirect call.
constexpr Pattern kAdrpX16{0x9f00001f, 0x90000010};
constexpr Pattern kLdrX17FromX16{0xffc003ff, 0xf9400211};
constexpr Pattern kBrX17{0xffffffff, 0xd61f0220};

InstructionWord InstructionAt(const ReadCode& read, uint64_t address) {
  const std::string code = read(address, kInstructionBytes);
  return InstructionWord(ByteReader(code).Fixed<uint32_t>());
}

// The slot that "adrp x16, page; ldr x17, [x16, offset]" loads, if that pair stands at the address.
std::optional<uint64_t> SlotLoadedAt(const ReadCode& read, uint64_t address) {
  constexpr BitField kPagesHigh{5, 19};
  constexpr BitField kPagesLow{29, 2};
  constexpr BitField kWordOffset{10, 12};
  constexpr int64_t kPageBytes = 4096;  // For ADRP, whatever the kernel's page size.
  const InstructionWord adrp = InstructionAt(read, address);
  const InstructionWord ldr = InstructionAt(read, address + kInstructionBytes);
  if (!adrp.Is(kAdrpX16) || !ldr.Is(kLdrX17FromX16)) return std::nullopt;

  const int64_t pages = (adrp.GetSigned(kPagesHigh) << kPagesLow.count) + adrp.Get(kPagesLow);
  const uint64_t own_page = address - address % kPageBytes;
  return own_page + static_cast<uint64_t>(pages * kPageBytes) + ldr.Get(kWordOffset) * sizeof(uint64_t);
}

// Every linker's stub starts with that pair and ends with "br x17". Stubs vary in size, since branch
// protection may put "bti c" first, and "autia1716" before the jump.
std::optional<PltStub> FindPltStub(const ReadCode& read, uint64_t /*section_start*/, uint64_t address) {
  constexpr uint64_t kMostBytesFromLoadToJump = 4 * kInstructionBytes;
  uint64_t latest_load = address - address % kInstructionBytes;
  if (InstructionAt(read, latest_load).Is(kBtiC)) latest_load += kInstructionBytes;

  for (uint64_t back = 0; back <= kMostBytesFromLoadToJump; back += kInstructionBytes) {
    const uint64_t load = latest_load - back;
    const std::optional<uint64_t> slot = SlotLoadedAt(read, load);
    if (!slot) continue;

    uint64_t jump = load;
    while (jump < load + kMostBytesFromLoadToJump && !InstructionAt(read, jump).Is(kBrX17)) {
      jump += kInstructionBytes;
    }
    const bool has_landing_pad = InstructionAt(read, load - kInstructionBytes).Is(kBtiC);
    const uint64_t start = has_landing_pad ? load - kInstructionBytes : load;
    return PltStub{.start = start, .end = jump + kInstructionBytes, .slot = slot};
  }
  return std::nullopt;
}

std::optional<uint64_t> TargetOfLoneJump(const std::string& code, uint64_t address) {
  ByteReader in(code);
  InstructionWord instruction(in.Fixed<uint32_t>());
  if (instruction.Is(kBtiC)) instruction = InstructionWord(in.Fixed<uint32_t>());
  if (!instruction.Is(kB) || !in.empty()) return std::nullopt;
  return address + code.size() + static_cast<uint64_t>(DistanceFromEnd(instruction, kImm26));
}

}  // namespace

constinit const HostArch kHostArch = {
    .make_decoder = MakeDecoder,
    .find_plt_stub = FindPltStub,
    .target_of_lone_jump = TargetOfLoneJump,
    .most_lone_jump_bytes = 2 * kInstructionBytes,
};

// The lowest bit of a symbol only says that the code is Thumb. The code is not disassembled, since a result
// does not keep that bit.
constinit const HostArch kCompatHostArch = {.symbol_address_mask = ~uint64_t{1}};

}  // namespace xprof::aarch64
