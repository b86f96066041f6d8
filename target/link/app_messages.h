// The messages by which the host finds the app on a target, or sends it there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/format/fields.h"

namespace xprof {

struct AppSpec {
  std::vector<std::string> argv;
  std::vector<std::string> environment;  // NAME=VALUE, on top of the agent's own.
  std::string working_dir;
  bool uploaded = false;          // Run the upload named like argv[0], with the uploaded libraries.
  bool is_silent = false;         // Its stdin, stdout and stderr are /dev/null.
  bool is_shell_command = false;  // argv is one line for the user's shell.
  XPROF_FIELDS(argv, environment, working_dir, uploaded, is_silent, is_shell_command)
};

// Looks for the app on the target. Answered by an AppInfo.
struct InspectRequest {
  static constexpr uint32_t kType = 3;
  AppSpec app;
  XPROF_FIELDS(app)
};

struct AppInfo {
  static constexpr uint32_t kType = 4;
  std::string path;  // Empty when the target has no such program.
  std::string identity;
  std::string missing_library;  // The first one; looked for in uploaded apps only.
  XPROF_FIELDS(path, identity, missing_library)
};

enum class UploadKind : uint8_t { kApp, kLibrary, kTracer };

// The file's bytes follow on the file channel.
struct UploadRequest {
  static constexpr uint32_t kType = 5;
  std::string name;
  UploadKind kind = UploadKind::kApp;
  uint64_t size = 0;
  std::string tracer_dir;  // For kTracer, which stays in the cache.
  XPROF_FIELDS(name, kind, size, tracer_dir)
};

// Answered by an AppInfo, whose identity is the hash of the files' hashes.
struct HashRequest {
  static constexpr uint32_t kType = 12;
  std::vector<std::string> paths;
  XPROF_FIELDS(paths)
};

}  // namespace xprof
