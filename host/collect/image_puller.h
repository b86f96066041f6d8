// Fetches, while the run goes on, each sampled binary that this machine lacks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "host/symbols/image_store.h"
#include "target/protocol/link.h"

namespace xprof {

class ImagePuller {
 public:
  // With `cache_all`, even binaries that are here are copied, since they may be rebuilt before they are read.
  ImagePuller(Link& link, ImageStore& store, bool cache_all);
  ImagePuller(const ImagePuller&) = delete;
  ImagePuller& operator=(const ImagePuller&) = delete;
  // Waits for what was asked for.
  ~ImagePuller();

  void Want(const ImageRecord& image);

 private:
  void Run();
  void Obtain(const ImageRecord& image);
  std::shared_ptr<FileSource> Pull(const ImageRecord& image, uint64_t max_bytes);

  Link& link_;
  ImageStore& store_;
  const bool cache_all_;
  uint64_t pulled_bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> seen_;
  std::deque<ImageRecord> wanted_;
  std::atomic<bool> is_closing_ = false;
  std::thread thread_;
};

}  // namespace xprof
