// Reads the objects that a JIT compiler lists for debuggers (the GDB manual, "JIT Compilation Interface").
// Reading them from outside cannot harm the app, whatever its other threads do to the list.
#pragma once

#include <map>
#include <set>
#include <string>

#include "target/inject/abi/trace.h"
#include "target/record/recorder.h"

namespace xprof {

class JitObjects {
 public:
  explicit JitObjects(Recorder& recorder) : recorder_(recorder) {}

  void Scan(pid_t pid, const JitNotice& notice);

 private:
  Recorder& recorder_;
  std::map<std::string, uint64_t> descriptors_;    // By library; zero when it has none.
  std::map<pid_t, std::set<std::string>> listed_;  // The hashes of the objects at the last scan.
};

}  // namespace xprof
