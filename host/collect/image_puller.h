// Fetches, while the run goes on, each sampled binary that this machine lacks or may soon lack. It answers
// every offer of the agent, which keeps the binary until then.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "host/symbols/store/image_store.h"
#include "target/link/link.h"

namespace xprof {

// How much a target, which may be hostile, can make this machine take.
struct PullLimits {
  uint64_t image_bytes = uint64_t{4} << 30;
  uint64_t run_bytes = uint64_t{16} << 30;
  size_t run_images = 500000;
  size_t waiting_images = 20000;
};

// Its own thread does the searching and fetching. The public methods are for the one thread that receives the
// stream, which therefore never waits for a file.
class ImagePuller {
 public:
  // With `cache_all`, even binaries that are here are copied, since they may be rebuilt before they are read.
  ImagePuller(Link& link, ImageStore& store, bool cache_all, const PullLimits& limits = {});
  ImagePuller(const ImagePuller&) = delete;
  ImagePuller& operator=(const ImagePuller&) = delete;
  ~ImagePuller();

  // For each image record of the stream.
  void Want(const ImageRecord& image);
  // Waits for what was asked for. Returns warnings about what could not be kept.
  std::vector<std::string> Finish();

 private:
  // A cause, for the user. It has no value if all is well.
  using Obstacle = std::optional<std::string>;
  using Build = std::pair<std::string, uint64_t>;  // An image's identity and size.
  // An image's id, and whether it is transient. The agent offers an image again when it turns transient.
  using Offer = std::pair<uint32_t, bool>;

  struct Failure {
    size_t count = 0;
    std::string example;  // The name of the first file.
  };

  Obstacle Enqueue(const ImageRecord& image);
  std::optional<ImageRecord> AwaitWantedImage();
  void Run();
  void Stop();
  void Obtain(const ImageRecord& image);
  bool FindHereAndKeep(const ImageRecord& image);
  Obstacle CheckLimits(const ImageRecord& image) const;
  Obstacle Pull(const ImageRecord& image);
  Obstacle AddToStore(const ImageRecord& image, const ByteSource& file);
  void Decline(const ImageRecord& image);
  void CountFailure(const ImageRecord& image, const std::string& cause);

  Link& link_;
  ImageStore& store_;
  const bool cache_all_;
  const PullLimits limits_;

  // Only the puller's own thread uses these.
  uint64_t pulled_bytes_ = 0;
  std::set<Build> found_;   // They are on this machine for now.
  std::set<Build> copied_;  // The store has a copy, so they are safe.

  std::mutex mutex_;  // For the next four.
  std::set<Offer> offers_;
  std::deque<ImageRecord> wanted_;
  std::map<std::string, Failure> failures_;  // By cause.
  std::atomic<bool> is_closing_ = false;     // It may also be read without the lock.
  std::condition_variable changed_;

  std::thread thread_;
};

}  // namespace xprof
