// Large buffers that are used over and over, which spares the page faults of fresh memory.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace xprof {

// Any thread may use it. It must outlive its blocks.
class BlockPool {
 public:
  static constexpr size_t kBlockBytes = size_t{256} << 10;  // Several of the largest records.

  // An empty string, whose bytes stay in place until it holds more than kBlockBytes. It comes back to the
  // pool when its last owner lets go.
  std::shared_ptr<std::string> Take();

 private:
  std::unique_ptr<std::string> TakeSpareOrNew();
  void GiveBack(std::string* block);

  std::mutex mutex_;
  std::vector<std::unique_ptr<std::string>> spare_blocks_;
};

}  // namespace xprof
