// result.json, the file that marks a directory as a result and says what was asked for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/base/files.h"

namespace xprof {

inline constexpr const char* kManifestName = "result.json";

// The analysis of a merged result whose origins differ in theirs.
inline constexpr const char* kMergedAnalysis = "merged";

// One of the results that a merged result was made of.
struct Origin {
  std::string name;  // As the user gave it to -merge.
  std::string analysis;
  std::string target;
  uint32_t member_count = 0;  // Its streams have so many numbers, which follow those of the origin before.
};

struct Manifest {
  std::string analysis;
  std::string target;           // As the user named it; empty for this machine.
  std::string job;              // Set when the ranks of one job share the result.
  uint32_t rank_count = 0;      // How many ranks of that job are expected.
  std::vector<Origin> origins;  // Empty unless the result was merged.
};

// The contents of the file, with this xprof's version and format version.
std::string EncodeManifest(const Manifest& manifest);

// Throws if the directory is no result, or has a newer format. The streams say all that matters, so what is
// damaged in the manifest is only left empty.
Manifest ReadManifest(const fs::path& directory);

// Whether the directory is a result that another rank of the manifest's job has made.
bool IsResultOfSameJob(const fs::path& directory, const Manifest& manifest);

}  // namespace xprof
