// Finds split units in .dwp and .dwo files. The unit's id keeps out those of another build.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "host/base/files.h"
#include "host/base/search_paths.h"
#include "host/symbols/dwarf/split_unit.h"

namespace xprof {

class SplitFiles {
 public:
  // `paths` are where the binary and its debug file lie, here and on the target.
  SplitFiles(std::vector<fs::path> paths, const SearchPaths& search)
      : paths_(std::move(paths)), search_(search) {}

  // Null when no file has it. This object must outlive the unit.
  std::unique_ptr<SplitUnit> Find(const Skeleton& skeleton);

 private:
  std::vector<fs::path> PlacesOfPackage() const;
  const std::vector<std::unique_ptr<ElfFile>>& Packages();
  std::unique_ptr<SplitUnit> FindInPackages(const Skeleton& skeleton);
  std::unique_ptr<SplitUnit> FindInDwoFiles(const Skeleton& skeleton) const;

  const std::vector<fs::path> paths_;
  const SearchPaths& search_;
  std::optional<std::vector<std::unique_ptr<ElfFile>>> packages_;  // Opened on first need.
};

}  // namespace xprof
