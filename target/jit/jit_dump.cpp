#include "target/jit/jit_dump.h"

#include <utility>

namespace xprof {
namespace jitdump {

constexpr uint32_t kMagic = 0x4a695444;  // "JiTD"
constexpr uint64_t kFlagArchTimestamp = 1;

struct FileHeader {
  uint32_t magic;
  uint32_t version;
  uint32_t total_size;
  uint32_t elf_mach;
  uint32_t pad1;
  uint32_t pid;
  uint64_t timestamp;
  // The flags follow, if total_size has room for them.
};

enum RecordId : uint32_t { kCodeLoad = 0, kCodeMove = 1, kCodeDebugInfo = 2 };

struct RecordHeader {
  uint32_t id;
  uint32_t total_size;  // With this header.
  uint64_t timestamp;
};

// The name and the code follow.
struct CodeLoad {
  uint32_t pid;
  uint32_t tid;
  uint64_t vma;
  uint64_t code_addr;
  uint64_t code_size;
  uint64_t code_index;
};

struct CodeMove {
  uint32_t pid;
  uint32_t tid;
  uint64_t vma;
  uint64_t old_code_addr;
  uint64_t new_code_addr;
  uint64_t code_size;
  uint64_t code_index;
};

// The entries follow.
struct DebugInfo {
  uint64_t code_addr;
  uint64_t nr_entry;
};

// The name of the source file follows.
struct DebugEntry {
  uint64_t code_addr;
  uint32_t line;
  uint32_t discrim;
};

// In place of a file's name, this repeats the one before.
constexpr const char* kSameFileName = "\xff";

}  // namespace jitdump

void JitDumpParser::Parse(const std::string& added, const ReadingTimes& times, const Take& take) {
  if (state_ == State::kDamaged) return;
  unparsed_ += added;

  ByteReader in(unparsed_);
  bool may_have_more = state_ == State::kInRecords || ReadFileHeader(in);
  while (may_have_more) may_have_more = ReadRecord(in, times, take);
  unparsed_.erase(0, unparsed_.size() - in.remaining());
}

bool JitDumpParser::ReadFileHeader(ByteReader& in) {
  if (in.remaining() < sizeof(jitdump::FileHeader)) return false;
  const auto header = ByteReader(in).Fixed<jitdump::FileHeader>();
  if (header.magic != jitdump::kMagic || header.total_size < sizeof header) {
    state_ = State::kDamaged;
    return false;
  }
  if (in.remaining() < header.total_size) return false;

  in.Skip(sizeof header);
  const auto flags = in.Take(header.total_size - sizeof header).Fixed<uint64_t>();
  has_clock_timestamps_ = (flags & jitdump::kFlagArchTimestamp) == 0;
  state_ = State::kInRecords;
  return true;
}

bool JitDumpParser::ReadRecord(ByteReader& in, const ReadingTimes& times, const Take& take) {
  if (in.remaining() < sizeof(jitdump::RecordHeader)) return false;
  const auto header = ByteReader(in).Fixed<jitdump::RecordHeader>();
  if (header.total_size < sizeof header) {
    state_ = State::kDamaged;
    return false;
  }
  if (in.remaining() < header.total_size) return false;
  in.Skip(sizeof header);
  ByteReader body = in.Take(header.total_size - sizeof header);

  GeneratedFunctionRecord function;
  switch (header.id) {
    case jitdump::kCodeLoad:
      ReadLoad(body, function);
      break;
    case jitdump::kCodeMove:
      ReadMove(body, function);
      break;
    case jitdump::kCodeDebugInfo:
      ReadLineTable(body);
      return true;
    default:
      return true;
  }

  function.pid = pid_;  // The record has the process's own id, which is another inside a pid namespace.
  SetLoadTime(header.timestamp, times, function);
  TakeLineTable(function);
  names_[function.address] = function.name;
  if (body.ok() && !function.name.empty()) take(function);
  return true;
}

// Some runtimes stamp with another clock than ours, which shows as a time outside the run.
void JitDumpParser::SetLoadTime(uint64_t timestamp, const ReadingTimes& times,
                                GeneratedFunctionRecord& function) const {
  const bool is_in_run = times.run_start_ns <= timestamp && timestamp <= times.now_ns;
  function.is_time_exact = has_clock_timestamps_ && is_in_run;
  function.load_ns = function.is_time_exact ? timestamp : times.previous_read_ns;
}

void JitDumpParser::ReadLoad(ByteReader& body, GeneratedFunctionRecord& function) const {
  // The code serves only for disassembly, and every function's goes over the link, sampled or not.
  constexpr uint64_t kMaxCodeBytes = 64 << 10;

  const auto load = body.Fixed<jitdump::CodeLoad>();
  function.address = load.code_addr;
  function.size = load.code_size;
  function.name = body.CString();
  if (load.code_size <= kMaxCodeBytes) function.code = body.Take(load.code_size).Rest();
}

void JitDumpParser::ReadMove(ByteReader& body, GeneratedFunctionRecord& function) const {
  const auto move = body.Fixed<jitdump::CodeMove>();
  function.address = move.new_code_addr;
  function.size = move.code_size;
  const auto name = names_.find(move.old_code_addr);
  if (name != names_.end()) function.name = name->second;
}

// A function has one source file, that of its first entry. Code from other files gets no line.
void JitDumpParser::ReadLineTable(ByteReader body) {
  constexpr uint32_t kNoLine = 0;
  const auto info = body.Fixed<jitdump::DebugInfo>();

  LineTable table;
  bool is_in_own_file = true;
  for (uint64_t index = 0; index < info.nr_entry && body.ok(); ++index) {
    const auto entry = body.Fixed<jitdump::DebugEntry>();
    const std::string file = body.CString();
    if (table.source_file.empty()) table.source_file = file;
    if (file != jitdump::kSameFileName) is_in_own_file = file == table.source_file;
    table.lines.push_back({entry.code_addr - info.code_addr, is_in_own_file ? entry.line : kNoLine});
  }
  line_tables_[info.code_addr] = std::move(table);
}

void JitDumpParser::TakeLineTable(GeneratedFunctionRecord& function) {
  const auto table = line_tables_.find(function.address);
  if (table == line_tables_.end()) return;
  function.source_file = std::move(table->second.source_file);
  function.lines = std::move(table->second.lines);
  line_tables_.erase(table);
}

}  // namespace xprof
