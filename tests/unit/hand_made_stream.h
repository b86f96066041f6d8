// Streams written record by record, so that a test decides every time, id and label, and profiles read from
// them.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/load/bind_symbols.h"
#include "host/load/device_idle.h"
#include "host/load/join_streams.h"
#include "host/load/stream_loader.h"
#include "target/base/posix.h"
#include "target/format/chunk.h"

namespace xprof::made {

// The instructions that the stacks are made of. MadeSymbols() names them.
struct Code {
  uint32_t image;
  uint64_t offset;
};
constexpr uint32_t kApp = 1;
constexpr uint32_t kLibc = 2;
constexpr Code kMain{kApp, 0x10};           // main.c:10
constexpr Code kSolve{kApp, 0x20};          // solve.c:20
constexpr Code kDotInSolve{kApp, 0x28};     // dot.h:5, inlined at solve.c:21
constexpr Code kHelperOfMain{kApp, 0x30};   // main.c:30
constexpr Code kHelperOfSolve{kApp, 0x40};  // solve.c:40, with the same name
constexpr Code kFolded{kApp, 0x50};         // "left [or right]", with no line
constexpr Code kUnnamed{kApp, 0x99};
constexpr Code kQsort{kLibc, 0x10};
constexpr Code kMemcpy{kLibc, 0x20};

inline FunctionSymbol MadeFunction(const std::string& name, uint32_t file, uint64_t address) {
  return {.name = name,
          .full_name = name + "()",
          .linkage_name = "_Z" + name,
          .file = file,
          .start_address = address};
}

// ELF addresses are 0x1000 above the file offsets.
inline SymbolsByIdentity MadeSymbols() {
  SymbolsByIdentity symbols;
  ImageSymbols& app = symbols["app"];
  app.files = {{""}, {"/src/main.c"}, {"/src/solve.c"}, {"/src/dot.h"}};
  app.functions = {MadeFunction("main", 1, 0x1010),   MadeFunction("solve", 2, 0x1020),
                   MadeFunction("dot", 3, 0),         MadeFunction("helper", 1, 0x1030),
                   MadeFunction("helper", 2, 0x1040), MadeFunction("left [or right]", 0, 0x1050),
                   MadeFunction("right", 0, 0x1050)};
  app.functions[5].is_folded = true;
  // Each site is a function, a file and a line.
  app.locations = {
      {0x10, 0x1010, {{0, 1, 10}}}, {0x20, 0x1020, {{1, 2, 20}}}, {0x28, 0x1028, {{1, 2, 21}, {2, 3, 5}}},
      {0x30, 0x1030, {{3, 1, 30}}}, {0x40, 0x1040, {{4, 2, 40}}}, {0x50, 0x1050, {{5, 0, 0}}}};

  ImageSymbols& libc = symbols["libc"];
  libc.files = {{""}};
  libc.functions = {MadeFunction("qsort", 0, 0x1010), MadeFunction("memcpy", 0, 0x1020)};
  libc.locations = {{0x10, 0x1010, {{0, 0, 0}}}, {0x20, 0x1020, {{1, 0, 0}}}};
  return symbols;
}

struct Run {
  std::string host = "node";
  int64_t rank = -1;
  uint32_t run = 0;
  uint64_t start_ns = 100 * kSecond;  // On the stream's own clock.
  uint64_t unix_ns = 1000 * kSecond;
  uint16_t version = kFormatVersion;
  std::string app_path = "/opt/app";
};

// It lasts one second, and has the process 50 with the threads 1 (main, tid 50) and 2 (worker, tid 51). The
// times that its methods take count from its start.
class Stream {
 public:
  static constexpr uint32_t kPid = 50;

  explicit Stream(Run run = {}) : run_(std::move(run)) {
    Write(
        StreamRecord{.host = run_.host, .rank = run_.rank, .run = run_.run, .driver = kPerfEventDriverName});
    Write(ClockRecord{.time_ns = run_.start_ns, .unix_ns = run_.unix_ns});
    Write(ProcessRecord{.id = 1, .pid = kPid, .name = "app"});
    Write(ThreadRecord{.id = 1, .process = 1, .tid = kPid, .name = "main"});
    Write(ThreadRecord{.id = 2, .process = 1, .tid = kPid + 1, .name = "worker"});
    Write(ImageRecord{.id = kApp, .path = run_.app_path, .identity = "app"});
    Write(ImageRecord{.id = kLibc, .path = "/lib/libc.so.6", .identity = "libc"});
  }

