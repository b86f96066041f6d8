#include "drivers/deep_stacks/sleep_log.h"

#include <utility>

namespace xprof {
namespace {

// x0 to x5, x8 and the program counter, which a sample lists in this order.
constexpr uint64_t kCallRegisters = 0x3f | uint64_t{1} << 8 | uint64_t{1} << 32;

}  // namespace

// A switch writes a sample, and then a record that tells whether the thread was only preempted.
void SleepReader::Read(const perf::RecordHeader& header, ByteReader body) {
  const SystemCall sampled = std::exchange(at_switch_, {});
  if (header.type == perf::kRecordSample) {
    body.Skip(sizeof(uint64_t));  // The ABI.
    SystemCall call;
    for (uint64_t& argument : call.arguments) argument = body.Fixed<uint64_t>();
    call.number = static_cast<long>(body.Fixed<uint64_t>());
    const bool has_returned = call.arguments[0] == result_;
    if (body.Fixed<uint64_t>() == pc_ && !has_returned) at_switch_ = call;
    return;
  }
  const bool is_switch_out = header.type == perf::kRecordSwitch && (header.misc & perf::kMiscSwitchOut) != 0;
  const bool is_sleep = is_switch_out && (header.misc & perf::kMiscPreempted) == 0;
  if (is_sleep && sampled.number >= 0) last_sleep_ = sampled;
}

void SleepLog::Open(pid_t tid) {
  if (kArgumentsSurvive) return;
  perf::Attr attr;
  attr.type = perf::kTypeSoftware;
  attr.config = perf::kContextSwitches;
  attr.period = 1;
  attr.flags = perf::kSwitchRecords;
  attr.sample_type = perf::kSampleRegsUser;
  attr.sample_regs_user = kCallRegisters;
  event_ = OpenPerfEvent(attr, tid, -1);
  if (event_) ring_ = PerfRing::Map(event_.get(), PageBytes());
}

void SleepLog::Clear() {
  if (ring_) ring_->Drain([](const perf::RecordHeader& /*header*/, ByteReader /*body*/) {});
}

SystemCall SleepLog::LastSleepAt(const TraceeRegisters& stopped) {
  if (!ring_) return {};
  SleepReader reader(stopped.pc(), static_cast<uint64_t>(stopped.result()));
  const bool was_full =
      ring_->Drain([&](const perf::RecordHeader& header, ByteReader body) { reader.Read(header, body); });
  return was_full ? SystemCall() : reader.last_sleep();
}

}  // namespace xprof
