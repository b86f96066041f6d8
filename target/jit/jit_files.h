// Follows the files in which JIT compilers name their code: /tmp/perf-PID.map and jit-PID.dump, both as the
// Linux sources describe them in tools/perf.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "target/record/recorder.h"

namespace xprof {

class JitFiles {
 public:
  explicit JitFiles(Recorder& recorder) : recorder_(recorder) {}

  // Reads what has been added since the last call.
  void Poll();

 private:
  struct Followed {
    std::vector<std::string> paths;  // Candidates, until one is open.
    bool is_dump = false;
    UniqueFd file;
    std::string unparsed;
    bool has_header = false;
    bool has_clock = false;
    std::map<uint64_t, GeneratedFunctionRecord> line_tables;  // By address, until their code is loaded.
    std::map<uint64_t, std::string> names;                    // By address, for code that moves.
  };

  void Follow(const JitHint& hint);
  void Open(Followed& followed) const;
  void ParseMap(uint32_t pid, Followed& map);
  void ParseDump(uint32_t pid, Followed& dump);
  void ParseDumpRecord(uint32_t type, GeneratedFunctionRecord function, ByteReader in, Followed& dump);

  Recorder& recorder_;
  std::map<std::pair<uint32_t, bool>, Followed> followed_;
  const uint64_t start_unix_ns_ = NowNs(CLOCK_REALTIME);
  uint64_t last_poll_ns_ = NowNs();
};

}  // namespace xprof
