// Appends an agent's chunks to a result. A failed write costs the rest of the stream, but not the run.
#pragma once

#include <optional>
#include <string>

#include "host/base/files.h"
#include "host/result/chunk_file.h"

namespace xprof {

// One thread uses it.
class StreamFile {
 public:
  // Throws if the file exists already, or cannot be made.
  explicit StreamFile(fs::path path);

  void Append(const ChunkHeader& header, ByteReader payload);
  // Records why the stream ends early.
  void AppendWarning(const std::string& text);

  const fs::path& path() const { return path_; }
  uint64_t size() const { return static_cast<uint64_t>(size_); }
  bool has_chunks() const { return last_header_.has_value(); }

 private:
  const fs::path path_;
  UniqueFd fd_;  // Closed after a failed write.
  off_t size_ = 0;
  std::optional<ChunkHeader> last_header_;
};

}  // namespace xprof
