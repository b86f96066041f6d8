// A result directory: its name, its manifest and the files in it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <memory>
#include "host/base/files.h"

namespace xprof {

inline constexpr const char* kDefaultResultPattern = "r@@@{at}";

struct Manifest {
  std::string analysis;
  std::string target;  // As the user named it; empty for this machine.
  std::string job;     // Set when the ranks of one job share the result.
  uint32_t rank_count = 0;
};

struct RankRange {
  uint32_t first = 0;
  uint32_t count = 0;
  bool operator==(const RankRange&) const = default;
};

class ResultDir {
 public:
  // In `pattern`, @@@ is a counter and {at} is `analysis_code`. Neither of these two touches existing data.
  static void CheckUnused(const std::string& pattern, const std::string& analysis_code);
  static ResultDir Create(const std::string& pattern, const std::string& analysis_code,
                          const Manifest& manifest);
  // Joins the result that another rank of the manifest's job has made, or else makes it.
  static ResultDir CreateOrJoin(const std::string& pattern, const std::string& analysis_code,
                                const Manifest& manifest, unsigned rank);
  // Also opens an archive.
  static ResultDir Open(const fs::path& path);
  static ResultDir OpenLatest(const fs::path& parent);
  static bool IsPartOfResult(const fs::path& file);

  const fs::path& path() const { return path_; }
  const Manifest& manifest() const { return manifest_; }
  // `member` is a rank, or the number of a target.
  fs::path StreamPath(unsigned member, unsigned run = 0) const;
  // For a launch in parts, of which only some run xprof. The result then expects the ranks of the parts that
  // have said this, whatever the manifest's count was.
  void ExpectRanks(RankRange part) const;
  // True for exactly one rank, once all have said so.
  bool FinishRank(unsigned rank);
  std::vector<fs::path> StreamPaths() const;
  fs::path SymbolsPath() const { return path_ / "symbols.xps"; }
  fs::path ManifestPath() const;
  bool is_archive() const { return unpacked_ != nullptr; }
  uint64_t SizeBytes() const;

  // Undoes Create.
  void Discard() const;

 private:
  uint32_t CountRanksOfParts(const std::vector<RankRange>& parts) const;

  fs::path path_;
  Manifest manifest_;
  std::shared_ptr<TemporaryDirectory> unpacked_;
  std::vector<fs::path> made_directories_;  // Innermost first.
};

}  // namespace xprof
