#include "target/record/recognized_code.h"

#include <algorithm>

namespace xprof {

const CodeRegion* RecognizedCode::Find(const Context& context, const CodeRegion& unknown, uint64_t address) {
  const auto entry = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& known) { return known.region.Contains(address); });
  if (entry != entries_.end()) {
    if (HoldsStill(context, *entry)) return &entry->region;
    entries_.erase(entry);
  }
  FoundCode found;
  if (context.time_ns < overwritten_ns_ || !Search(context, unknown, address, found)) return nullptr;
  Add(context, std::move(found));
  return entries_.back().region.Contains(address) ? &entries_.back().region : nullptr;
}

bool RecognizedCode::HoldsStill(const Context& context, Entry& entry) {
  constexpr uint64_t kCheckIntervalNs = kMillisecond;
  const Image* image = context.images.Find(entry.region.image);
  if (image == nullptr || image->IsUnreadable()) return false;
  // A check vouches for all the samples that were taken before it.
  if (!entry.is_writable || context.time_ns < entry.checked_ns + kCheckIntervalNs) return true;
  entry.checked_ns = context.files.PresentNs();
  if (context.files.Hear(context.task, *entry.witnesses) != Testimony::kChanged) return true;
  overwritten_ns_ = entry.checked_ns;
  return false;
}

void RecognizedCode::SearchEarly(const Context& context, const CodeRegion& unknown) {
  const bool is_known = std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.region.start < unknown.end && unknown.start < entry.region.end;
  });
  FoundCode found;
  if (is_known || !Search(context, unknown, unknown.start, found)) return;
  // The process may be in the middle of filling writable memory.
  if (!found.is_writable) Add(context, std::move(found));
}

void RecognizedCode::Recheck(const Context& context, uint64_t start, uint64_t end) {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const bool is_touched = entry->region.start < end && start < entry->region.end;
    if (!is_touched || context.files.Hear(context.task, *entry->witnesses) == Testimony::kSame) {
      ++entry;
      continue;
    }
    entry = entries_.erase(entry);
    RenewHope();
  }
}

bool RecognizedCode::Search(const Context& context, const CodeRegion& unknown, uint64_t address,
                            FoundCode& found) {
  constexpr uint32_t kFreeFailures = 6;
  constexpr uint32_t kMostDoublings = 11;  // To two seconds.
  Backoff& backoff = unknown.is_anonymous ? anonymous_ : in_files_;
  if (context.time_ns < backoff.next_ns) return false;
  const Image& image = *context.images.Find(unknown.image);
  const Mapping mapping{unknown.start, unknown.end, unknown.start_offset, image.inode, image.record.path};
  if (context.files.SearchCode(context.time_ns, context.task, mapping, address, found)) {
    backoff = {};
    return true;
  }
  if (++backoff.failures > kFreeFailures)
    backoff.next_ns =
        context.time_ns + (kMillisecond << std::min(backoff.failures - kFreeFailures, kMostDoublings));
  return false;
}

void RecognizedCode::Add(const Context& context, FoundCode found) {
  constexpr size_t kMostEntries = 512;
  const CodeRegion region = context.images.RegionFor(context.time_ns, found.mapping, std::move(found.image));
  const auto overlaps = [&](const Entry& entry) {
    return entry.region.start < region.end && region.start < entry.region.end;
  };
  entries_.erase(std::remove_if(entries_.begin(), entries_.end(), overlaps), entries_.end());
  if (entries_.size() == kMostEntries) entries_.erase(entries_.begin());
  entries_.push_back({region, std::make_shared<std::vector<Witness>>(std::move(found.witnesses)),
                      found.is_writable, context.files.PresentNs()});
}

}  // namespace xprof
