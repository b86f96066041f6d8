// Streams made by the real recorder from scripted samples, and profiles read from them.
#pragma once

#include <string>
#include <vector>

#include "host/load/open_profile.h"
#include "host/load/stream_loader.h"
#include "target/elf/identity.h"
#include "target/record/recorder.h"

namespace xprof {

class ScriptedStream final : ImageFiles, ChunkOutput {
 public:
  static constexpr uint64_t kCodeStart = 0x10000;
  static constexpr uint64_t kFunctionBytes = 16;
  static constexpr uint32_t kFunctionCount = 64;

  explicit ScriptedStream(const RecorderLimits& limits = {}) : recorder_({}, *this, *this, limits) {
    const MetricRecord cpu_time = MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, kMillisecond);
    recorder_.Begin(StreamRecord(), {cpu_time}, {.time_ns = kSecond, .unix_ns = kSecond});
    const Mapping code{
        .start = kCodeStart, .end = kCodeStart + kFunctionCount * kFunctionBytes, .path = "/app"};
    recorder_.samples().OnMapping(/*time_ns=*/0, {.pid = 1, .tid = 1}, code);
  }

  // Adds a sample, a millisecond after the last. `functions` is root first.
  void Add(const std::vector<uint32_t>& functions, uint64_t weight, uint32_t tid = 1) {
    now_ns_ += kMillisecond;
    StackSample sample{.time_ns = now_ns_, .task = {.pid = 1, .tid = tid}, .weight = weight};
    std::vector<uint64_t>& chain = sample.stack.user_chain;
    for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
      const uint64_t address = kCodeStart + *function * kFunctionBytes;
      const bool is_return_address = !chain.empty();
      chain.push_back(is_return_address ? address + 1 : address);
    }
    sample.stack.chain_end = StackEnd::kComplete;
    recorder_.samples().OnStackSample(sample);
    ++sample_count_;
  }

  Recorder& recorder() { return recorder_; }

  void Checkpoint() { recorder_.Checkpoint({now_ns_, now_ns_}, {}); }

  std::string Finish() {
    Checkpoint();
    recorder_.AddExit(ExitRecord());
    recorder_.End();
    return bytes_;
  }

  size_t size() const { return bytes_.size(); }
  size_t sample_count() const { return sample_count_; }
  size_t backlog_bytes = 0;

  // Function number N is named fN.
  static Profile Read(const std::string& bytes) {
    Profile profile;
    ProfileBuilder builder(profile);
    LoadStream(MemorySource(bytes), builder);
    ImageSymbols& symbols = profile.symbols[IdentityOf(MemorySource("code"))];
    symbols.files.resize(1);
    for (uint32_t function = 0; function < kFunctionCount; ++function) {
      const std::string name = "f" + std::to_string(function);
      symbols.functions.push_back({name, name, name, 0, function * kFunctionBytes});
      symbols.locations.push_back(
          {function * kFunctionBytes, function * kFunctionBytes, {{function, 0, function + 1}}});
    }
    BindSymbols(profile);
    return profile;
  }

 private:
  std::shared_ptr<const ByteSource> OpenMapped(TaskId /*task*/, const Mapping& /*mapping*/) override {
    return std::make_shared<MemorySource>("code");
  }
  std::shared_ptr<const ByteSource> Vdso() override { return nullptr; }
  std::string KernelIdentity() override { return {}; }
  size_t BacklogBytes() const override { return backlog_bytes; }

  void Put(std::string chunk) override { bytes_ += CompressChunk(chunk); }

  std::string bytes_;
  uint64_t now_ns_ = kSecond;
  size_t sample_count_ = 0;
  Recorder recorder_;
};

}  // namespace xprof
