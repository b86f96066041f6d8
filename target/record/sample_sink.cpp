// Converts between the old form of a sample and the new ones, while both are in use.
#include "target/record/sample_sink.h"

namespace xprof {
namespace {

RawSample RawSampleWith(const CapturedStack& stack) {
  RawSample raw;
  raw.kernel_chain = stack.kernel_chain;
  raw.registers = stack.registers;
  raw.memory = stack.memory;
  raw.user_chain = stack.user_chain;
  raw.chain_end = stack.chain_end;
  raw.memory_was_cut = stack.end_beyond_memory == StackEnd::kCutByPressure;
  raw.is_capped = stack.end_beyond_memory == StackEnd::kCapped;
  return raw;
}

}  // namespace

SampleOutcome SampleSink::OnStackSample(const StackSample& sample) {
  RawSample raw = RawSampleWith(sample.stack);
  raw.time_ns = sample.time_ns;
  raw.task = sample.task;
  raw.cpu = sample.cpu;
  raw.metric = sample.metric;
  raw.weight = sample.weight;
  raw.keep = static_cast<RawSample::Keep>(sample.depth_filter);
  raw.shallow_bytes = sample.shallow_bytes;
  return SampleOutcome::Recorded(OnSample(raw));
}

void SampleSink::OnWait(const Wait& wait) {
  RawSample raw = RawSampleWith(wait.stack);
  raw.time_ns = wait.end_ns;
  raw.task = wait.task;
  raw.cpu = wait.cpu;
  raw.metric = wait.metric;
  raw.weight = wait.end_ns - wait.start_ns;
  raw.is_wait = true;
  raw.stand_in = wait.stand_in;
  OnSample(raw);
}

StackEnd SampleSink::OnSample(const RawSample& raw) {
  CapturedStack stack{raw.kernel_chain,         raw.registers,  raw.memory,
                      StackEnd::kCopyExhausted, raw.user_chain, raw.chain_end};
  if (raw.is_capped) stack.end_beyond_memory = StackEnd::kCapped;
  if (raw.memory_was_cut) stack.end_beyond_memory = StackEnd::kCutByPressure;
  if (raw.is_wait) {
    OnWait({raw.time_ns - raw.weight, raw.time_ns, raw.task, raw.cpu, raw.metric, stack, raw.stand_in});
    return StackEnd::kComplete;
  }
  const auto filter = static_cast<DepthFilter>(raw.keep);
  const SampleOutcome outcome = OnStackSample(
      {raw.time_ns, raw.task, raw.cpu, raw.metric, raw.weight, stack, filter, raw.shallow_bytes});
  return outcome.is_recorded() ? outcome.end() : StackEnd::kComplete;
}

}  // namespace xprof
