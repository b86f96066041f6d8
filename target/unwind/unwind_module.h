// One thread's view of a binary: the rule for each address, with caches in front.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "target/arch/arch.h"
#include "target/base/byte_source.h"
#include "target/unwind/bounded_cache.h"
#include "target/unwind/code_map.h"
#include "target/unwind/code_paths.h"
#include "target/unwind/compact_rule.h"
#include "target/unwind/function_symbols.h"
#include "target/unwind/go_frames.h"
#include "target/unwind/unwind_data.h"

namespace xprof {

// Only one thread at a time may use it, since every question fills a cache. It is cheap to make.
class UnwindModule {
 public:
  explicit UnwindModule(std::shared_ptr<const UnwindData> data);
  // For a module that shares its data with no other.
  UnwindModule(const Arch& arch, std::shared_ptr<const ByteSource> file);

  // The rule for a thread that is about to run the instruction there.
  CompactRule RuleAt(uint64_t file_offset) { return CachedRule(2 * file_offset); }
  // The rule for a thread that will return there.
  CompactRule RuleAtReturn(uint64_t file_offset) { return CachedRule(2 * file_offset + 1); }

  GoFrame GoFrameAt(uint64_t link_address);
  // From the unwind tables, or else from the symbols.
  KnownFunction FunctionAround(uint64_t link_address);
  CallSite CallBefore(uint64_t link_address);
  // How a call of the function at `callee_link_address` can get to `place` without a further call.
  WayIn WayFrom(uint64_t callee_link_address, CodePlace place);
  // Whether the function has made the frame pointer its own by then.
  bool HasSetFramePointer(CodePlace place);

  const UnwindData& data() const { return *data_; }
  const Arch& arch() const { return data_->arch(); }
  const ElfLayout& layout() const { return data_->layout(); }
  // An estimate of the memory that it takes besides its data.
  size_t CacheBytes() const;

 private:
  // The key is twice the file offset, plus one for a return address. This runs for every frame.
  CompactRule CachedRule(uint64_t key) {
    const CompactRule* cached = rules_.Find(key);
    return cached != nullptr ? *cached : ComputeAndCacheRule(key);
  }
  CompactRule ComputeAndCacheRule(uint64_t key);
  CompactRule ComputeRule(CodePlace place);
  CompactRule RuleFromGoTable(CodePlace place, const GoFrame& frame);
  CompactRule RuleInGoRuntime(CodePlace place, const GoFrame& frame);
  CompactRule RuleDespiteEmptyEntry(CodePlace place, const CompactRule& by_entry);
  CompactRule RuleFromRow(CodePlace place, const CfiRow& row);

  std::shared_ptr<const UnwindData> data_;
  std::unique_ptr<FunctionSymbols> symbols_;  // Read when code without unwind data is first met.
  BoundedCache<CompactRule> rules_;
  BoundedCache<CallSite> calls_;
  BoundedCache<WayIn> ways_;
  BoundedCache<bool> frame_pointers_;
  BoundedCache<GoFrame> go_frames_;
};

}  // namespace xprof
