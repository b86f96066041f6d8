// The bytes of a mapped binary, by the best way that remains: a copy, an open descriptor, or its path.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "drivers/files/file_origin.h"

namespace xprof {

class KeptFile final : public LiveFile {
 public:
  struct Facts {
    std::string build_id;
    uint64_t loaded_bytes;  // Where its last segment ends.
  };

  // The binary is `size` bytes at `offset` of the file. An origin without paths stands for process memory.
  KeptFile(FileOrigin origin, uint64_t offset, uint64_t size, Facts facts);

  uint64_t size() const override { return size_; }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override;
  State state() const override;
  void SetAwaited(bool is_awaited) override { is_awaited_ = is_awaited; }
  const std::string& build_id() const override { return facts_.build_id; }

  const Facts& facts() const { return facts_; }
  bool is_awaited() const { return is_awaited_; }
  // Another process has mapped it, and the paths through the earlier one may be dead.
  void SetPaths(std::vector<std::string> paths);
  void MarkTransient();
  void MarkRefusedRoom();

  // Takes the place of the descriptor.
  void SetCopy(std::shared_ptr<const ByteSource> copy);
  void DropCopy();
  void Hold(std::shared_ptr<FileSource> file);
  void Close();
  bool is_held() const;
  // Notices whether the held file was deleted or overwritten. True the first time that it is found deleted.
  bool CheckHeld();

 private:
  using Lock = std::lock_guard<std::mutex>;

  bool ReadFromFile(uint64_t offset, void* data, size_t count) const;
  bool ReadThroughPages(uint64_t offset, char* data, size_t count) const;

  const uint64_t offset_;
  const uint64_t size_;
  const Facts facts_;
  std::atomic<bool> is_awaited_{false};

  mutable std::mutex mutex_;
  FileOrigin origin_;
  std::shared_ptr<const ByteSource> copy_;
  std::shared_ptr<FileSource> held_;
  mutable State state_;
  bool was_refused_room_ = false;
  // The unwinder reads a few bytes of code for many a sample, and opening a file may mean asking a server.
  mutable std::map<uint64_t, std::string> pages_;
};

}  // namespace xprof
