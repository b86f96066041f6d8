#include "target/record/pending_stack.h"

#include "target/record/image_reading.h"

namespace xprof {
namespace {

// A process's rank is in its environment. The record of an exec, and even the first samples after it, come
// before the new environment is in place. So it is looked for several times.
bool IsRankDue(uint64_t sample_count) {
  return sample_count == 1 || sample_count == 16 || sample_count == 256;
}

bool StopsInUnreadableFile(const ImageTable& images, const CallStack& stack) {
  if (stack.end != StackEnd::kNoUnwindInfo && stack.end != StackEnd::kBadFrame) return false;
  const FileLoss loss = images.Get(stack.frames.back().image).source.loss;
  return loss != FileLoss::kNone && loss != FileLoss::kNotElf;
}

}  // namespace

bool PendingStack::Begin(const LockedState& state) {
  room_ = state->encoder.MakeRoom();
  if (room_ == LinkRoom::kNone) return false;

  state->model.MapGeneratedCode(process_.time_ns());
  process_.Take(state);

  Process& process = process_.process(state);
  ++process.sample_count;
  is_rank_due_ = IsRankDue(process.sample_count);
  const bool shows_user_stack = captured_.registers != nullptr && !captured_.memory->empty();
  if (shows_user_stack) process.may_be_in_exec = false;
  return true;
}

void PendingStack::Collect(const std::vector<const StackSource*>& sources) {
  LearnRankIfDue();
  CallStack& stack = process_.stack_buffer();
  stack.frames.clear();
  for (const StackSource* source : sources) source->AddFrames(captured_, process_, stack);
  XPROF_CHECK(!stack.frames.empty());
}

void PendingStack::CollectStandIn(const char* name) {
  LearnRankIfDue();
  CallStack& stack = process_.stack_buffer();
  stack.frames = {process_.NamedFrame("[Unknown]", name)};
  stack.end = StackEnd::kNotCollected;
}

PendingStack::Interned PendingStack::Intern(LockedState& state) {
  CallStack& stack = process_.stack_buffer();
  if (StopsInUnreadableFile(state->model.images(), stack)) stack.end = StackEnd::kUnreadableCode;
  if (room_ == LinkRoom::kInnermostFrame && stack.frames.size() > 1) {
    stack.frames.resize(1);
    stack.end = StackEnd::kCutByPressure;
  }
  const uint32_t stack_id = InternStack(process_.context(), state, stack.frames, stack.end);

  // Another thread may have started an epoch since the snapshot was taken.
  Thread& thread = process_.thread(state);
  state->model.tasks().Declare(thread);
  return {stack_id, thread.record.id, stack.end};
}

void PendingStack::End(const LockedState& state) {
  // A sample counts for the file that has cut its stack, or else for the one that is to name it.
  const CallStack& stack = process_.stack_buffer();
  const Frame& frame = stack.end == StackEnd::kUnreadableCode ? stack.frames.back() : stack.frames.front();
  state->model.CountSample(frame.image);

  if (state->model.images().TakeUrgency()) state->encoder.writer().Flush();
  process_.Release(state);
}

void PendingStack::LearnRankIfDue() {
  if (!is_rank_due_) return;
  RecorderContext& context = process_.context();
  const Rank rank = context.files.RankOf(process_.task().pid);

  const LockedState state = context.state.Lock();
  state->model.tasks().SetRank(process_.process(state), rank);
}

}  // namespace xprof
