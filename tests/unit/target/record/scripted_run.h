// A recorder with scripted files on one side and a decoded stream on the other.
#pragma once

#include <string>
#include <vector>

#include "target/record/recorder.h"
#include "tests/unit/target/record/decoded_stream.h"
#include "tests/unit/target/record/scripted_files.h"

namespace xprof {

constexpr TaskId kApp{10, 10};
constexpr uint64_t kAppAddress = 0x400000;
constexpr uint64_t kOtherAddress = 0x900000;
constexpr uint64_t kStackAddress = 0x7ff000;
constexpr const char* kWholeAppStack = "/app+104 /app+118 /app+128";

inline Mapping ProgramAt(uint64_t address, const std::string& path) {
  return {.start = address, .end = address + small_program::kFileBytes, .path = path};
}

// A thread in the leaf of the small program.
struct ThreadInLeaf {
  explicit ThreadInLeaf(uint64_t load_address = kAppAddress, size_t depth = 1)
      : bytes(small_program::StackBytes(load_address, depth)),
        memory(kStackAddress, bytes.data(), bytes.size()) {
    constexpr unsigned kRsp = 7;
    registers.pc = load_address + small_program::kLeaf + 4;
    registers.Set(kRsp, kStackAddress);
  }

  void KeepStackBytes(size_t count) { memory = StackMemory(kStackAddress, bytes.data(), count); }

  std::string bytes;
  StackMemory memory;
  Registers registers;
};

class ScriptedRun {
 public:
  // The app has started, and has mapped its program.
  explicit ScriptedRun(const RecorderLimits& limits = {}, const Exclusions& exclusions = {})
      : recorder({&x86_64::kArch}, files, stream, limits) {
    recorder.Exclude(exclusions);
    recorder.Begin({}, {MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, kMillisecond)}, {kSecond, kSecond});
    files.Add("/app");
    sink().OnExec(now_ns, kApp.pid, "app", /*is_certain=*/true);
    Map(kAppAddress, "/app");
  }

  SampleSink& sink() { return recorder.samples(); }

  void Map(uint64_t address, const std::string& path, TaskId task = kApp) {
    sink().OnMapping(now_ns, task, ProgramAt(address, path));
  }

  StackSample SampleOf(ThreadInLeaf& thread, TaskId task = kApp) const {
    StackSample sample{.time_ns = now_ns, .task = task, .weight = kMillisecond};
    sample.stack.registers = &thread.registers;
    sample.stack.memory = &thread.memory;
    return sample;
  }

  // Samples the small program at that address, and lets a millisecond pass.
  DecodedSample Sample(uint64_t load_address = kAppAddress, TaskId task = kApp) {
    ThreadInLeaf thread(load_address);
    return Record(SampleOf(thread, task));
  }

  DecodedSample Record(const StackSample& sample) {
    const size_t before = Samples().size();
    sink().OnStackSample(sample);
    now_ns += kMillisecond;
    EXPECT_EQ(Samples().size(), before + 1);
    return stream.samples.at(before);
  }

  // A process that maps the file, is sampled in it, and ends. Returns the file's record.
  ImageRecord RunOnce(const std::string& path) {
    ++last_pid_;
    const TaskId task{last_pid_, last_pid_};
    sink().OnExec(now_ns, task.pid, path, /*is_certain=*/true);
    Map(kOtherAddress, path, task);
    ImageRecord image = Sample(kOtherAddress, task).image;
    sink().OnExit(now_ns, task);
    return image;
  }

  // Also sweeps the images.
  void Checkpoint() { recorder.Checkpoint({now_ns, now_ns}, {}); }

  // Sends what has been written, without the sweep of a checkpoint.
  const std::vector<DecodedSample>& Samples() {
    recorder.pauses().Pause(0);
    recorder.pauses().Resume(0);
    return stream.samples;
  }

  template <typename Record>
  std::vector<Record> Finish() {
    Checkpoint();
    recorder.End();
    return stream.All<Record>();
  }

  ScriptedFiles files;
  DecodedStream stream;
  Recorder recorder;
  uint64_t now_ns = kSecond;

 private:
  uint32_t last_pid_ = 100;
};

}  // namespace xprof
