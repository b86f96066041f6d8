// Counts the samples in binaries that could not be read, and tells the user why.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "target/record/image_files.h"

namespace xprof {

// A phrase such as "it was deleted".
const char* ExplainLoss(FileLoss loss);

class FileLosses {
 public:
  void Add(FileLoss loss, const std::string& path, uint64_t samples);
  // One for each cause that matters among so many samples.
  std::vector<NoteRecord> Notes(uint64_t all_samples) const;

 private:
  struct Tally {
    uint64_t samples = 0;
    uint64_t files = 0;
    uint64_t most_samples = 0;
    std::string most_sampled;
  };

  std::map<FileLoss, Tally> tallies_;
};

}  // namespace xprof
