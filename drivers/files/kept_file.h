// The bytes of a mapped binary, by the best way that remains: a copy, an open descriptor, or its path.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/files/file_origin.h"

namespace xprof {

// A read gives the bytes that were mapped, or fails; it never gives those of a later version. The FileKeeper
// decides which of the ways a file has.
//
// Any thread may use it. No system call happens under its lock, since the recorder asks for the state while
// it holds its own.
class KeptFile final : public LiveFile {
 public:
  // What is read once, while the file is surely there.
  struct Facts {
    std::string build_id;
    uint64_t loaded_bytes;  // The file offset at which its last segment ends.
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
  // It should have had a copy. If it is lost later, that is given as the cause.
  void MarkRefusedRoom();

  // The copy takes the place of the descriptor.
  void SetCopy(std::shared_ptr<const ByteSource> copy);
  void DropCopy();

  void Hold(std::shared_ptr<FileSource> file);
  void Close();
  bool is_held() const;

  enum class HeldFileNews : uint8_t {
    kNone,
    kDeleted,      // Since the last check. The descriptor still works.
    kOverwritten,  // The descriptor has been closed, and the file is lost.
  };
  HeldFileNews CheckHeld();

 private:
  using Lock = std::lock_guard<std::mutex>;

  bool ReadFromFile(uint64_t offset, void* data, size_t count) const;
  bool ReadThroughPages(uint64_t offset, char* data, size_t count) const;
  std::shared_ptr<const std::string> PageAt(uint64_t page_offset) const;
  // The caller holds the lock.
  void SetLoss(FileLoss loss) const;
  void ForgetDescriptor();

  const uint64_t offset_;
  const uint64_t size_;
  const Facts facts_;
  const FileOrigin version_;  // The origin without its paths.
  std::atomic<bool> is_awaited_{false};

  mutable std::mutex mutex_;
  std::vector<std::string> paths_;
  std::shared_ptr<const ByteSource> copy_;
  std::shared_ptr<FileSource> held_;
  mutable State state_;
  bool was_refused_room_ = false;
  // By offset, for a file with neither copy nor descriptor. The unwinder reads a few bytes of code for many a
  // sample, and opening a file may mean asking a server.
  mutable std::map<uint64_t, std::shared_ptr<const std::string>> pages_;
};

}  // namespace xprof
