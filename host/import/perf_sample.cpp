#include "host/import/perf_sample.h"

#include <bit>

#include "host/import/off_cpu.h"

namespace xprof {
namespace {

using namespace perf;

constexpr uint64_t kSampleAddress = 1 << 3;
constexpr uint64_t kSampleBranches = 1 << 11;
constexpr uint64_t kBranchCallStack = 1 << 11;
constexpr uint64_t kBranchIndex = 1 << 17;
constexpr uint64_t kBranchCounters = 1 << 19;

uint64_t BytesOf(uint64_t type, uint64_t fields) {
  return 8 * static_cast<uint64_t>(std::popcount(type & fields));
}

uint64_t WordAt(ByteReader body, uint64_t offset) {
  body.Skip(offset);
  return body.Fixed<uint64_t>();
}

// All events of a recording keep their id in the same place.
const RecordedEvent* EventOfRecord(const PerfFile& file, const RecordHeader& header, ByteReader body) {
  const uint64_t type = file.events[0].attr.sample_type;
  const bool is_sample = header.type == kRecordSample;
  if ((type & kSampleIdentifier) != 0)
    return file.EventOf(WordAt(body, is_sample ? 0 : body.remaining() - 8));
  if (!is_sample || (type & kSampleId) == 0) return file.events.data();
  return file.EventOf(WordAt(body, BytesOf(type, kSampleIp | kSampleTid | kSampleTime | kSampleAddress)));
}

void ReadCounts(uint64_t format, ByteReader& in, RecordedSample& sample) {
  const auto first = in.Fixed<uint64_t>();
  in.Skip(BytesOf(format, kReadEnabled | kReadRunning));
  for (uint64_t left = (format & kReadGroup) != 0 ? first : 1; left > 0 && in.ok(); --left) {
    const uint64_t value = (format & kReadGroup) != 0 ? in.Fixed<uint64_t>() : first;
    if ((format & kReadId) != 0) sample.counts.emplace_back(in.Fixed<uint64_t>(), value);
    in.Skip(BytesOf(format, kReadLost));
  }
}

struct BranchEntry {
  uint64_t from;
  uint64_t to;
  uint64_t flags;
};

// The latest first.
std::vector<BranchEntry> ReadBranches(uint64_t type, ByteReader& in) {
  const auto count = in.Fixed<uint64_t>();
  in.Skip(BytesOf(type, kBranchIndex));
  std::vector<BranchEntry> branches;
  while (branches.size() < count && in.ok()) branches.push_back(in.Fixed<BranchEntry>());
  in.Skip(branches.size() * BytesOf(type, kBranchCounters));
  return branches;
}

// In call-stack mode the CPU records each call, and drops it again at its return.
void TakeCallsFromBranches(std::vector<BranchEntry> calls, RecordedSample& sample) {
  std::erase_if(calls, [](const BranchEntry& call) {
    const bool is_in_kernel = static_cast<int64_t>(call.from) < 0;
    return call.from == 0 || is_in_kernel;
  });
  if (calls.empty()) return;
  std::vector<uint64_t>& chain = sample.raw.user_chain;
  // A sample in the kernel may not say where the thread entered it, but that was in the function called last.
  const uint64_t innermost = chain.empty() ? calls.front().to : chain.front();
  chain = {innermost};
  // A chain holds return addresses, and the byte before each is looked up. A branch starts at the call
  // itself.
  for (const BranchEntry& call : calls) chain.push_back(call.from + 1);
  sample.raw.chain_end = StackEnd::kCopyExhausted;
  sample.outermost_call = calls.back().from;
}

// Newer versions of perf put the thread, length and stack of a wait into the raw data, because the sample is
// taken in the task that it switches away from.
bool ReadEmbeddedWait(ByteReader in, RawSample& raw) {
  raw.task = in.Fixed<TaskId>();
  raw.weight = in.Fixed<uint64_t>();
  raw.kernel_chain.clear();
  raw.user_chain.clear();
  SplitCallchain(in.Take(sizeof(uint64_t) * in.Fixed<uint64_t>()), raw);
  raw.chain_end = StackEnd::kFramePointers;
  return in.ok();
}

void ReadUserState(const std::string& architecture, const Attr& attr, ByteReader& in,
                   RecordedSample& sample) {
  const uint64_t abi = (attr.sample_type & kSampleRegsUser) != 0 ? in.Fixed<uint64_t>() : 0;
  if (abi == 0) return;
  const Architecture machine = architecture == "aarch64" ? Architecture::kAarch64 : Architecture::kX86_64;
  ReadSampledRegisters(machine, attr.sample_regs_user, in, sample.registers);
  const uint64_t size = (attr.sample_type & kSampleStackUser) != 0 ? in.Fixed<uint64_t>() : 0;
  if (size == 0) return;
  const ByteReader stack = in.Take(size);
  sample.raw.chain_end = StackEnd::kNoUnwindInfo;
  if (abi != kRegsAbi64 || (architecture != "aarch64" && architecture != "x86_64") ||
      !sample.registers.Has(RolesOf(machine).sp))
    return;
  sample.memory = StackMemory(sample.registers.values[RolesOf(machine).sp], stack.position(),
                              std::min<uint64_t>(in.Fixed<uint64_t>(), stack.remaining()));
  sample.raw.registers = &sample.registers;
  sample.raw.memory = &sample.memory;
}

}  // namespace

uint64_t TimeOfRecord(const PerfFile& file, const RecordHeader& header, ByteReader body) {
  const RecordedEvent* event = EventOfRecord(file, header, body);
  const Attr& attr = (event != nullptr ? *event : file.events[0]).attr;
  if ((attr.sample_type & kSampleTime) == 0) return 0;
  if (header.type == kRecordSample)
    return WordAt(body, BytesOf(attr.sample_type, kSampleIdentifier | kSampleIp | kSampleTid));
  if ((attr.flags & kSampleIdAll) == 0) return 0;
  return WordAt(body, body.remaining() - BytesOf(attr.sample_type, kSampleTime | kSampleId | kSampleStreamId |
                                                                       kSampleCpu | kSampleIdentifier));
}

bool ParseRecordedSample(const PerfFile& file, const RecordHeader& header, ByteReader body,
                         RecordedSample& sample) {
  sample.event = EventOfRecord(file, header, body);
  if (sample.event == nullptr) return false;
  const Attr& attr = sample.event->attr;
  const auto has = [&](uint64_t field) { return (attr.sample_type & field) != 0; };
  RawSample& raw = sample.raw;
  body.Skip(BytesOf(attr.sample_type, kSampleIdentifier));
  const uint64_t ip = has(kSampleIp) ? body.Fixed<uint64_t>() : 0;
  if (has(kSampleTid)) raw.task = body.Fixed<TaskId>();
  body.Skip(BytesOf(attr.sample_type, kSampleTime | kSampleAddress | kSampleId | kSampleStreamId));
  if (has(kSampleCpu)) raw.cpu = static_cast<uint32_t>(body.Fixed<uint64_t>());
  raw.weight = has(kSamplePeriod) ? body.Fixed<uint64_t>() : attr.period;
  if (has(kSampleRead)) ReadCounts(attr.read_format, body, sample);
  if (has(kSampleCallchain)) SplitCallchain(body.Take(8 * body.Fixed<uint64_t>()), raw);
  std::vector<uint64_t>& own_chain =
      (header.misc & kMiscModeMask) == kMiscKernel ? raw.kernel_chain : raw.user_chain;
  if (own_chain.empty()) own_chain.push_back(ip);
  raw.chain_end = raw.user_chain.empty() ? StackEnd::kKernelOnly : StackEnd::kFramePointers;
  if (!has(kSampleCallchain)) raw.chain_end = StackEnd::kNotCollected;
  if (has(kSampleRaw)) {
    const ByteReader data = body.Take(body.Fixed<uint32_t>());
    if (IsOffCpuEvent(*sample.event)) return ReadEmbeddedWait(data, raw);
  }
  if (has(kSampleBranches)) {
    std::vector<BranchEntry> branches = ReadBranches(attr.branch_sample_type, body);
    if ((attr.branch_sample_type & kBranchCallStack) != 0) TakeCallsFromBranches(std::move(branches), sample);
  }
  ReadUserState(file.machine.architecture, attr, body, sample);
  return body.ok();
}

}  // namespace xprof
