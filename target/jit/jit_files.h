// Follows the files in which JIT compilers name their code: perf maps and jitdump files.
#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "drivers/source/data_source.h"
#include "target/base/posix.h"
#include "target/jit/code_list_parser.h"
#include "target/record/jit_sink.h"

namespace xprof {

// Each time that reading is due, the main thread hands it to a thread that ends when it is done. A run in
// which no process has anonymous code never starts one.
class JitFiles final : public DataSource {
 public:
  explicit JitFiles(JitSink& sink);

  uint64_t Tick(uint64_t now_ns) override;
  // It must come after the driver's, whose last mappings may be the only hint of a file.
  void Finish() override;

 private:
  enum class Format : uint8_t { kPerfMap, kJitDump };

  struct FollowedFile {
    std::vector<std::string> paths;  // These are tried until one opens.
    UniqueFd file;
    std::unique_ptr<CodeListParser> parser;
  };

  void StartReading();
  void ReadAdditions(const std::vector<JitHint>& hints);
  void Follow(const JitHint& hint);
  UniqueFd OpenFirstTrusted(const std::vector<std::string>& paths) const;

  JitSink& sink_;
  const uint64_t start_unix_ns_;
  uint64_t next_reading_ns_;

  // While `reading_` is under way, these two belong to its thread.
  ReadingTimes times_;
  std::map<std::pair<uint32_t, Format>, FollowedFile> followed_;  // By pid.
  // It comes last, so that its destructor waits for the thread before the rest is destroyed.
  std::future<void> reading_;
};

}  // namespace xprof
