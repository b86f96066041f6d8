#include "target/record/mapping_changes.h"

#include "target/base/text.h"
#include "target/record/code_recognition.h"
#include "target/record/image_reading.h"
#include "target/record/mapping_paths.h"
#include "target/record/process_snapshot.h"

namespace xprof {
namespace {

bool IsUnknownCode(const ImageTable& images, const CodeRegion& region) {
  const Image* image = images.Find(region.image);
  return region.is_anonymous || image == nullptr || image->IsUnreadable();
}

bool IsWorthSearching(const ImageTable& images, const CodeRegion& region, const Mapping& mapping) {
  // "[v" starts the names of the vDSO and its kin.
  const bool is_from_kernel = StartsWith(mapping.path, "[v") || mapping.path == "[stack]";
  return IsUnknownCode(images, region) && !is_from_kernel && !IsJitDump(mapping.path);
}

// Whether the mapping shows the same part of the same file as the earlier region did.
bool IsSameFile(const Image& earlier_image, const CodeRegion& earlier, const Mapping& mapping) {
  return earlier_image.inode == mapping.inode &&
         earlier_image.record.path == WithoutDeletedMark(mapping.path) &&
         earlier.OffsetOf(mapping.start) == mapping.file_offset;
}

void RemoveReplacedCode(const std::vector<RecognizedRegion>& replaced, RecognizedCode& recognized) {
  for (const RecognizedRegion& known : replaced) recognized.Remove(known);
  if (!replaced.empty()) recognized.ResetBackoff();
}

// A full list of mappings repeats most of the last one, and this tells what is new in it.
class MappingListUpdate {
 public:
  MappingListUpdate(const ImageTable& images, ProcessCode& code)
      : images_(images), code_(code), before_(code.space) {
    code_.space.ForgetMappings();
  }

  void Map(const Mapping& mapping, CodeRegion region) {
    CodeRegion earlier;
    const Image* earlier_image =
        before_.FindMapping(mapping.start, earlier) ? images_.Find(earlier.image) : nullptr;
    const bool is_same_file = earlier_image != nullptr && IsSameFile(*earlier_image, earlier, mapping);
    if (is_same_file && IsUnknownCode(images_, region)) {
      region.image = earlier.image;  // It was opened before it was deleted.
    }
    code_.space.Map(region);
    if (is_same_file || !IsWorthSearching(images_, region, mapping)) return;

    // A bundle is best opened before the process closes it. Memory will still be there at the first sample.
    if (!region.is_anonymous) unreadable_files_.push_back(region);
    const bool replaces_file = earlier_image != nullptr && !IsUnknownCode(images_, earlier);
    if (replaces_file) code_.recognized.ResetBackoff();
  }

  const std::vector<CodeRegion>& unreadable_files() const { return unreadable_files_; }

 private:
  const ImageTable& images_;
  ProcessCode& code_;
  const AddressSpace before_;
  std::vector<CodeRegion> unreadable_files_;
};

}  // namespace

void ApplyMapping(RecorderContext& context, uint64_t time_ns, TaskId task, const Mapping& mapping) {
  const MappedImage source = OpenMapping(context, time_ns, task, mapping);
  ProcessSnapshot process(context, time_ns, task);
  process.Take(context.state.Lock());
  const std::vector<RecognizedRegion> replaced = FindReplacedCode(process, mapping.start, mapping.end);

  CodeRegion region;
  {
    const LockedState state = context.state.Lock();
    const ImageTable& images = state->model.images();
    ProcessCode& code = process.EditMappings(state);
    CodeRegion earlier;
    const bool replaces_file =
        code.space.FindMapping(mapping.start, earlier) && !IsUnknownCode(images, earlier);

    region = state->model.RegionFor(time_ns, task.pid, mapping, source);
    code.space.Map(region);
    RemoveReplacedCode(replaced, code.recognized);
    if (!IsWorthSearching(images, region, mapping)) return;
    if (replaces_file || source.loss == FileLoss::kGone) code.recognized.ResetBackoff();
  }
  RecognizeNewMapping(process, region);
}

void ApplyAllMappings(RecorderContext& context, uint64_t time_ns, TaskId task,
                      const std::vector<Mapping>& mappings) {
  ProcessSnapshot process(context, time_ns, task);
  process.Take(context.state.Lock());
  const std::vector<RecognizedRegion> replaced = FindReplacedCode(process, 0, UINT64_MAX);
  const std::vector<MappedImage> sources = OpenMappings(context, time_ns, task, mappings);

  std::vector<CodeRegion> unreadable_files;
  {
    const LockedState state = context.state.Lock();
    ProcessCode& code = process.EditMappings(state);
    RemoveReplacedCode(replaced, code.recognized);
    MappingListUpdate update(state->model.images(), code);
    for (size_t index = 0; index < mappings.size(); ++index) {
      update.Map(mappings[index], state->model.RegionFor(time_ns, task.pid, mappings[index], sources[index]));
    }
    unreadable_files = update.unreadable_files();
  }

  // Each of them gets its search, however many have failed before.
  for (const CodeRegion& region : unreadable_files) {
    process.EditRecognized(context.state.Lock()).ResetBackoff();
    RecognizeNewMapping(process, region);
  }
}

}  // namespace xprof
