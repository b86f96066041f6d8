#include "host/collect/pals.h"

#include <cstddef>

namespace xprof {
namespace {

// The file is a C structure and its tables, as they lie in memory. Slurm and Flux write it too, for Cray's
// MPI. Their sources show that versions 1 and 5 both start like this.
struct ApinfoTable {
  size_t entry_bytes = 0;
  size_t offset = 0;
  int count = 0;
};

struct ApinfoHeader {
  int version = 0;
  size_t file_bytes = 0;
  ApinfoTable network_profiles;
  ApinfoTable commands;
  ApinfoTable ranks;
};

}  // namespace

uint32_t RankCountInApinfo(const ByteSource& file) {
  ApinfoHeader header;
  if (!file.ReadAt(0, &header, sizeof header)) return 0;

  // Another layout would hardly give a table that fits into the file.
  const ApinfoTable& ranks = header.ranks;
  const bool starts_in_file = ranks.offset >= sizeof header && ranks.offset < file.size();
  if (!starts_in_file || ranks.count <= 0 || ranks.entry_bytes == 0) return 0;
  const auto count = static_cast<uint32_t>(ranks.count);
  return count <= (file.size() - ranks.offset) / ranks.entry_bytes ? count : 0;
}

}  // namespace xprof
