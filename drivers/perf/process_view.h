// What /proc tells of a process that may have lost its events. See escape_watch.h.
#pragma once

#include <cstdint>
#include <vector>

#include "target/format/records.h"

namespace xprof {

// The methods are virtual so that tests can script the processes.
class ProcessView {
 public:
  enum class Visibility : uint8_t {
    kGone,
    kHidden,   // This user may not look into it, and so may not give it events.
    kVisible,  // This user may.
  };

  virtual ~ProcessView() = default;

  // Names its program, and why that cannot be sampled. False unless it has executed a program and is not
  // exiting. It may wait some milliseconds for an exec to finish.
  virtual bool DescribeEscape(uint32_t pid, GapRecord& gap);
  virtual Visibility VisibilityOf(uint32_t pid);
  virtual std::vector<uint32_t> ChildrenOf(uint32_t pid);
};

}  // namespace xprof
