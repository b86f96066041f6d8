#include "host/profile/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <numeric>
#include "target/protocol/text.h"

namespace xprof {
namespace {

using Findings = std::vector<NoteRecord>;

constexpr size_t kFewSamples = 20;

NoteRecord Warning(std::string text) { return {Severity::kWarning, std::move(text)}; }
NoteRecord Note(std::string text) { return {Severity::kNote, std::move(text)}; }
double Percent(uint64_t part, uint64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
}

std::string Duration(uint64_t ns) {
  const auto value = static_cast<double>(ns);
  return ns >= kSecond ? fmt::format("{:.2f} s", value / 1e9) : fmt::format("{:.3g} ms", value / 1e6);
}

void CheckIntegrity(const Profile& profile, Findings& findings) {
  if (profile.streams.empty())
    findings.push_back(Warning("The result is incomplete: it has no sample stream. Profile the app again."));
  if (const size_t missing = profile.MissingStreamCount(); missing > 0) {
    findings.push_back(
        Warning(fmt::format("The result is incomplete: {} of its {} ranks wrote nothing. They need the same "
                            "directory, on a shared file system.",
                            missing, profile.manifest.rank_count)));
  }
  size_t cut_count = 0;
  for (const StreamInfo& stream : profile.streams) {
    if (!stream.has_end && ++cut_count == 1) {
      findings.push_back(Warning(
          fmt::format("The result is incomplete: its stream ends after {}, before the run did. All up to "
                      "there is reported; profile the app again for the rest.",
                      Duration(stream.ElapsedNs()))));
    }
    if (stream.IsDamaged()) {
      findings.push_back(Warning(fmt::format(
          "The result is damaged: {} bytes, {} whole chunks and {} records were skipped, with their "
          "samples. Copy the result again, or profile the app again.",
          stream.damage.skipped_bytes, stream.damage.missing_chunks, stream.malformed_records)));
    }
    for (const NoteRecord& note : stream.notes) {
      if (std::ranges::count(findings, note.text, &NoteRecord::text) == 0) findings.push_back(note);
    }
  }
  if (cut_count > 1)
    findings.push_back(
        Warning(fmt::format("{} of the {} streams end early.", cut_count, profile.streams.size())));
  if (profile.symbols_are_damaged) {
    findings.push_back(
        Warning("The result's symbols are damaged, and were looked up again. 'xprof -finalize -r DIR' "
                "repairs them."));
  }
}

void CheckExit(const Profile& profile, Findings& findings) {
  const ExitRecord* exit = profile.Exit();
  if (exit == nullptr || exit->code == 0 || exit->was_told_to_stop) return;
  const std::string how = exit->signal != 0
                              ? fmt::format("died of signal {} ({})", exit->signal, exit->signal_name)
                              : fmt::format("failed with exit code {}", exit->code);
  findings.push_back(Warning(fmt::format(
      "The app {} after {}.{}", how, Duration(profile.ElapsedNs()),
      exit->code == 127 ? " That code often means that a script lacked a command or a library." : "")));
}

void CheckRanks(const Profile& profile, Findings& findings) {
  if (profile.streams.size() != 1 || profile.streams[0].description.rank >= 0 ||
      profile.streams[0].description.command.empty())
    return;
  const std::string launcher = BaseName(profile.streams[0].description.command[0]);
  const bool is_launcher = launcher.starts_with("mpirun") || launcher.starts_with("mpiexec") ||
                           launcher == "orterun" || launcher == "srun";
  uint32_t count = 0;
  for (const ProcessRecord& process : profile.processes) count = std::max(count, process.rank_count);
  const size_t seen = profile.Ranks().size();
  if (seen >= count && (seen > 0 || !is_launcher)) return;
  findings.push_back(Warning(fmt::format(
      "{} ranks were sampled; the others ran on other hosts, or ended too soon. To get all, put xprof inside "
      "the launcher: "
      "'{} ... xprof -collect hotspots -r NAME -- app'.",
      seen == 0 ? "No" : fmt::format("Only {} of {}", seen, count), is_launcher ? launcher : "mpirun")));
}

void CheckWaits(const Profile& profile, Findings& findings) {
  const size_t metric = profile.FindMetric(kWaitTimeName);
  if (metric == Profile::kNoMetric) return;
  uint64_t missed_ns = 0;
  for (const Sample& sample : profile.samples)
    missed_ns += sample.metric == metric && sample.end == StackEnd::kNotCollected ? sample.weight : 0;
  if (const double share = Percent(missed_ns, profile.metrics[metric].sampled); share >= 2) {
    findings.push_back(
        Note(fmt::format("{:.0f} % of the wait time has no stack, since short waits slip between two looks. "
                         "Every stack is taken "
                         "as root, or after 'sudo sysctl kernel.perf_event_paranoid=1'.",
                         share)));
  }
}

void CheckLosses(const Profile& profile, Findings& findings) {
  struct Cause {
    LossKind kind;
    const char* text;
  };
  constexpr Cause kCauses[] = {
      {LossKind::kRingFull, "the kernel's buffer was full. Raise -knob sampling-interval, or 'ulimit -l'"},
      {LossKind::kAgentBusy, "the agent could not keep up. Raise -knob sampling-interval"},
      {LossKind::kLinkSlow, "the link to the target was too slow. Raise -knob sampling-interval"},
      {LossKind::kNotTaken,
       "the kernel did not take them, as when a timer's interrupt comes late. Raise -knob sampling-interval"},
  };
  for (const Cause& cause : kCauses) {
    const uint64_t count = profile.Losses(cause.kind);
    if (count == 0) continue;
    const double percent = Percent(count, profile.SampledCount() + profile.LostSampleCount());
    const std::string text =
        fmt::format("{} samples ({:.1f} %) were lost because {}.", count, percent, cause.text);
    // A few late timers are usual on a virtual machine; as for unsampled time, a tenth is not.
    findings.push_back(cause.kind == LossKind::kNotTaken && percent < 10 ? Note(text) : Warning(text));
  }
  if (const uint64_t count = profile.Losses(LossKind::kMappings); count > 0) {
    findings.push_back(Warning(fmt::format(
        "{} records of new code and threads were lost, so some samples may lack names or have wrong "
        "ones. Raise 'ulimit -l' for larger buffers.",
        count)));
  }
  if (const uint64_t count = profile.Losses(LossKind::kThrottled); count > 0) {
    findings.push_back(Warning(
        fmt::format("The kernel throttled sampling {} times, and took no samples meanwhile. Raise -knob "
                    "sampling-interval, or the sysctl kernel.perf_event_max_sample_rate.",
                    count)));
  }
}

// The kernel splits user from system time by its own coarse ticks, so this is only a judgement.
bool MissesSystemTime(const Profile& profile) {
  const ExitRecord* exit = profile.Exit();
  return exit != nullptr && !profile.streams.front().description.samples_kernel &&
         2 * exit->system_ns >= profile.UnsampledCpuNs();
}

std::string WhySoFewSamples(const Profile& profile) {
  constexpr uint64_t kShortRunNs = 50 * kMillisecond;
  const MetricInfo* cpu = profile.CpuTime();
  if (profile.streams[0].PausedNs() > profile.ElapsedNs() / 2)
    return "sampling was paused. Resume it with -resume-after, -command resume or __itt_resume";
  if (cpu == nullptr)
    return "the event never fired often enough to reach its period. Choose a shorter period";
  const uint64_t cpu_ns = std::max(cpu->counted, cpu->sampled);
  const uint64_t elapsed_ns = profile.ElapsedNs();
  if (elapsed_ns >= kShortRunNs && cpu_ns < elapsed_ns / 10) {
    return fmt::format(
        "the app slept nearly all the time, and used {} of CPU in {}. Only running code is sampled; check "
        "what it waits for",
        Duration(cpu_ns), Duration(elapsed_ns));
  }
  if (cpu_ns < std::max(kShortRunNs, 2 * kFewSamples * cpu->period)) {
    return fmt::format(
        "the app was too short, with {} of CPU time. Give it more work, or lower -knob sampling-interval",
        Duration(cpu_ns));
  }
  if (profile.Losses(LossKind::kThrottled) > 0 || profile.LostSampleCount() > 0)
    return "sampling was throttled or samples were lost";
  if (MissesSystemTime(profile)) return "the app ran mostly in the kernel, which was not sampled";
  return fmt::format(
      "the sampling timer hardly ever fired in {} of CPU time. Run 'xprof -self-test' on this target",
      Duration(cpu_ns));
}

void CheckSampleCount(const Profile& profile, Findings& findings) {
  const uint64_t count = profile.SampleCount();
  if (count >= kFewSamples || !profile.IsComplete() || profile.IsCountedOnly()) return;
  const std::string how_many = count == 0   ? "No samples were"
                               : count == 1 ? "Only 1 sample was"
                                            : fmt::format("Only {} samples were", count);
  findings.push_back(Warning(fmt::format("{} collected: {}.", how_many, WhySoFewSamples(profile))));
}

void CheckCoverage(const Profile& profile, Findings& findings) {
  const MetricInfo* cpu = profile.CpuTime();
  const uint64_t unsampled_ns = profile.UnsampledCpuNs();
  if (cpu == nullptr || cpu->period == 0 || !profile.IsComplete() ||
      unsampled_ns < std::max(cpu->counted / 10, 2 * kMillisecond))
    return;
  std::string cause =
      "Threads and processes that end within one interval get no sample; lower -knob sampling-interval.";
  if (MissesSystemTime(profile)) {
    cause =
        "It is mostly system time, which only the perf_event driver samples, as root or after 'sudo sysctl "
        "kernel.perf_event_paranoid=1'.";
  } else if (profile.LostSampleCount() + profile.Losses(LossKind::kThrottled) > 0) {
    cause = "See the lost samples and throttling.";
  } else if (profile.ThreadCount() * cpu->period < unsampled_ns) {
    cause = "The timer's interrupts came late, as they do on an overloaded or emulated virtual machine.";
  }
  findings.push_back(Note(fmt::format("No sample covers {:.0f} % of the CPU time ({}). {}",
                                      Percent(unsampled_ns, cpu->counted), Duration(unsampled_ns), cause)));
}

void CheckEvents(const Profile& profile, Findings& findings) {
  constexpr uint64_t kTrustedNs = 100 * kMillisecond;  // Some 25 turns on the counters.
  std::vector<std::string> brief;
  std::vector<std::string> silent;
  for (const MetricInfo& metric : profile.metrics) {
    if (!metric.is_event || metric.kind == MetricKind::kCopy) continue;
    if (metric.running_ns < std::min(metric.enabled_ns, kTrustedNs)) brief.push_back(metric.name);
    if (metric.period != 0 && metric.sample_count == 0 && !metric.NeverRan())
      silent.push_back(fmt::format("{} ({} of {})", metric.name, metric.counted, metric.period));
  }
  if (!brief.empty()) {
    findings.push_back(
        Warning("The run was too short to trust these events, which took turns on the counters: " +
                Join(brief, ", ") + ". Give the app more work, or pass -allow-multiple-runs."));
  }
  if (!silent.empty() && profile.IsComplete()) {
    findings.push_back(Note("These events never reached their period, so they have no samples: " +
                            Join(silent, ", ") + ". Lower sa=, or -knob sampling-interval."));
  }
}

const char* ExplainStackEnd(StackEnd end, bool is_imported) {
  if (is_imported && (end == StackEnd::kCopyExhausted || end == StackEnd::kFramePointers)) {
    return "follow frame pointers or outgrow perf's copy. Record with '--call-graph dwarf,65528', or with "
           "xprof";
  }
  switch (end) {
    case StackEnd::kCopyExhausted:
      return "are deeper than the kernel copies, and were taken inside a system call, or in a short run "
             "before their thread could be stopped";
    case StackEnd::kCutByPressure:
      return "were cut so that the agent could keep up. Raise -knob sampling-interval";
    case StackEnd::kFramePointers:
      return "follow frame pointers, which cannot be checked. -knob driver=ptrace unwinds them fully";
    case StackEnd::kCapped:
      return "were cut at the size that was asked for";
    case StackEnd::kDamaged:
      return "were in a damaged part of the result";
    default:
      return "reach code without usable unwind data. Build it with -fasynchronous-unwind-tables or "
             "-fno-omit-frame-pointer, or name its debug file's directory with -search-dir";
  }
}

// By weight, since deep stacks are sampled less often than others.
void CheckStacks(const Profile& profile, Findings& findings) {
  std::vector<std::array<uint64_t, kStackEndCount>> weights(profile.metrics.size());
  for (const Sample& sample : profile.samples)
    weights[sample.metric][static_cast<size_t>(sample.end)] += IsIncomplete(sample.end) ? sample.weight : 0;
  for (size_t index = 0; index < weights.size() && profile.IncompleteStackCount() >= 3; ++index) {
    const MetricInfo& metric = profile.metrics[index];
    const double share =
        Percent(std::accumulate(weights[index].begin(), weights[index].end(), uint64_t{0}), metric.sampled);
    if (share < 2) continue;
    const auto commonest =
        static_cast<StackEnd>(std::ranges::max_element(weights[index]) - weights[index].begin());
    return findings.push_back(Warning(
        fmt::format("{:.1f} % of {} has stacks that are incomplete, and hang under [Skipped stack frame(s)]. "
                    "Most of them {}.",
                    share, metric.name, ExplainStackEnd(commonest, profile.manifest.analysis == "import"))));
  }
}

std::string WhyUnnamed(const ImageInfo& image) {
  if (image.record.kind == ImageKind::kKernel && image.symbols == nullptr)
    return "hidden, or of another boot; run 'sudo sysctl kernel.kptr_restrict=0'";
  if (image.record.kind == ImageKind::kAnonymous)
    return "generated code; have its runtime write a perf map or a jitdump";
  if (image.record.kind == ImageKind::kUnmapped) return "outside every known mapping";
  if (image.symbols == nullptr) return "it could not be read on the target";
  return image.symbols->problem.empty() ? "stripped" : image.symbols->problem;
}

void CheckSymbols(const Profile& profile, Findings& findings) {
  constexpr double kRealShare = 5;
  constexpr size_t kMostModules = 4;
  std::vector<std::pair<uint64_t, uint32_t>> unnamed(profile.images.size());
  for (const Sample& sample : profile.samples) {
    const FunctionInfo& function = profile.functions[profile.InnermostSite(sample).function];
    if (profile.IsSampled(sample) && !function.symbol->is_named && function.image != kNoImage)
      unnamed[function.image] = {unnamed[function.image].first + sample.count, function.image};
  }
  std::ranges::sort(unnamed, std::greater());
  std::vector<std::string> modules;
  for (const auto& [count, image] : unnamed) {
    const double share = Percent(count, profile.SampledCount());
    if (share < kRealShare || modules.size() == kMostModules) break;
    modules.push_back(fmt::format("{} ({:.0f} % of the samples; {})",
                                  BaseName(profile.images[image].record.path), share,
                                  WhyUnnamed(profile.images[image])));
  }
  if (modules.empty()) return;
  findings.push_back(Note("Symbols are missing for " + Join(modules, ", ") +
                          ". Install debug symbols or find an unstripped copy, "
                          "then run 'xprof -finalize -search-dir DIR'."));
}

}  // namespace

std::vector<NoteRecord> Diagnose(const Profile& profile) {
  if (profile.findings) return *profile.findings;
  Findings findings;
  for (const auto check : {CheckIntegrity, CheckExit, CheckRanks, CheckWaits, CheckSampleCount, CheckLosses,
                           CheckEvents, CheckStacks, CheckCoverage, CheckSymbols}) {
    check(profile, findings);
  }
  std::ranges::stable_sort(findings, std::greater(), &NoteRecord::severity);
  return findings;
}

}  // namespace xprof
