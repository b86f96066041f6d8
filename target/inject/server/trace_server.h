// The agent's end of the tracers: answers their requests, and drains their rings into the recorder.
#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "target/inject/server/event_drain.h"
#include "target/inject/server/kernel_sources.h"
#include "target/jit/jit_objects.h"

namespace xprof {

class TraceServer {
 public:
  TraceServer(std::string tracer_dir, uint32_t flags, Recorder& recorder);
  TraceServer(const TraceServer&) = delete;
  TraceServer& operator=(const TraceServer&) = delete;
  ~TraceServer() { StopThread(); }

  // The value of kTraceVariable.
  std::string Address() const { return name_ + ":" + std::to_string(flags_); }
  // Once the stream has begun.
  void Start(std::function<void(bool is_paused)> set_paused);
  // Once the app is gone.
  void Finish();

 private:
  void Serve();
  void Answer(UniqueFd connection);
  void StartTrial(const TrialRequest& trial, UniqueFd connection);
  TrialOutcome Try(const TrialRequest& trial, int asker);
  void StopThread();

  const std::string tracer_dir_;
  const uint32_t flags_;
  const std::string name_;
  Recorder& recorder_;
  std::function<void(bool)> set_paused_;
  UniqueFd listener_;
  EventDrain events_;
  JitObjects jit_objects_;
  KernelSources sources_;
  std::vector<std::future<void>> trials_;
  std::atomic<uint64_t> trial_ns_{0};
  std::mutex hung_devices_mutex_;
  std::set<std::string> hung_devices_;
  Pipe stop_;
  std::thread thread_;
};

}  // namespace xprof
