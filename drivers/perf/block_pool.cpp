#include "drivers/perf/block_pool.h"

#include <utility>

namespace xprof {

std::shared_ptr<std::string> BlockPool::Take() {
  std::unique_ptr<std::string> block = TakeSpareOrNew();
  block->clear();
  block->reserve(kBlockBytes);
  return {block.release(), [this](std::string* used) { GiveBack(used); }};
}

std::unique_ptr<std::string> BlockPool::TakeSpareOrNew() {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (spare_blocks_.empty()) return std::make_unique<std::string>();

  std::unique_ptr<std::string> block = std::move(spare_blocks_.back());
  spare_blocks_.pop_back();
  return block;
}

void BlockPool::GiveBack(std::string* block) {
  const std::lock_guard<std::mutex> lock(mutex_);
  spare_blocks_.emplace_back(block);
}

}  // namespace xprof
