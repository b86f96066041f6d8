// What is known of the code in one process whose mappings name no readable ELF file.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "target/record/image_files.h"
#include "target/unwind/code_map.h"

namespace xprof {

// A stretch of such code, and the binary that was found for it.
struct RecognizedRegion {
  bool Overlaps(uint64_t start, uint64_t end) const { return region.start < end && start < region.end; }

  CodeRegion region;
  // For noticing that other code has taken its place. Copies of this struct share them.
  std::shared_ptr<const std::vector<CodeExcerpt>> excerpts;
  bool is_writable = false;
  uint64_t compared_ns = 0;  // When memory last held the excerpts.
};

// A plain value, which code_recognition.h fills. Most unknown code comes from a JIT compiler and is never
// found, so it also keeps count of failed searches, which are then repeated ever more seldom.
class RecognizedCode {
 public:
  const std::vector<RecognizedRegion>& regions() const { return regions_; }
  // Null if nothing was recognized there.
  const RecognizedRegion* At(uint64_t address) const;
  bool HasAnyIn(uint64_t start, uint64_t end) const;

  // Replaces whatever it overlaps.
  void Add(RecognizedRegion found);
  // These take a copy of one of the regions, and do nothing if it has been replaced since.
  void Remove(const RecognizedRegion& known);
  void SetCompared(const RecognizedRegion& known, uint64_t time_ns);

  // Code was overwritten at some time before `time_ns`, so memory says nothing of earlier samples.
  void SetOverwritten(uint64_t time_ns) { overwritten_ns_ = time_ns; }
  bool WasOverwrittenAfter(uint64_t time_ns) const { return time_ns < overwritten_ns_; }

  // `unknown` is the mapping to search in.
  bool IsSearchDue(const CodeRegion& unknown, uint64_t time_ns) const;
  void CountFailedSearch(const CodeRegion& unknown, uint64_t time_ns);
  void CountSuccessfulSearch(const CodeRegion& unknown) { BackoffFor(unknown) = {}; }
  // After something has happened that a JIT compiler does not do.
  void ResetBackoff();

 private:
  struct Backoff {
    uint32_t failures = 0;
    uint64_t next_search_ns = 0;
  };

  Backoff& BackoffFor(const CodeRegion& unknown) { return unknown.is_anonymous ? anonymous_ : in_files_; }

  std::vector<RecognizedRegion> regions_;  // Disjoint, and the oldest first.
  Backoff anonymous_;
  Backoff in_files_;
  uint64_t overwritten_ns_ = 0;
};

}  // namespace xprof
