// Copies of uploaded apps and libraries, which stay on the target so that they need not be sent again.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace xprof {

struct StorageRoom {
  uint64_t free_bytes = 0;
  // The machine's whole memory if the files lie in it, as a card's do. Zero for a disk.
  uint64_t memory_bytes = 0;
};

// How much the copies may take in all, when they take `kept_bytes` now.
uint64_t UploadBudget(const StorageRoom& room, uint64_t kept_bytes);

// Each copy is named after its hash. A run never uses one in place, and gets no hard link either, whose
// making and removal would look like a change of the file to every other run. So runs need no locks: any of
// them may remove any copy at any time.
//
// Nothing here is an error, since the host can always send the file.
class KeptUploads {
 public:
  explicit KeptUploads(std::string directory) : directory_(std::move(directory)) {}

  // Makes the file at `path` from the copy with that hash. If there is no sound one, it returns false, and
  // gives up other copies as far as the upload of `size` bytes needs their room.
  bool Restore(const std::string& hash, uint64_t size, const std::string& path) const;

  // Copies the file if it fits the budget, for which the copies that were used longest ago make way.
  void Keep(const std::string& path) const;
  void KeepWithin(const std::string& path, uint64_t budget_bytes) const;

 private:
  std::string directory_;
};

}  // namespace xprof
