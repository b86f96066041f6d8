#include "target/record/native_stack_source.h"

#include <string>

#include "target/record/image_pulls.h"
#include "target/record/process_snapshot.h"
#include "target/record/snapshot_code_map.h"
#include "target/unwind/unwind_module.h"
#include "target/unwind/unwinder.h"

namespace xprof {
namespace {

Frame UnmappedFrame(uint64_t address) { return {address, kUnmappedImage, /*is_return=*/false}; }

void AppendKernelChain(const std::vector<uint64_t>& chain, std::vector<Frame>& frames) {
  for (const uint64_t address : chain) {
    const bool is_return = !frames.empty();
    frames.push_back({address, kKernelImage, is_return});
  }
}

// Stops at the first address outside code, which is where a frame-pointer chain has gone astray.
void AppendUserChain(const std::vector<uint64_t>& chain, SnapshotCodeMap& code, std::vector<Frame>& frames) {
  bool is_return = false;
  for (const uint64_t address : chain) {
    // A return address may lie just past the end of the calling code.
    const uint64_t inside = is_return ? address - 1 : address;
    CodeRegion region;
    if (!code.Locate(inside, region)) {
      if (!is_return) frames.push_back(UnmappedFrame(address));
      return;
    }
    frames.push_back({region.OffsetOf(address), region.image, is_return});
    is_return = true;
  }
}

// Inside exec and exit, the user registers describe a program that is gone. The next program may even have
// code at the same address.
bool IsProgramGone(const CapturedStack& captured, const ProcessSnapshot& process, SnapshotCodeMap& code) {
  if (!captured.memory->empty()) return false;
  CodeRegion region;
  return process.may_be_in_exec() || !code.Locate(captured.registers->pc, region);
}

// If the code cannot be read, it may.
bool MayFollowSystemCall(const Arch& arch, uint64_t pc, SnapshotCodeMap& code) {
  const SignalFrameLayout& signal_frame = arch.signal_frame;
  const std::string system_call =
      BytesOfCode(signal_frame.trampoline).substr(signal_frame.first_instruction_bytes);

  CodeRegion region;
  if (!code.Find(pc - 1, region) || region.module == nullptr) return true;
  const uint64_t offset = region.OffsetOf(pc) - system_call.size();
  const std::string instruction = region.module->data().file().Read(offset, system_call.size());
  return instruction.empty() || instruction == system_call;
}

}  // namespace

void NativeStackSource::AddFrames(const CapturedStack& captured, ProcessSnapshot& process,
                                  CallStack& stack) const {
  SnapshotCodeMap code(process);
  AppendKernelChain(captured.kernel_chain, stack.frames);

  if (captured.registers == nullptr) {
    AppendUserChain(captured.user_chain, code, stack.frames);
    if (stack.frames.empty()) stack.frames.push_back(UnmappedFrame(0));
    stack.end = captured.chain_end;
    return;
  }

  const bool is_in_kernel = !captured.kernel_chain.empty();
  if (is_in_kernel && IsProgramGone(captured, process, code)) {
    stack.end = StackEnd::kKernelOnly;
    return;
  }

  // Unwinding from there would give callers that look right and are not.
  const UnwindTarget& target = process.context().target;
  if (captured.may_have_stale_sp && MayFollowSystemCall(*target.arch, captured.registers->pc, code)) {
    AppendUserChain({captured.registers->pc}, code, stack.frames);
    stack.end = StackEnd::kStaleStackPointer;
    return;
  }

  stack.end = Unwind(target, *captured.registers, *captured.memory, code, stack.frames);
  if (stack.end == StackEnd::kCopyExhausted) stack.end = captured.end_beyond_memory;
}

}  // namespace xprof
