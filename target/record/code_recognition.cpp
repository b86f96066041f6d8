#include "target/record/code_recognition.h"

#include <memory>
#include <utility>

#include "target/base/posix.h"

namespace xprof {
namespace {

enum class SearchOccasion : uint8_t {
  kSample,      // The code is running.
  kNewMapping,  // The process may be in the middle of filling it, if it is writable.
};

Mapping MappingOfRegion(const CodeRegion& region, const Image& image) {
  Mapping mapping;
  mapping.start = region.start;
  mapping.end = region.end;
  mapping.file_offset = region.start_offset;
  mapping.inode = image.inode;
  mapping.path = image.record.path;
  return mapping;
}

void SearchForBinary(ProcessSnapshot& process, const CodeRegion& unknown, uint64_t address,
                     SearchOccasion occasion) {
  const uint64_t time_ns = process.time_ns();
  if (!process.code().recognized.IsSearchDue(unknown, time_ns)) return;

  // One search at a time in a process bounds the descriptors and copies that its threads cause together.
  FoundCode found;
  LockedState state = process.context().state.Lock();
  bool& is_being_searched = process.process(state).is_being_searched;
  state.WaitWhile(is_being_searched);
  process.Refresh(state);
  const RecognizedCode& latest = process.code().recognized;
  if (latest.At(address) != nullptr || !latest.IsSearchDue(unknown, time_ns)) return;

  ImageFiles& files = process.context().files;
  const Mapping mapping = MappingOfRegion(unknown, state->model.images().Get(unknown.image));
  bool is_found = false;
  state.RunUnlocked(is_being_searched,
                    [&] { is_found = files.SearchCode(time_ns, process.task(), mapping, address, found); });

  RecognizedCode& recognized = process.EditRecognized(state);
  if (!is_found) {
    recognized.CountFailedSearch(unknown, time_ns);
    return;
  }
  recognized.CountSuccessfulSearch(unknown);
  if (occasion == SearchOccasion::kNewMapping && found.is_writable) return;

  RecognizedRegion known;
  known.region = state->model.images().AddFile(time_ns, found.mapping, found.image);
  known.excerpts = std::make_shared<std::vector<CodeExcerpt>>(std::move(found.excerpts));
  known.is_writable = found.is_writable;
  known.compared_ns = files.PresentNs();
  recognized.Add(std::move(known));
}

// Whether the region is still the code that it was taken for. If not, it is removed.
bool ConfirmRegion(ProcessSnapshot& process, const RecognizedRegion& known) {
  // A comparison vouches for all samples that were taken before it, and for those of this long after it.
  constexpr uint64_t kTrustedNs = kMillisecond;

  RecorderContext& context = process.context();
  const KnownImage* image = process.FindImage(known.region.image);
  if (image == nullptr || image->is_unreadable) {
    const LockedState state = context.state.Lock();
    process.EditRecognized(state).Remove(known);
    return false;
  }
  if (!known.is_writable || process.time_ns() < known.compared_ns + kTrustedNs) return true;

  const uint64_t present_ns = context.files.PresentNs();
  const MemoryMatch match = context.files.CompareWithMemory(process.task(), *known.excerpts);

  const LockedState state = context.state.Lock();
  RecognizedCode& recognized = process.EditRecognized(state);
  if (match == MemoryMatch::kChanged) {
    recognized.Remove(known);
    recognized.SetOverwritten(present_ns);
    return false;
  }
  recognized.SetCompared(known, present_ns);
  return true;
}

}  // namespace

const CodeRegion* RecognizeCode(ProcessSnapshot& process, const CodeRegion& unknown, uint64_t address) {
  const RecognizedRegion* known = process.code().recognized.At(address);
  if (known != nullptr && ConfirmRegion(process, *known)) return &known->region;
  if (process.code().recognized.WasOverwrittenAfter(process.time_ns())) return nullptr;

  SearchForBinary(process, unknown, address, SearchOccasion::kSample);
  const RecognizedRegion* found = process.code().recognized.At(address);
  return found != nullptr ? &found->region : nullptr;
}

void RecognizeNewMapping(ProcessSnapshot& process, const CodeRegion& unknown) {
  if (process.code().recognized.HasAnyIn(unknown.start, unknown.end)) return;
  SearchForBinary(process, unknown, unknown.start, SearchOccasion::kNewMapping);
}

std::vector<RecognizedRegion> FindReplacedCode(const ProcessSnapshot& process, uint64_t start, uint64_t end) {
  std::vector<RecognizedRegion> replaced;
  for (const RecognizedRegion& known : process.code().recognized.regions()) {
    if (!known.Overlaps(start, end)) continue;
    const MemoryMatch match = process.context().files.CompareWithMemory(process.task(), *known.excerpts);
    if (match != MemoryMatch::kSame) replaced.push_back(known);
  }
  return replaced;
}

}  // namespace xprof
