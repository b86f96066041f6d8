#include "target/record/sample_gate.h"

#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr size_t kMostNamedPrograms = 8;

}  // namespace

void SampleGate::Tally::Add(uint64_t weight, bool is_kept) {
  all += weight;
  if (is_kept) kept += weight;
}

uint64_t SampleGate::Tally::KeptPartOf(uint64_t whole) const {
  if (kept == all) return whole;  // A double would round a large count.
  return static_cast<uint64_t>(static_cast<double>(whole) * static_cast<double>(kept) /
                               static_cast<double>(all));
}

void SampleGate::Exclude(const Exclusions& exclusions) {
  exclusions_ = exclusions;
  tasks_.SetRules(exclusions.rules);
}

bool SampleGate::AdmitsTask(uint64_t time_ns, TaskId task) {
  if (exclusions_.rules.empty()) return true;
  const Process& process = *tasks_.Get(time_ns, task)->process;
  if (tasks_.IsProfiled(process)) return true;

  // One more than the note names tells that there are others.
  if (excluded_programs_.size() <= kMostNamedPrograms) excluded_programs_.insert(process.record.name);
  return false;
}

bool SampleGate::AdmitsMode(bool is_in_kernel) const {
  return exclusions_.mode != (is_in_kernel ? EventMode::kUser : EventMode::kKernel);
}

bool SampleGate::AdmitSample(const StackSample& sample) {
  if (!exclusions_.any()) return true;

  // The other events have their modes set in the kernel, where a modifier of their own may have chosen one.
  const bool is_cpu_time = sample.metric == kCpuTimeMetric;
  const bool is_in_kernel = !sample.stack.kernel_chain.empty();
  const bool is_kept = AdmitsTask(sample.time_ns, sample.task) && (!is_cpu_time || AdmitsMode(is_in_kernel));

  // The rings report the same time as the stops for deep stacks do, and it must count only once.
  if (sample.depth_filter == DepthFilter::kOnlyDeep) return is_kept;
  tallies_[sample.metric].Add(sample.weight, is_kept);
  if (is_cpu_time) {
    Tally& of_mode = is_in_kernel ? system_time_ : user_time_;
    of_mode.Add(sample.weight, is_kept);
  }
  return is_kept;
}

TotalRecord SampleGate::KeptPartOf(TotalRecord total) const {
  const auto found = tallies_.find(total.metric);
  if (found != tallies_.end()) total.total = found->second.KeptPartOf(total.total);
  return total;
}

// Where the kernel was not sampled, system time shrinks like user time, as it has in the total.
ExitRecord SampleGate::KeptPartOf(ExitRecord exit) const {
  const Tally& for_system_time = system_time_.all != 0 ? system_time_ : user_time_;
  exit.user_ns = user_time_.KeptPartOf(exit.user_ns);
  exit.system_ns = for_system_time.KeptPartOf(exit.system_ns);
  return exit;
}

std::string SampleGate::NamesOfExcludedPrograms() const {
  std::vector<std::string> names(excluded_programs_.begin(), excluded_programs_.end());
  if (names.size() > kMostNamedPrograms) names.back() = "and others";
  return Join(names, ", ");
}

// Readers see only the rest, and would take a busy app for an idle one.
std::string SampleGate::ExplainExcludedTime() const {
  const uint64_t excluded_ns = user_time_.dropped() + system_time_.dropped();
  if (excluded_ns < kMillisecond) return "";
  return " The app was busy for another " + std::to_string(excluded_ns / kMillisecond) +
         " ms of CPU time, which all other figures and findings leave out.";
}

std::vector<NoteRecord> SampleGate::NotesOnExclusions() const {
  std::vector<NoteRecord> notes;
  if (!excluded_programs_.empty()) {
    notes.push_back(
        {Severity::kNote, "These programs were left out, as asked: " + NamesOfExcludedPrograms() + "."});
  }
  if (exclusions_.mode == EventMode::kUser) {
    notes.push_back({Severity::kNote, "Only user code was sampled, as -knob event-mode=user asks."});
  }
  if (exclusions_.mode == EventMode::kKernel) {
    notes.push_back({Severity::kNote, "Only the kernel was sampled, as -knob event-mode=os asks."});
  }
  if (!notes.empty()) notes.back().text += ExplainExcludedTime();
  return notes;
}

}  // namespace xprof