  template <typename Record>
  void Write(const Record& record) {
    AppendRecord(payload_, record);
  }
  void WriteBytes(const std::string& bytes) { payload_ += bytes; }

  // For a sample, a slice or a counter.
  template <typename Record>
  void WriteAt(uint64_t time_ns, Record record) {
    record.time_step_ns = static_cast<int64_t>(run_.start_ns + time_ns - last_time_ns_);
    last_time_ns_ = run_.start_ns + time_ns;
    Write(record);
  }

  void StartEpoch() {
    EndChunk();
    ++epoch_;
  }

  // Each of these writes a definition, and returns its id.

  uint32_t Metric(MetricRole role) {
    const auto known = roles_.find(role);
    if (known != roles_.end()) return known->second;
    const bool is_cpu_time = role == MetricRole::kCpuTime;
    const uint32_t id = is_cpu_time ? kCpuTimeMetric : NewId();
    Write(MakeMetric(role, id, is_cpu_time ? kMillisecond : 0));
    roles_[role] = id;
    return id;
  }

  uint32_t Declare(MetricRecord metric) {
    metric.id = NewId();
    Write(metric);
    return metric.id;
  }

  uint32_t Event(const std::string& name) {
    return Declare(MakeEventMetric(name, /*id=*/0, /*period=*/1000));
  }

  // The outermost frame comes first.
  uint32_t Stack(const std::vector<Code>& codes) {
    StacksRecord stacks{.first_id = next_stack_, .parent = kRootStack};
    for (const Code& code : codes) {
      stacks.frames.push_back(NewId());
      Write(FrameRecord{.id = stacks.frames.back(), .image = code.image, .offset = code.offset});
    }
    Write(stacks);
    next_stack_ += codes.size();
    return next_stack_ - 1;
  }

  uint32_t Labels(std::vector<Label> labels, uint32_t queue_track = 0) {
    const uint32_t id = NewId();
    Write(LabelsRecord{.id = id, .labels = std::move(labels), .queue_track = queue_track});
    return id;
  }

  uint32_t Track(TrackRecord track) {
    track.id = NewId();
    Write(track);
    return track.id;
  }

  // Queue 1 of a device named GPU.
  uint32_t Queue(const DeviceIdentity& identity = {}) {
    const uint32_t device = Track({.kind = TrackKind::kDevice, .name = "GPU", .device = identity});
    return Track({.kind = TrackKind::kQueue, .parent = device, .name = "1", .pid = kPid});
  }

  // These write data, by default of the main thread.

  void Weigh(uint32_t metric, const std::vector<Code>& stack, uint64_t weight, uint32_t thread = 1,
             uint64_t time_ns = 0) {
    WriteAt(time_ns,
            SampleRecord{.stack = Stack(stack), .thread = thread, .metric = metric, .weight = weight});
  }

  void Cpu(const std::vector<Code>& stack, uint64_t weight, uint32_t thread = 1, uint64_t time_ns = 0) {
    Weigh(Metric(MetricRole::kCpuTime), stack, weight, thread, time_ns);
  }

  void Wait(uint64_t start_ns, uint64_t length_ns, uint32_t thread = 1) {
    WriteAt(start_ns, SliceRecord{.stack = Stack({kMain}),
                                  .length_ns = length_ns,
                                  .thread = thread,
                                  .metric = Metric(MetricRole::kWaitTime)});
  }

  void Task(const std::string& name, uint64_t start_ns, uint64_t length_ns, uint32_t thread = 1) {
    WriteAt(start_ns, SliceRecord{.stack = Stack({kMain}),
                                  .length_ns = length_ns,
                                  .thread = thread,
                                  .metric = Metric(MetricRole::kTaskTime),
                                  .labels = Labels({{label::kTask, name}, {label::kTaskDomain, "phases"}})});
  }

