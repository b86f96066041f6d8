// Stores the text of each OpenCL program in the result, and looks for the file that it came from.
#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>

#include "target/record/trace_sink.h"

namespace xprof {

// OpenCL gets a program as text, and not as a path. So a file counts as its origin if it has the same text.
// It belongs to the tracer server's thread.
class KernelSources {
 public:
  explicit KernelSources(TraceSink& sink) : sink_(sink) {}

  // A relative path starts from the process's working directory.
  void AddOpenedFile(pid_t pid, const std::string& path);
  void AddSource(pid_t pid, SourceRecord source);

 private:
  void SearchUsualPlaces(pid_t pid);
  void SearchDirectory(const std::string& directory);
  void AddCandidate(const std::string& path);

  TraceSink& sink_;
  std::set<std::string> stored_names_;
  std::set<pid_t> searched_processes_;
  std::map<std::string, std::string> paths_by_hash_;  // The first path of each text.
};

}  // namespace xprof
