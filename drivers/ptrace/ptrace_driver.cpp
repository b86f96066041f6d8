#include "drivers/ptrace/ptrace_driver.h"

#include <sys/prctl.h>

#include <algorithm>
#include <ctime>
#include <string>

#include "drivers/ptrace/attach.h"
#include "drivers/ptrace/syscall_filter.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"
#include "target/system/thread_priority.h"

namespace xprof {
namespace {

// The coarse clock advances once for each tick of the kernel.
uint64_t KernelTickNs() {
  timespec tick{};
  if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0) return 0;
  return static_cast<uint64_t>(tick.tv_nsec);
}

uint64_t ChooseIntervalNs(uint64_t wanted_ns) {
  // A sample stops its thread, so they are rarer than under perf_event. Most kernels tick at this rate.
  constexpr uint64_t kDefaultIntervalNs = 4 * kMillisecond;
  return std::max(wanted_ns != 0 ? wanted_ns : kDefaultIntervalNs, KernelTickNs());
}

}  // namespace

PtraceDriver::PtraceDriver(const SamplingRequest& request, SampleSink& sink)
    : sink_(sink),
      wanted_interval_ns_(request.interval_ns),
      interval_ns_(ChooseIntervalNs(request.interval_ns)),
      measures_waits_(request.measures_waits),
      stops_(KernelTraceeAccess(), request, interval_ns_, sink) {}

void PtraceDriver::PrepareChild() const { InstallSystemCallFilter(); }

Problem PtraceDriver::Probe(pid_t pid) {
  const Result<AttachMethod> method = AttachToChild(pid);
  if (method.failed()) return method.problem();
  stops_.AddFirstProcess(pid, method.value());
  if (measures_waits_) wait_metrics_ = stops_.MeasureWaits();
  return {};
}

DriverDescription PtraceDriver::Describe() const {
  DriverDescription description;
  description.name = kPtraceDriverName;
  description.metrics = {MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, interval_ns_)};
  description.metrics.insert(description.metrics.end(), wait_metrics_.begin(), wait_metrics_.end());
  return description;
}

void PtraceDriver::Start() {
  // The default slack would delay a fast tick by half its length. Both settings are made only now, after the
  // fork, since the app would inherit them.
  constexpr unsigned long kTimerSlackNs = 1000;
  prctl(PR_SET_TIMERSLACK, kTimerSlackNs);
  RaiseThreadPriority();
  children_cpu_before_ns_ = ChildrenCpuTime().total_ns();

  if (wanted_interval_ns_ != 0 && wanted_interval_ns_ < interval_ns_) {
    sink_.OnNote(Severity::kNote,
                 "The ptrace driver cannot sample faster than the kernel ticks, which is every " +
                     std::to_string(interval_ns_ / kMillisecond) + " ms here.");
  }
  if (measures_waits_) {
    sink_.OnNote(Severity::kNote,
                 "To find the waits, the ptrace driver stops the app at every system call, which makes those "
                 "slower. It sees neither preemption nor the waits for page faults.");
  }
}

std::vector<TotalRecord> PtraceDriver::Totals() {
  const uint64_t cpu_ns = ChildrenCpuTime().total_ns() - children_cpu_before_ns_;
  TotalRecord total;
  total.metric = kCpuTimeMetric;
  total.total = cpu_ns;
  total.enabled_ns = cpu_ns;
  total.running_ns = cpu_ns;
  return {total};
}

}  // namespace xprof
