// Usage: replay RESULT SAMPLES THREADS RANKS APP...
//
// Records the app's rings, and plays them through the agent's queue, unwinder and encoder over and over, as
// if that many threads had run. It makes a result with that many samples for each rank, and prints the CPU
// time that a sample took, in microseconds.
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "drivers/files/target_files.h"
#include "drivers/perf/record_queue.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/perf_format/sample_parser.h"
#include "drivers/perf_format/task_records.h"
#include "host/base/error.h"
#include "host/base/files.h"
#include "host/result/chunk_file.h"
#include "host/result/result_dir.h"
#include "target/arch/arch.h"
#include "target/record/recorder.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr uint64_t kIntervalNs = kMillisecond;
constexpr uint64_t kStartNs = kSecond;

struct ReplayOptions {
  std::string result;
  uint64_t samples_per_rank = 0;
  uint32_t threads = 0;
  uint32_t ranks = 0;
  char** app = nullptr;
};

struct RingRecord {
  perf::RecordHeader header;
  std::string body;
};

struct Recording {
  uint64_t sample_type = 0;
  uint32_t pid = 0;
  std::vector<RingRecord> mappings;
  std::vector<RingRecord> samples;
};

struct ChunksInMemory final : ChunkOutput {
  void Put(std::string chunk) override { all.push_back(std::move(chunk)); }
  size_t BacklogBytes() const override { return 0; }

  std::vector<std::string> all;
};

MetricRecord CpuTimeMetric() { return MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, kIntervalNs); }

// It waits for a SIGCONT before its exec.
pid_t StartStopped(char** app) {
  const pid_t pid = fork();
  if (pid == 0) {
    raise(SIGSTOP);
    dup2(STDERR_FILENO, STDOUT_FILENO);  // Our own output is only the figure.
    execvp(app[0], app);
    _exit(1);
  }
  waitpid(pid, /*stat_loc=*/nullptr, WUNTRACED);
  return pid;
}

Recording RecordRings(char** app) {
  constexpr useconds_t kDrainIntervalUs = 5000;

  const pid_t pid = StartStopped(app);
  const SamplingRequest request;
  const EventSpec clock{CpuTimeMetric(), {{perf::kTypeSoftware, perf::kCpuClock}}};
  EventSet events(ProbePerfFeatures(), PlanRings(ReadMachineLimits(), 0), request, {{clock}});
  const Problem problem = events.Open(pid, OnlineCpus());
  kill(pid, problem.failed() ? SIGKILL : SIGCONT);
  if (problem.failed()) throw Error(problem.what, problem.remedy);

  Recording recording{.sample_type = events.sample_type(), .pid = static_cast<uint32_t>(pid)};
  const auto keep = [&](const perf::RecordHeader& header, ByteReader body) {
    if (header.type == perf::kRecordSample) recording.samples.push_back({header, body.Rest()});
    if (header.type == perf::kRecordMmap2) recording.mappings.push_back({header, body.Rest()});
  };
  while (waitpid(pid, /*stat_loc=*/nullptr, WNOHANG) == 0) {
    for (const EventSet::Cpu& cpu : events.cpus()) {
      cpu.task_ring->Drain(keep);
      cpu.sample_ring->Drain(keep);
    }
    usleep(kDrainIntervalUs);
  }
  if (recording.samples.empty()) throw Error("the app gave no samples", "give one that runs for longer");
  return recording;
}

// The threads take turns, and each is sampled once in an interval. Returns the time of the last sample.
uint64_t ReplaySamples(const Recording& recording, const ReplayOptions& options, SampleSink& sink) {
  constexpr uint64_t kSamplesPerPass = 64;

  const SampleParser parser(NativeArch(), recording.sample_type);
  RingSample parsed;
  uint64_t delivered = 0;
  const auto deliver = [&](const QueuedRecord& record) {
    if (!parser.Parse(record.header, record.body, parsed)) throw Error("a sample is damaged", "run it again");
    StackSample& sample = parsed.sample;
    sample.task = {recording.pid, recording.pid + static_cast<uint32_t>(delivered % options.threads)};
    ++delivered;
    sample.time_ns = kStartNs + delivered * kIntervalNs / options.threads;
    sample.weight = kIntervalNs;
    sink.OnStackSample(sample);
  };

  RecordQueue queue(parser, RecordQueue::kDefaultCapacityBytes);
  for (uint64_t first = 0; first < options.samples_per_rank; first += kSamplesPerPass) {
    const uint64_t end = std::min(first + kSamplesPerPass, options.samples_per_rank);
    for (uint64_t index = first; index < end; ++index) {
      const RingRecord& record = recording.samples[index % recording.samples.size()];
      queue.Add(record.header, ByteReader(record.body));
    }
    // The queue releases records one pass late.
    queue.EndPass();
    queue.EndPass();
    queue.Deliver(deliver);
  }
  return parsed.sample.time_ns;
}

void ReplayRank(const Recording& recording, const ReplayOptions& options, uint32_t rank, ImageFiles& files,
                ChunkOutput& output) {
  Recorder recorder(UnwindTarget(), files, output);
  StreamRecord stream{.host = "replay", .architecture = NativeArch().name()};
  if (options.ranks > 1) stream.rank = rank;
  recorder.Begin(stream, {CpuTimeMetric()}, {.time_ns = kStartNs, .unix_ns = kStartNs});

  for (const RingRecord& mapping : recording.mappings) {
    DeliverTaskRecord(mapping.header, ByteReader(mapping.body), kAsOfNow, /*execs_are_marked=*/true,
                      recorder.samples());
  }
  const uint64_t end_ns = ReplaySamples(recording, options, recorder.samples());

  const TotalRecord total{.metric = kCpuTimeMetric, .total = options.samples_per_rank * kIntervalNs};
  recorder.Checkpoint({.time_ns = end_ns, .unix_ns = end_ns}, {total});
  recorder.End();
}

void RunBenchmark(const ReplayOptions& options) {
  const Recording recording = RecordRings(options.app);
  const ResultDir result = ResultDir::Create(options.result, "", {"hotspots"});
  TargetFiles files;

  uint64_t spent_ns = 0;
  for (uint32_t rank = 0; rank < options.ranks; ++rank) {
    ChunksInMemory chunks;
    const uint64_t start_ns = NowNs(CLOCK_THREAD_CPUTIME_ID);
    ReplayRank(recording, options, rank, files, chunks);
    spent_ns += NowNs(CLOCK_THREAD_CPUTIME_ID) - start_ns;

    AtomicFile file(result.StreamPath(rank));
    for (const std::string& chunk : chunks.all) file.Write(CompressChunk(chunk));
    file.Commit();
  }

  const double spent_us = static_cast<double>(spent_ns) / kMicrosecond;
  fmt::print("{:.2f}\n", spent_us / static_cast<double>(options.samples_per_rank * options.ranks));
}

}  // namespace
}  // namespace xprof

int main(int argc, char** argv) {
  constexpr int kFirstWordOfApp = 5;
  if (argc <= kFirstWordOfApp) {
    std::fputs("usage: replay RESULT SAMPLES THREADS RANKS APP...\n", stderr);
    return 2;
  }
  try {
    xprof::RunBenchmark({.result = argv[1],
                         .samples_per_rank = std::stoull(argv[2]),
                         .threads = static_cast<uint32_t>(std::stoul(argv[3])),
                         .ranks = static_cast<uint32_t>(std::stoul(argv[4])),
                         .app = argv + kFirstWordOfApp});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "replay: %s\n", error.what());
    return 1;
  }
  return 0;
}
