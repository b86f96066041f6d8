// Counts the samples in binaries that could not be read, and tells the user why.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "target/format/records.h"
#include "target/record/image_files.h"

namespace xprof {

// A phrase such as "this user may not read it". Empty for kNone.
const char* ExplainLoss(FileLoss loss);

class FileLosses {
 public:
  // Once for each file.
  void Add(FileLoss loss, const std::string& path, uint64_t samples);
  // One for each cause that matters among so many samples.
  std::vector<NoteRecord> Notes(uint64_t all_samples) const;

 private:
  struct Tally {
    uint64_t samples = 0;
    uint64_t files = 0;
    // The file that has the most of those samples.
    std::string worst_name;
    uint64_t worst_samples = 0;
  };

  static std::string Describe(FileLoss loss, const Tally& tally, uint64_t all_samples);

  std::map<FileLoss, Tally> tallies_;
};

}  // namespace xprof
