// The code in one process that had to be searched for, because its mapping names no readable ELF file. Most
// such code comes from a JIT compiler and is never found, so failed searches are repeated ever more seldom.
#pragma once

#include <memory>
#include <vector>

#include "target/record/image_table.h"

namespace xprof {

class RecognizedCode {
 public:
  // One moment of the process.
  struct Context {
    uint64_t time_ns;
    TaskId task;
    ImageFiles& files;
    ImageTable& images;
  };

  // For an address in `unknown`, whose image is anonymous or unreadable. Null when the code is not found.
  const CodeRegion* Find(const Context& context, const CodeRegion& unknown, uint64_t address);
  // Searches at once, since the process may be gone when its first sample arrives.
  void SearchEarly(const Context& context, const CodeRegion& unknown);
  // After the addresses were mapped anew, which may have left their bytes as they were.
  void Recheck(const Context& context, uint64_t start, uint64_t end);
  // After something has happened that a JIT compiler does not do.
  void RenewHope() { anonymous_ = in_files_ = {}; }

  template <typename Visit>
  void ForEachRegion(const Visit& visit) const {
    for (const Entry& entry : entries_) visit(entry.region);
  }

 private:
  struct Entry {
    CodeRegion region;
    std::shared_ptr<const std::vector<Witness>> witnesses;  // Children share them.
    bool is_writable;
    uint64_t checked_ns;
  };

  struct Backoff {
    uint32_t failures = 0;
    uint64_t next_ns = 0;
  };

  bool Search(const Context& context, const CodeRegion& unknown, uint64_t address, FoundCode& found);
  void Add(const Context& context, FoundCode found);
  bool HoldsStill(const Context& context, Entry& entry);

  std::vector<Entry> entries_;
  Backoff anonymous_;
  Backoff in_files_;
  // Code was overwritten at some time before this, so memory says nothing of earlier samples.
  uint64_t overwritten_ns_ = 0;
};

}  // namespace xprof
