// The images that processes have mapped, under ids that are never reused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "target/base/check.h"
#include "target/record/file_losses.h"
#include "target/record/image.h"
#include "target/record/recorder_limits.h"
#include "target/record/stream_writer.h"
#include "target/unwind/code_map.h"

namespace xprof {

// The one frame of an image that ImageTable::AddNamed() has made.
inline Frame FrameOfNamedImage(uint32_t image) { return {/*offset=*/0, image, /*is_return=*/false}; }

// An image that nothing maps any more is kept only while the host awaits it, or while it is among the few
// that ran last. A sweep finds the others, and retires them.
//
// It reads no file. For one thread at a time.
class ImageTable {
 public:
  ImageTable(StreamWriter& writer, const IdleImageLimits& limits);

  // `source` is what OpenMapping() has given for the mapping.
  CodeRegion AddMapping(uint64_t time_ns, uint32_t pid, const Mapping& mapping, const MappedImage& source);
  // Takes the mapping for one of a file, whatever its path is.
  CodeRegion AddFile(uint64_t time_ns, const Mapping& mapping, const MappedImage& source);
  uint32_t AddGeneratedObject(uint64_t time_ns, std::shared_ptr<const ByteSource> object);
  uint32_t AddDeviceModule(uint64_t time_ns, std::shared_ptr<const ByteSource> module);
  uint32_t AddNamed(const std::string& module, const std::string& function);

  // Null for an image that has been retired.
  Image* Find(uint32_t id) const { return id < images_.size() ? images_[id].get() : nullptr; }
  // For an image that is known not to have been retired.
  Image& Get(uint32_t id) const;
  // Changes whenever an image may have been lost, retired or stripped of its unwind data.
  uint64_t revision() const { return revision_; }

  // Writes the image's record if this epoch lacks it. False if the image has no identity yet.
  XPROF_MUST_USE bool Declare(uint32_t id);
  // The host's answers to an offer.
  void OnDeclined(uint32_t id);
  void OnSent(uint32_t id);
  // Whether large copies wait for records that the host has not been sent yet. Asking clears it.
  bool TakeUrgency();

  // Its bytes can no longer be had. Unwind data that has been read stays.
  void Lose(Image& image, FileLoss loss);
  void CountSample(uint32_t id);
  std::vector<NoteRecord> NotesOnLosses(uint64_t all_samples) const;

  // A sweep is these three steps: its start, a mark for each image that is mapped, and its end.
  void StartSweep() { ++sweep_; }
  void MarkMapped(uint32_t id);
  Released EndSweep();
  uint64_t sweep() const { return sweep_; }
  // How many images a sweep has to look at.
  size_t retirable_count() const { return retirable_.size(); }

 private:
  Image& Intern(ImageKind kind, const std::string& name, const MappedImage& source, uint64_t time_ns);
  void Offer(Image& image);
  void NoticeChanges(Image& image);
  void Retire(Image& image);

  StreamWriter& writer_;
  const IdleImageLimits limits_;

  std::vector<std::unique_ptr<Image>> images_;  // By id.
  std::map<ImageKey, uint32_t> ids_;
  std::vector<uint32_t> retirable_;  // The files and anonymous images that have not been retired.

  uint64_t sweep_ = 1;
  uint64_t revision_ = 0;
  uint64_t unsent_bytes_ = 0;  // Of the copies that were offered since the last urgent flush.
  FileLosses retired_losses_;
  Released released_;  // Since the last sweep.
};

}  // namespace xprof
