// Where any source of data leaves a message for the user.
#pragma once

#include <string>

#include "target/format/records.h"

namespace xprof {

// Any thread may call it. A text that has been noted before is dropped.
class NoteSink {
 public:
  virtual ~NoteSink() = default;

  // The note's topic says which reports repeat it.
  virtual void OnTopicalNote(const NoteRecord& note) = 0;
  // For a note that bears on every report.
  void OnNote(Severity severity, const std::string& text) {
    OnTopicalNote({severity, text, NoteTopic::kEveryReport});
  }
};

}  // namespace xprof
