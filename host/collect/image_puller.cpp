#include "host/collect/image_puller.h"

#include "host/base/console.h"
#include "target/protocol/messages.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxImageBytes = uint64_t{4} << 30;
constexpr uint64_t kMaxKernelSymbolBytes = uint64_t{128} << 20;
constexpr uint64_t kMaxBytesPerRun = uint64_t{16} << 30;
constexpr size_t kMaxImages = 20000;
constexpr size_t kMaxPathBytes = 4096;

}  // namespace

ImagePuller::ImagePuller(Link& link, ImageStore& store, bool cache_all)
    : link_(link), store_(store), cache_all_(cache_all), thread_([this] { Run(); }) {}

ImagePuller::~ImagePuller() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void ImagePuller::Want(const ImageRecord& image) {
  if (!IsWellFormedIdentity(image.identity) || image.path.size() > kMaxPathBytes) return;
  const std::lock_guard lock(mutex_);
  if (seen_.size() < kMaxImages && seen_.insert(image.identity).second) wanted_.push_back(image);
  changed_.notify_one();
}

void ImagePuller::Run() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closing_ || !wanted_.empty(); });
    if (wanted_.empty()) return;
    const ImageRecord image = std::move(wanted_.front());
    wanted_.pop_front();
    lock.unlock();
    Obtain(image);
  }
}

// What cannot be had is reported later, if it holds a real share of the samples.
void ImagePuller::Obtain(const ImageRecord& image) {
  FoundImage found = store_.Find(image);
  if (found.file && found.file->size() >= image.size) {
    if (cache_all_ && !store_.PinIfCached(image)) store_.AddPulled(image, found.file);
    if (!found.is_copy) store_.Keep(image.identity, std::move(found));
    return;
  }
  const uint64_t max_bytes = image.kind == ImageKind::kKernel ? kMaxKernelSymbolBytes : image.size;
  if (max_bytes > kMaxImageBytes || pulled_bytes_ + max_bytes > kMaxBytesPerRun) return;
  if (const auto bytes = Pull(image, max_bytes)) store_.AddPulled(image, bytes);
}

std::shared_ptr<FileSource> ImagePuller::Pull(const ImageRecord& image, uint64_t max_bytes) {
  UniqueFd file = AnonymousFile();
  link_.SendControl(FileRequest{image.id});
  Progress progress;
  uint64_t size = 0;
  bool is_whole = true;
  for (std::string part; link_.Receive(Channel::kFiles, part); size += part.size()) {
    if (part.empty()) return is_whole ? std::make_shared<FileSource>(std::move(file), size) : nullptr;
    is_whole = is_whole && size + part.size() <= max_bytes && WriteAll(file.get(), part);
    pulled_bytes_ += part.size();
    // Until the run is over, the terminal is the app's.
    if (is_closing_) progress.Show("Fetching " + BaseName(image.path), size, image.size);
  }
  return nullptr;
}

}  // namespace xprof
