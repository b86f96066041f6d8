#include "target/record/process_snapshot.h"

#include "target/record/image_reading.h"

namespace xprof {

ProcessSnapshot::~ProcessSnapshot() {
  if (workspace_ != nullptr) Release(context_.state.Lock());
}

void ProcessSnapshot::Take(const LockedState& state) {
  thread_ = state->model.tasks().Get(time_ns_, task_);
  may_be_in_exec_ = thread_->process->may_be_in_exec;
  workspace_ = &state->workspaces.Borrow(released_);
  workspace_->held_code.push_back(thread_->process->code);
}

void ProcessSnapshot::Release(const LockedState& state) {
  UnwindWorkspace& workspace = *workspace_;
  workspace_ = nullptr;
  thread_.reset();
  state->workspaces.Return(workspace, released_);
}

Frame ProcessSnapshot::NamedFrame(const std::string& module, const std::string& function) {
  return FrameOfNamedImage(context_.state.Lock()->model.images().AddNamed(module, function));
}

void ProcessSnapshot::Refresh(const LockedState& state) {
  const std::shared_ptr<ProcessCode>& present = process(state).code;
  if (HasPresentMappings(state) && present.get() != &code()) workspace_->held_code.push_back(present);
}

// The earlier code stays held, because frames may already name its images.
RecognizedCode& ProcessSnapshot::EditRecognized(const LockedState& state) {
  Refresh(state);
  const auto edited = std::make_shared<ProcessCode>(code());
  if (HasPresentMappings(state)) process(state).code = edited;
  workspace_->held_code.push_back(edited);
  return edited->recognized;
}

ProcessCode& ProcessSnapshot::EditMappings(const LockedState& state) {
  workspace_->held_code.clear();  // So the code need not be copied, unless another thread is unwinding.
  ProcessCode& edited = process(state).EditCode();
  ++edited.mappings_version;
  workspace_->held_code.push_back(process(state).code);
  return edited;
}

KnownImage* ProcessSnapshot::MeetImage(uint32_t id) {
  const LockedState state = context_.state.Lock();
  const Image* image = state->model.images().Find(id);
  return image != nullptr ? &workspace_->Add(*image) : nullptr;
}

void ProcessSnapshot::MakeModule(uint32_t id, KnownImage& known) {
  {
    LockedState state = context_.state.Lock();
    Image& image = state->model.images().Get(id);
    LoadUnwindData(context_, state, image);
    known.data = image.unwind_data;
    known.is_unreadable = image.IsUnreadable();
  }
  if (known.data) known.module = std::make_unique<UnwindModule>(known.data);
  known.has_asked_for_data = true;
}

bool ProcessSnapshot::HasPresentMappings(const LockedState& state) const {
  return process(state).code->mappings_version == code().mappings_version;
}

}  // namespace xprof
