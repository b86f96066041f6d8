// Fetches, while the run goes on, each sampled binary that this machine lacks or may soon lack. It answers
// every offer of the agent, which keeps the binary until then.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "host/symbols/image_store.h"
#include "target/link/link.h"

namespace xprof {

// What a target can make this machine take.
struct PullLimits {
  uint64_t image_bytes = uint64_t{4} << 30;
  uint64_t run_bytes = uint64_t{16} << 30;
  size_t run_images = 500000;
  size_t waiting_images = 20000;
};

class ImagePuller {
 public:
  // With `cache_all`, even binaries that are here are copied, since they may be rebuilt before they are read.
  ImagePuller(Link& link, ImageStore& store, bool cache_all, const PullLimits& limits = {});
  ImagePuller(const ImagePuller&) = delete;
  ImagePuller& operator=(const ImagePuller&) = delete;
  ~ImagePuller();

  void Want(const ImageRecord& image);
  // Waits for what was asked for. Returns warnings about what could not be kept.
  std::vector<std::string> Finish();

 private:
  struct Failure {
    size_t count = 0;
    std::string example;
  };

  void Run();
  void Stop();
  void Obtain(const ImageRecord& image);
  bool IsHere(const ImageRecord& image);
  std::string WhyNotToPull(const ImageRecord& image) const;
  // Returns why that failed, or nothing.
  std::string Pull(const ImageRecord& image);
  void Decline(const ImageRecord& image);
  void CountFailure(const ImageRecord& image, const std::string& cause);

  Link& link_;
  ImageStore& store_;
  const bool cache_all_;
  const PullLimits limits_;
  uint64_t pulled_bytes_ = 0;
  // By identity and size: those that are here for now, and those that are safe.
  std::set<std::pair<std::string, uint64_t>> found_;
  std::set<std::pair<std::string, uint64_t>> copied_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::pair<uint32_t, bool>> offers_;  // An image is offered again when it turns transient.
  std::deque<ImageRecord> wanted_;
  std::map<std::string, Failure> failures_;  // By cause.
  std::atomic<bool> is_closing_ = false;
  std::thread thread_;
};

}  // namespace xprof
