// The agent's end of the tracers: it answers their requests, and drains their rings into the recorder.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "drivers/source/data_source.h"
#include "target/base/posix.h"
#include "target/inject/server/event_drain.h"
#include "target/inject/server/gpu_measurements.h"
#include "target/inject/server/kernel_sources.h"
#include "target/inject/server/site_table.h"
#include "target/inject/server/trial_runner.h"
#include "target/jit/jit_objects.h"
#include "target/record/jit_sink.h"
#include "target/record/trace_sink.h"

namespace xprof {

// It listens from its construction on. Between Start() and Finish() it has a thread of its own, which alone
// uses its parts, and answers one request at a time.
class TraceServer final : public DataSource {
 public:
  // Called from the server's thread when the app pauses or resumes the collection through ITT.
  using PauseRequest = std::function<void(bool is_paused)>;

  // `flags` is a sum of TraceFlags.
  TraceServer(std::string tracer_dir, uint32_t flags, TraceSink& sink, JitSink& jit_sink,
              PauseRequest request_pause);
  ~TraceServer() override { StopThread(); }

  // The value of kTraceVariable.
  std::string Address() const { return socket_name_ + ":" + std::to_string(flags_); }

  void Start() override;
  void Finish() override;

 private:
  struct ReceivedRequest;

  void Serve();
  void Answer(UniqueFd connection);
  uint32_t AnswerQuestion(const ReceivedRequest& request, UniqueFd& attached);
  void TakeNotice(const ReceivedRequest& request);
  void StopThread();
  void NoteUntracedApis();

  const std::string tracer_dir_;
  const uint32_t flags_;
  const std::string socket_name_;
  TraceSink& sink_;
  const PauseRequest request_pause_;
  UniqueFd listener_;
  TraceSiteTable sites_;
  EventDrain drain_;
  GpuMeasurements gpu_;
  JitObjects jit_objects_;
  KernelSources sources_;
  TrialRunner trials_;
  Pipe stop_pipe_;  // The thread ends when the writing end is closed.
  std::thread thread_;
};

}  // namespace xprof
