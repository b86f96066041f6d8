// jit-PID.dump, as tools/perf/Documentation/jitdump-specification.txt of Linux describes it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "target/base/bytes.h"
#include "target/jit/code_list_parser.h"

namespace xprof {

// It reads the records that load code, move code and give line numbers, and skips all others.
class JitDumpParser final : public CodeListParser {
 public:
  explicit JitDumpParser(uint32_t pid) : pid_(pid) {}

  void Parse(const std::string& added, const ReadingTimes& times, const Take& take) override;

 private:
  enum class State : uint8_t {
    kBeforeHeader,
    kInRecords,
    kDamaged,  // The next record cannot be found, so the rest is ignored.
  };

  struct LineTable {
    std::string source_file;
    std::vector<GeneratedLine> lines;
  };

  // Both move `in` past what they have read. They are false if that is not whole yet, or is damaged.
  bool ReadFileHeader(ByteReader& in);
  bool ReadRecord(ByteReader& in, const ReadingTimes& times, const Take& take);

  void SetLoadTime(uint64_t timestamp, const ReadingTimes& times, GeneratedFunctionRecord& function) const;
  void ReadLoad(ByteReader& body, GeneratedFunctionRecord& function) const;
  void ReadMove(ByteReader& body, GeneratedFunctionRecord& function) const;
  void ReadLineTable(ByteReader body);
  void TakeLineTable(GeneratedFunctionRecord& function);

  const uint32_t pid_;
  State state_ = State::kBeforeHeader;
  bool has_clock_timestamps_ = false;  // If not, they count the CPU's cycles.
  std::string unparsed_;
  std::map<uint64_t, LineTable> line_tables_;  // By address, until their code is loaded.
  std::map<uint64_t, std::string> names_;      // By address, for code that moves.
};

}  // namespace xprof
