#include "target/record/recognized_code.h"

#include <algorithm>
#include <utility>

#include "target/base/posix.h"

namespace xprof {

const RecognizedRegion* RecognizedCode::At(uint64_t address) const {
  for (const RecognizedRegion& known : regions_) {
    if (known.region.Contains(address)) return &known;
  }
  return nullptr;
}

bool RecognizedCode::HasAnyIn(uint64_t start, uint64_t end) const {
  const auto overlaps = [&](const RecognizedRegion& known) { return known.Overlaps(start, end); };
  return std::any_of(regions_.begin(), regions_.end(), overlaps);
}

void RecognizedCode::Add(RecognizedRegion found) {
  // They are searched one by one for each frame in unknown code.
  constexpr size_t kMostRegions = 512;

  const auto is_replaced = [&](const RecognizedRegion& known) {
    return known.Overlaps(found.region.start, found.region.end);
  };
  regions_.erase(std::remove_if(regions_.begin(), regions_.end(), is_replaced), regions_.end());
  if (regions_.size() == kMostRegions) regions_.erase(regions_.begin());
  regions_.push_back(std::move(found));
}

void RecognizedCode::Remove(const RecognizedRegion& known) {
  const auto is_same = [&](const RecognizedRegion& own) { return own.excerpts == known.excerpts; };
  regions_.erase(std::remove_if(regions_.begin(), regions_.end(), is_same), regions_.end());
}

void RecognizedCode::SetCompared(const RecognizedRegion& known, uint64_t time_ns) {
  for (RecognizedRegion& own : regions_) {
    if (own.excerpts == known.excerpts) own.compared_ns = time_ns;
  }
}

bool RecognizedCode::IsSearchDue(const CodeRegion& unknown, uint64_t time_ns) const {
  const Backoff& backoff = unknown.is_anonymous ? anonymous_ : in_files_;
  return time_ns >= backoff.next_search_ns;
}

void RecognizedCode::CountFailedSearch(const CodeRegion& unknown, uint64_t time_ns) {
  // The first few searches may come while a loader is still at work.
  constexpr uint32_t kFailuresWithoutDelay = 6;
  constexpr uint32_t kMostDoublings = 11;  // To two seconds.

  Backoff& backoff = BackoffFor(unknown);
  ++backoff.failures;
  if (backoff.failures <= kFailuresWithoutDelay) return;
  const uint32_t doublings = std::min(backoff.failures - kFailuresWithoutDelay, kMostDoublings);
  backoff.next_search_ns = time_ns + (kMillisecond << doublings);
}

void RecognizedCode::ResetBackoff() {
  anonymous_ = {};
  in_files_ = {};
}

}  // namespace xprof
