// replay RESULT SAMPLES THREADS RANKS APP...: records the app's rings, and plays them through the agent's
// queue, unwinder and writer, over and over, as if that many threads had run. Makes a result with that many
// samples for each rank, and prints the CPU time that a sample took, in microseconds.
#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>

#include "drivers/files/target_files.h"
#include "drivers/perf/record_queue.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/perf_format/task_records.h"
#include "host/result/chunk_file.h"
#include "host/result/result_dir.h"
#include "target/record/recorder.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

struct Recording {
  uint64_t sample_type = 0;
  uint32_t pid = 0;
  std::vector<std::pair<perf::RecordHeader, std::string>> mappings;
  std::vector<std::pair<perf::RecordHeader, std::string>> samples;
};

Recording Record(char** app) {
  const pid_t pid = fork();
  if (pid == 0) {
    (void)raise(SIGSTOP);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    _exit(execvp(app[0], app));
  }
  waitpid(pid, nullptr, WUNTRACED);
  const SamplingRequest request;
  const EventSpec clock{{kCpuTimeMetric, "CPU Time", Unit::kNanoseconds, kMillisecond},
                        {{perf::kTypeSoftware, perf::kCpuClock}}};
  EventSet events(ProbePerfFeatures(), PlanRings(ReadMachineLimits(), 0), request, {{clock}});
  const Problem problem = events.Open(pid, OnlineCpus());
  kill(pid, problem.failed() ? SIGKILL : SIGCONT);
  if (problem.failed()) throw Error(problem.what, problem.remedy);
  Recording recording{events.sample_type(), static_cast<uint32_t>(pid)};
  const auto keep = [&](const perf::RecordHeader& header, ByteReader body) {
    if (header.type == perf::kRecordSample) recording.samples.emplace_back(header, body.Rest());
    if (header.type == perf::kRecordMmap2) recording.mappings.emplace_back(header, body.Rest());
  };
  for (; waitpid(pid, nullptr, WNOHANG) == 0; usleep(5000)) {
    for (const EventSet::Cpu& cpu : events.cpus()) {
      cpu.task_ring->Drain(keep);
      cpu.sample_ring->Drain(keep);
    }
  }
  return recording;
}

struct Chunks final : ChunkOutput {
  void Put(std::string chunk) override { all.push_back(std::move(chunk)); }
  size_t BacklogBytes() const override { return 0; }
  std::vector<std::string> all;
};

void Replay(const Recording& recording, uint64_t count, uint32_t threads, int64_t rank, Chunks& chunks) {
  constexpr uint64_t kSamplesPerPass = 64;
  static TargetFiles files;
  Recorder recorder(UnwindTarget(), files, chunks);
  const StreamRecord stream{"replay", rank, 0,
                            kNativeArchitecture == Architecture::kX86_64 ? "x86_64" : "aarch64"};
  recorder.Begin(stream, {{kCpuTimeMetric, "CPU Time", Unit::kNanoseconds, kMillisecond}},
                 {kSecond, kSecond});
  for (const auto& [header, body] : recording.mappings)
    DeliverTaskRecord(header, ByteReader(body), 0, true, recorder);
  const SampleParser parser(NativeArch(), recording.sample_type);
  RecordQueue queue(parser, RecordQueue::kDefaultCapacityBytes);
  RingSample parsed;
  uint64_t done = 0;
  const auto deliver = [&](const QueuedRecord& record) {
    parser.Parse(record.header, record.body, parsed);
    parsed.sample.task = {recording.pid, recording.pid + static_cast<uint32_t>(done % threads)};
    parsed.sample.time_ns = kSecond + ++done * kMillisecond / threads;
    parsed.sample.weight = kMillisecond;
    recorder.samples().OnStackSample(parsed.sample);
  };
  for (uint64_t added = 0; added < count; queue.Deliver(deliver)) {
    for (const uint64_t end = std::min(count, added + kSamplesPerPass); added < end; ++added) {
      const auto& [header, body] = recording.samples[added % recording.samples.size()];
      queue.Add(header, ByteReader(body));
    }
    queue.EndPass();
    queue.EndPass();
  }
  recorder.Checkpoint({parsed.sample.time_ns, parsed.sample.time_ns},
                      {{kCpuTimeMetric, count * kMillisecond}});
  recorder.End();
}

void Main(char** words) {
  const uint64_t count = std::stoull(words[2]);
  const auto ranks = static_cast<uint32_t>(std::stoul(words[4]));
  const Recording recording = Record(words + 5);
  const ResultDir result = ResultDir::Create(words[1], "", {"hotspots"});
  uint64_t spent_ns = 0;
  for (uint32_t rank = 0; rank < ranks; ++rank) {
    Chunks chunks;
    spent_ns -= NowNs(CLOCK_THREAD_CPUTIME_ID);
    Replay(recording, count, static_cast<uint32_t>(std::stoul(words[3])), ranks > 1 ? int64_t{rank} : -1,
           chunks);
    spent_ns += NowNs(CLOCK_THREAD_CPUTIME_ID);
    AtomicFile file(result.StreamPath(rank));
    for (const std::string& chunk : chunks.all) file.Write(CompressChunk(chunk));
    file.Commit();
  }
  fmt::print("{:.2f}\n", static_cast<double>(spent_ns) / 1e3 / static_cast<double>(count * ranks));
}

}  // namespace
}  // namespace xprof

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc > 5) xprof::Main(argv);
  return argc > 5 ? 0 : 2;
}
