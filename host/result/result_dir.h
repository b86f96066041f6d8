// A result directory: making it, opening it, and the paths of the files in it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "host/result/manifest.h"
#include "host/result/result_names.h"

namespace xprof {

// The ranks that one part of a launch starts, as in `mpirun -n 2 a : -n 6 b`.
struct RankRange {
  uint32_t first = 0;
  uint32_t count = 0;

  bool operator==(const RankRange&) const = default;
};

struct StreamNumber {
  unsigned member = 0;
  unsigned run = 0;
};

// Several processes, also on different hosts, may make results in one place at once. They agree through the
// file system alone, and take no locks.
class ResultDir {
 public:
  // True if nothing is there, or an empty directory.
  static bool IsUnused(const fs::path& path);
  // result_names.h describes `pattern`. Both throw a usage error and touch nothing if the directory holds
  // data.
  static void CheckUnused(const std::string& pattern, const std::string& analysis_code);
  static ResultDir Create(const std::string& pattern, const std::string& analysis_code,
                          const Manifest& manifest);
  // Undoes Create.
  void Discard() const;
  // For a result that appears whole or not at all. `fill` writes all files but the manifest into a hidden
  // draft, which then gets the name.
  static ResultDir CreateWhole(const std::string& pattern, const std::string& analysis_code,
                               const Manifest& manifest,
                               const std::function<void(const ResultDir& draft)>& fill);

  // `path` is the directory, its manifest, or an archive. An archive is unpacked into a temporary directory
  // that lasts as long as any copy of this object.
  static ResultDir Open(const fs::path& path);
  static ResultDir OpenLatest(const fs::path& parent);
  static bool IsPartOfResult(const fs::path& file);

  const fs::path& path() const { return path_; }
  const Manifest& manifest() const { return manifest_; }
  bool is_archive() const { return unpacked_ != nullptr; }

  fs::path ManifestPath() const { return path_ / kManifestName; }
  fs::path SymbolsPath() const { return path_ / "symbols.xps"; }
  // `member` is a rank, or the number of a target.
  fs::path StreamPath(unsigned member, unsigned run = 0) const;
  // The streams that exist, sorted by name.
  std::vector<fs::path> StreamPaths() const;
  // The reverse of StreamPath. Nothing for a stream that was given another name.
  static std::optional<StreamNumber> NumberOfStream(const fs::path& stream);
  // Its index among the manifest's origins. Zero if the result was not merged.
  uint32_t OriginOfStream(const fs::path& stream) const;
  uint64_t SizeBytes() const;

  // The rest is for a result that the ranks of an MPI job share, and is in shared_result.cpp.

  // Joins the result that another rank of the manifest's job has made, or else makes it.
  static ResultDir CreateOrJoin(const std::string& pattern, const std::string& analysis_code,
                                const Manifest& manifest, unsigned rank);
  // For a launch in parts, of which only some run xprof. The result then expects the ranks of the parts that
  // have called this, whatever the manifest's count was.
  void ExpectRanks(RankRange part) const;
  // Says that the rank's stream is complete. True for exactly one rank, once all have said so.
  bool FinishRank(unsigned rank);

 private:
  static constexpr const char* kStreamPrefix = "stream-";

  static Error AlreadyUsed(const fs::path& path);
  // Sets the manifest's count from the parts that called ExpectRanks. False if none has.
  bool CountRanksOfParts();
  void RemovePartMarks() const;

  fs::path path_;
  Manifest manifest_;
  std::shared_ptr<TemporaryDirectory> unpacked_;
  std::vector<fs::path> made_directories_;  // By Create, the innermost first.
};

}  // namespace xprof