  struct Command {
    uint32_t queue = 0;
    std::string name = "saxpy";
    uint64_t call_ns = 0;
    uint64_t start_ns = 0;
    uint64_t length_ns = 0;
    uint64_t bytes = 0;
    std::string global_size = "1024";
    const char* purpose = purpose::kCompute;
    uint32_t thread = 1;
    uint64_t call_length_ns = 1;
    bool is_untimed = false;
  };

  // The API call, and its work on the device.
  void Launch(const Command& command) {
    std::vector<Label> labels = {{label::kComputingTask, command.name},
                                 {label::kPurpose, command.purpose},
                                 {label::kDevice, "GPU"},
                                 {label::kQueue, "1"},
                                 {label::kGlobalSize, command.global_size}};
    if (command.is_untimed) labels.push_back({label::kUntimed, untimed::kByRuntime});
    SliceRecord slice{.stack = Stack({kMain, kSolve}),
                      .length_ns = command.call_length_ns,
                      .thread = command.thread,
                      .metric = Metric(MetricRole::kHostApiTime),
                      .labels = Labels(labels, command.queue)};
    WriteAt(command.call_ns, slice);

    slice.length_ns = command.length_ns;
    slice.metric = Metric(MetricRole::kDeviceTime);
    slice.track = command.queue;
    slice.bytes = command.bytes;
    slice.since_cause_ns = command.start_ns - command.call_ns;
    WriteAt(command.start_ns, slice);
  }

  // An API call that gives a device no work, from the helper of main.
  void Call(const char* call_purpose, uint64_t start_ns, uint64_t length_ns) {
    WriteAt(
        start_ns,
        SliceRecord{.stack = Stack({kMain, kHelperOfMain}),
                    .length_ns = length_ns,
                    .thread = 1,
                    .metric = Metric(MetricRole::kHostApiTime),
                    .labels = Labels({{label::kComputingTask, "call"}, {label::kPurpose, call_purpose}})});
  }

  // The stream as it would be if it ended here.
  std::string Bytes() const {
    Stream whole = *this;
    whole.Write(ClockRecord{.time_ns = run_.start_ns + kSecond, .unix_ns = run_.unix_ns + kSecond});
    whole.Write(EndRecord{});
    whole.EndChunk();
    return whole.chunks_;
  }

 private:
  uint32_t NewId() { return ++last_id_; }

  void EndChunk() {
    chunks_ += SealChunk({.version = run_.version, .sequence = sequence_, .epoch = epoch_}, payload_);
    ++sequence_;
    payload_.clear();
    last_time_ns_ = 0;
  }

  Run run_;
  std::string chunks_;
  std::string payload_;
  std::map<MetricRole, uint32_t> roles_;
  uint64_t last_time_ns_ = 0;
  uint32_t sequence_ = 0;
  uint32_t epoch_ = 1;
  uint32_t last_id_ = 0;
  uint32_t next_stack_ = kFirstStack;
};

enum class IdleTime : uint8_t { kLeftOut, kCharged };

inline Profile Load(const std::vector<Stream>& streams, Detail detail = Detail::kEverySample,
                    SymbolsByIdentity symbols = MadeSymbols(), IdleTime idle_time = IdleTime::kLeftOut) {
  Profile profile;
  ProfileBuilder builder(profile);
  for (const Stream& stream : streams) LoadStream(MemorySource(stream.Bytes()), builder, detail);
  JoinStreams(profile);
  if (idle_time == IdleTime::kCharged) ChargeDeviceIdleTime(builder);
  profile.symbols = std::move(symbols);
  BindSymbols(profile);
  return profile;
}

// The sum of a metric's samples, by the metric's own account. Zero if the profile lacks it.
inline uint64_t Total(const Profile& profile, MetricRole role) {
  const MetricInfo* metric = profile.MetricWith(role);
  return metric != nullptr ? metric->sampled : 0;
}

// The sample's functions from the root on, as in "main;solve".
inline std::string StackText(const Profile& profile, const Sample& sample) {
  std::string text;
  for (uint32_t stack = sample.stack; stack != kRootStack; stack = profile.stacks[stack].parent) {
    const Site& site = profile.InnermostSite(profile.frames[profile.stacks[stack].frame]);
    text = profile.functions[site.function].symbol->name + (text.empty() ? "" : ";") + text;
  }
  return text;
}

}  // namespace xprof::made
