#include "host/collect/image_puller.h"

#include <fmt/format.h>

#include <cerrno>

#include "host/base/console.h"
#include "target/base/text.h"
#include "target/link/messages.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxKernelSymbolBytes = uint64_t{128} << 20;
constexpr size_t kMaxPathBytes = 4096;
constexpr uint64_t kBytesPerMebibyte = uint64_t{1} << 20;

// The agent does not know the size of /proc/kallsyms until it has read it.
uint64_t MostBytesOf(const ImageRecord& image) {
  return image.kind == ImageKind::kKernel ? kMaxKernelSymbolBytes : image.size;
}

}  // namespace

ImagePuller::ImagePuller(Link& link, ImageStore& store, bool cache_all, const PullLimits& limits)
    : link_(link), store_(store), cache_all_(cache_all), limits_(limits), thread_([this] { Run(); }) {}

ImagePuller::~ImagePuller() { Stop(); }

void ImagePuller::Stop() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void ImagePuller::Want(const ImageRecord& image) {
  if (!IsWellFormedIdentity(image.identity) || image.path.size() > kMaxPathBytes) return;

  const Obstacle obstacle = Enqueue(image);
  if (!obstacle) return;
  Decline(image);
  CountFailure(image, *obstacle);
}

ImagePuller::Obstacle ImagePuller::Enqueue(const ImageRecord& image) {
  const std::lock_guard lock(mutex_);
  const Offer offer(image.id, image.is_transient);
  if (offers_.contains(offer)) return std::nullopt;  // Each epoch of the stream declares its images again.
  if (offers_.size() >= limits_.run_images) return fmt::format("a run takes {} at most", limits_.run_images);

  offers_.insert(offer);
  if (wanted_.size() >= limits_.waiting_images) {
    return fmt::format("{} were waiting for the link", limits_.waiting_images);
  }
  wanted_.push_back(image);
  changed_.notify_one();
  return std::nullopt;
}

std::vector<std::string> ImagePuller::Finish() {
  Stop();
  std::vector<std::string> warnings;
  for (const auto& [cause, failure] : failures_) {
    const std::string others = failure.count > 1 ? fmt::format(" and {} more", failure.count - 1) : "";
    warnings.push_back(
        fmt::format("Sampled binaries were not fetched ({}{}): {}. For their names, run "
                    "'xprof -finalize -search-dir DIR' with a directory that holds them.",
                    failure.example, others, cause));
  }
  if (cache_all_) {
    const std::optional<std::string> risk = store_.TrimForDeferredResult();
    if (risk) warnings.push_back(*risk);
  }
  return warnings;
}

// Empty once the puller is closing and has nothing left to do.
std::optional<ImageRecord> ImagePuller::AwaitWantedImage() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_closing_ || !wanted_.empty(); });
  if (wanted_.empty()) return std::nullopt;

  ImageRecord image = std::move(wanted_.front());
  wanted_.pop_front();
  return image;
}

void ImagePuller::Run() {
  while (const std::optional<ImageRecord> image = AwaitWantedImage()) Obtain(*image);
}

void ImagePuller::Obtain(const ImageRecord& image) {
  if (FindHereAndKeep(image)) {
    Decline(image);
    return;
  }

  // The claim waits while another process is fetching the same build, which is then in the cache.
  const UniqueFd claim = store_.Claim(image);
  if (store_.PinIfCached(image)) {
    Decline(image);
    return;
  }

  if (const Obstacle limit = CheckLimits(image)) {
    Decline(image);
    CountFailure(image, *limit);
    return;
  }
  if (const Obstacle failure = Pull(image)) CountFailure(image, *failure);
}

// Whether this machine has the build. It is copied only if it may be gone by the time that it is read, and no
// descriptor is kept of it: the agent offers it again if the app deletes it.
bool ImagePuller::FindHereAndKeep(const ImageRecord& image) {
  const Build build(image.identity, image.size);
  if (copied_.contains(build)) return true;
  if (!image.is_transient && found_.contains(build)) return true;
  if (store_.PinIfCached(image)) {
    copied_.insert(build);
    return true;
  }

  const FoundImage found = image.is_transient ? store_.FindElsewhere(image) : store_.Find(image);
  if (!found.file || found.file->size() < image.size) return false;
  found_.insert(build);

  // A search directory may be the very one that the app empties.
  std::error_code ignored;
  const bool may_vanish = image.is_transient && fs::equivalent(found.path, image.path, ignored);
  if (!cache_all_ && !may_vanish) return true;

  const UniqueFd claim = store_.Claim(image);
  if (store_.PinIfCached(image)) {
    copied_.insert(build);
  } else {
    AddToStore(image, *found.file);  // If that fails, the file itself may still do.
  }
  return true;
}

ImagePuller::Obstacle ImagePuller::CheckLimits(const ImageRecord& image) const {
  if (MostBytesOf(image) > limits_.image_bytes) {
    return fmt::format("a file may have {} MiB at most", limits_.image_bytes / kBytesPerMebibyte);
  }
  if (pulled_bytes_ + MostBytesOf(image) > limits_.run_bytes) {
    return fmt::format("a run takes {} MiB at most", limits_.run_bytes / kBytesPerMebibyte);
  }
  return std::nullopt;
}

// A file that the target could not read, or that a lost link withheld, is no obstacle here. The diagnosis
// reports it later, if it holds many samples.
ImagePuller::Obstacle ImagePuller::Pull(const ImageRecord& image) {
  UniqueFd file = AnonymousFile();
  Obstacle obstacle;
  if (!file) obstacle = "this machine could not open a file (" + ErrnoText(errno) + ")";

  // After an obstacle the rest is still received, or it would be taken for the start of the next file.
  link_.SendControl(FileRequest{.image = image.id});
  Progress progress;
  uint64_t size = 0;
  std::string part;
  for (;;) {
    if (!link_.Receive(Channel::kFiles, part)) return std::nullopt;
    if (part.empty()) break;

    size += part.size();
    pulled_bytes_ += part.size();
    if (!obstacle && size > MostBytesOf(image)) obstacle = "the target sent more than it had announced";
    if (!obstacle && !WriteAll(file.get(), part)) {
      obstacle = "this machine could not hold them (" + ErrnoText(errno) + ")";
    }
    // Until the run is over, the terminal is the app's.
    if (is_closing_) progress.Show("Fetching " + BaseName(image.path), size, image.size);
  }

  if (obstacle) return obstacle;
  if (size == 0 || size < image.size) return std::nullopt;
  return AddToStore(image, FileSource(std::move(file), size));
}

ImagePuller::Obstacle ImagePuller::AddToStore(const ImageRecord& image, const ByteSource& file) {
  const std::optional<Error> refusal = store_.KeepCopy(image, file);
  if (refusal) return refusal->CauseAndRemedy();
  copied_.emplace(image.identity, image.size);
  return std::nullopt;
}

void ImagePuller::Decline(const ImageRecord& image) {
  link_.SendControl(FileRequest{.image = image.id, .is_declined = true});
}

void ImagePuller::CountFailure(const ImageRecord& image, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  Failure& failure = failures_[cause];
  if (failure.count == 0) failure.example = BaseName(image.path);
  ++failure.count;
}

}  // namespace xprof
