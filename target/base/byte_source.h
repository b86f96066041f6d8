// Random access to the bytes of an image, wherever they are.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "target/base/posix.h"

namespace xprof {

// Safe to read from several threads.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual uint64_t size() const = 0;
  // False unless the whole range could be read.
  virtual bool ReadAt(uint64_t offset, void* data, size_t count) const = 0;

  // Empty unless the whole range exists.
  std::string Read(uint64_t offset, uint64_t count) const;

 protected:
  bool Holds(uint64_t offset, uint64_t count) const { return offset <= size() && count <= size() - offset; }
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}
  uint64_t size() const override { return bytes_.size(); }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override;

 private:
  std::string bytes_;
};

// A part of another source, which must outlive it.
class SliceSource final : public ByteSource {
 public:
  SliceSource(const ByteSource& whole, uint64_t offset, uint64_t size)
      : whole_(whole), offset_(offset), size_(size) {}
  uint64_t size() const override { return size_; }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override {
    return Holds(offset, count) && whole_.ReadAt(offset_ + offset, data, count);
  }

 private:
  const ByteSource& whole_;
  uint64_t offset_;
  uint64_t size_;
};

// Uses pread, because mmap raises SIGBUS when the file is truncated meanwhile.
class FileSource final : public ByteSource {
 public:
  // Null, with errno set, unless `path` is a readable regular file. Never opens a device or waits on a FIFO.
  static std::shared_ptr<FileSource> Open(const std::string& path);

  FileSource(UniqueFd fd, uint64_t size) : fd_(std::move(fd)), size_(size) {}
  uint64_t size() const override { return size_; }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override;
  int fd() const { return fd_.get(); }

 private:
  UniqueFd fd_;
  uint64_t size_;
};

}  // namespace xprof
