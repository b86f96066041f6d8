// result.json, the file that marks a directory as a result and says what was asked for.
#pragma once

#include <cstdint>
#include <string>

#include "host/base/files.h"

namespace xprof {

inline constexpr const char* kManifestName = "result.json";

struct Manifest {
  std::string analysis;
  std::string target;       // As the user named it; empty for this machine.
  std::string job;          // Set when the ranks of one job share the result.
  uint32_t rank_count = 0;  // How many ranks of that job are expected.
};

// The contents of the file, with this xprof's version and format version.
std::string EncodeManifest(const Manifest& manifest);

// Throws if the directory is no result, or has a newer format. The streams say all that matters, so what is
// damaged in the manifest is only left empty.
Manifest ReadManifest(const fs::path& directory);

// Whether the directory is a result that another rank of the manifest's job has made.
bool IsResultOfSameJob(const fs::path& directory, const Manifest& manifest);

}  // namespace xprof
