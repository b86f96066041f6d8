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
  std::unique_lock lock(mutex_);
  const std::pair offer(image.id, image.is_transient);
  if (offers_.contains(offer)) return;
  const bool is_too_many = offers_.size() >= limits_.run_images;
  if (!is_too_many) offers_.insert(offer);
  if (!is_too_many && wanted_.size() < limits_.waiting_images) {
    wanted_.push_back(image);
    changed_.notify_one();
    return;
  }
  lock.unlock();
  Decline(image);
  CountFailure(image, is_too_many ? fmt::format("a run takes {} at most", limits_.run_images)
                                  : fmt::format("{} were waiting for the link", limits_.waiting_images));
}

std::vector<std::string> ImagePuller::Finish() {
  Stop();
  std::vector<std::string> warnings;
  for (const auto& [cause, failure] : failures_) {
    const std::string others = failure.count > 1 ? fmt::format(" and {} more", failure.count - 1) : "";
    warnings.push_back(
        fmt::format("Sampled binaries were not fetched ({}{}): {}. For their names, run 'xprof -finalize "
                    "-search-dir DIR' "
                    "with a directory that holds them.",
                    failure.example, others, cause));
  }
  const std::string risk = cache_all_ ? store_.PrepareToDefer() : "";
  if (!risk.empty()) warnings.push_back(risk);
  return warnings;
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

void ImagePuller::Obtain(const ImageRecord& image) {
  if (IsHere(image)) return Decline(image);
  const UniqueFd claim = store_.Claim(image);
  if (store_.PinIfCached(image)) return Decline(image);  // Another process was fetching it.
  std::string problem = WhyNotToPull(image);
  if (problem.empty()) {
    problem = Pull(image);
  } else {
    Decline(image);
  }
  if (!problem.empty()) CountFailure(image, problem);
}

// No descriptor is kept of a file that is here. The agent offers it again if the app deletes it.
bool ImagePuller::IsHere(const ImageRecord& image) {
  const std::pair build(image.identity, image.size);
  if (copied_.contains(build) || (!image.is_transient && found_.contains(build))) return true;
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
  if (store_.PinIfCached(image) || store_.AddPulled(image, found.file).empty()) copied_.insert(build);
  return true;
}

std::string ImagePuller::WhyNotToPull(const ImageRecord& image) const {
  if (MostBytesOf(image) > limits_.image_bytes)
    return fmt::format("a file may have {} MiB at most", limits_.image_bytes >> 20);
  if (pulled_bytes_ + MostBytesOf(image) > limits_.run_bytes)
    return fmt::format("a run takes {} MiB at most", limits_.run_bytes >> 20);
  return {};
}

// What the target could not read, or a lost link withheld, is reported later if it holds many samples.
std::string ImagePuller::Pull(const ImageRecord& image) {
  UniqueFd file = AnonymousFile();
  std::string problem;
  if (!file) problem = "this machine could not open a file (" + ErrnoText(errno) + ")";
  link_.SendControl(FileRequest{image.id});
  Progress progress;
  uint64_t size = 0;
  for (std::string part;;) {
    if (!link_.Receive(Channel::kFiles, part)) return {};
    if (part.empty()) break;
    size += part.size();
    pulled_bytes_ += part.size();
    if (problem.empty() && size > MostBytesOf(image)) problem = "the target sent more than it had announced";
    if (problem.empty() && !WriteAll(file.get(), part))
      problem = "this machine could not hold them (" + ErrnoText(errno) + ")";
    // Until the run is over, the terminal is the app's.
    if (is_closing_) progress.Show("Fetching " + BaseName(image.path), size, image.size);
  }
  if (!problem.empty() || size == 0 || size < image.size) return problem;
  problem = store_.AddPulled(image, std::make_shared<FileSource>(std::move(file), size));
  if (problem.empty()) copied_.emplace(image.identity, image.size);
  return problem;
}

void ImagePuller::Decline(const ImageRecord& image) {
  link_.SendControl(FileRequest{.image = image.id, .is_declined = true});
}

void ImagePuller::CountFailure(const ImageRecord& image, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  Failure& failure = failures_[cause];
  if (failure.count++ == 0) failure.example = BaseName(image.path);
}

}  // namespace xprof
