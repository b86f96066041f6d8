#include "host/code/image_code.h"

#include <iterator>

#include "host/code/sweep.h"
#include "target/arch/host.h"

namespace xprof {
namespace {

// Older results do not say which blocks belong together.
uint64_t FunctionAddressOf(const CodeBlock& block) {
  return block.function_address != 0 ? block.function_address : block.address;
}

}  // namespace

ImageCode::ImageCode(const ImageSymbols& symbols) : decoder_(MakeDecoder(symbols.architecture)) {
  for (const CodeBlock& block : symbols.code) {
    blocks_.emplace(block.address, &block);
    parts_[FunctionAddressOf(block)].push_back(&block);
  }
}

const CodeBlock* ImageCode::BlockAt(uint64_t address) const {
  const auto next = blocks_.upper_bound(address);
  if (next == blocks_.begin()) return nullptr;
  const CodeBlock* block = std::prev(next)->second;
  return block->Contains(address) ? block : nullptr;
}

const AnalyzedFunction* ImageCode::FunctionAt(uint64_t address) {
  const CodeBlock* block = BlockAt(address);
  if (block == nullptr || !decoder_) return nullptr;
  const uint64_t key = FunctionAddressOf(*block);
  if (const auto known = functions_.find(key); known != functions_.end()) return &known->second;

  std::vector<DecodedPart> parts;
  for (const CodeBlock* part : parts_.at(key)) {
    parts.push_back({.block = part, .instructions = Sweep(*decoder_, *part)});
  }
  return &functions_.try_emplace(key, *decoder_, std::move(parts)).first->second;
}

}  // namespace xprof
