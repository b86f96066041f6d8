// One thread's view of a process at one moment, which it reads without the recorder's lock.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "target/record/recorder_context.h"

namespace xprof {

// Between Take() and Release() it holds the task's thread, the code of its process, and a workspace. Whatever
// happens to the process meanwhile, the images of that code are not retired.
//
// It belongs to the thread that has made it. Declare it before any LockedState, since its destructor may take
// the lock. The methods without a LockedState must be called without the lock; they take it only for an image
// that is new to the workspace, unless they say otherwise.
class ProcessSnapshot {
 public:
  ProcessSnapshot(RecorderContext& context, uint64_t time_ns, TaskId task)
      : context_(context), time_ns_(time_ns), task_(task) {}
  ProcessSnapshot(const ProcessSnapshot&) = delete;
  ProcessSnapshot& operator=(const ProcessSnapshot&) = delete;
  ~ProcessSnapshot();

  void Take(const LockedState& state);
  // The destructor does it too, but a caller that has the lock anyway saves taking it again.
  void Release(const LockedState& state);

  RecorderContext& context() const { return context_; }
  uint64_t time_ns() const { return time_ns_; }
  TaskId task() const { return task_; }
  // The reference lasts until the release, but the methods that edit or refresh make it outdated.
  const ProcessCode& code() const { return *workspace_->held_code.back(); }
  bool may_be_in_exec() const { return may_be_in_exec_; }
  CallStack& stack_buffer() const { return workspace_->stack; }

  // These two are the live ones, which is why they need the lock.
  Thread& thread(const LockedState& /*state*/) const { return *thread_; }
  Process& process(const LockedState& /*state*/) const { return *thread_->process; }

  // Null for an image that had been retired before. Only a process that has ended can name one.
  KnownImage* FindImage(uint32_t id) {
    KnownImage* known = workspace_->Find(id);
    return known != nullptr ? known : MeetImage(id);
  }

  // Reads the unwind data on first use. Null if the image has none. The module lasts until the release.
  UnwindModule* ModuleOf(uint32_t id, KnownImage& known) {
    if (!known.has_asked_for_data) MakeModule(id, known);
    known.was_used = true;
    return known.module.get();
  }

  // A frame that has a name in place of code. It takes the lock.
  Frame NamedFrame(const std::string& module, const std::string& function);

  // Takes over what other threads have learnt of the process's code, unless the mappings have changed.
  void Refresh(const LockedState& state);
  // For noting the outcome of a search. The process learns it too, unless its mappings have changed since the
  // snapshot. The result may be changed only until the lock is given up.
  RecognizedCode& EditRecognized(const LockedState& state);
  // For changing the process's present mappings, likewise. The snapshot then shows only those.
  ProcessCode& EditMappings(const LockedState& state);

 private:
  KnownImage* MeetImage(uint32_t id);
  void MakeModule(uint32_t id, KnownImage& known);
  bool HasPresentMappings(const LockedState& state) const;

  RecorderContext& context_;
  const uint64_t time_ns_;
  const TaskId task_;

  std::shared_ptr<Thread> thread_;
  UnwindWorkspace* workspace_ = nullptr;  // Null unless the snapshot has been taken.
  bool may_be_in_exec_ = false;
  Released released_;
};

}  // namespace xprof
