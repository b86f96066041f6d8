// Stores the text of each OpenCL program, and looks for the file that it came from.
#pragma once

#include <map>
#include <set>
#include <string>

#include "target/record/recorder.h"

namespace xprof {

class KernelSources {
 public:
  explicit KernelSources(Recorder& recorder) : recorder_(recorder) {}

  void AddOpenedFile(pid_t pid, const std::string& path);
  void AddSource(pid_t pid, SourceRecord source);

 private:
  void Consider(const std::string& path);

  Recorder& recorder_;
  std::set<std::string> stored_names_;
  std::set<pid_t> searched_;
  std::map<std::string, std::string> paths_by_hash_;
};

}  // namespace xprof
