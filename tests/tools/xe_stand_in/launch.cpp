// What a launch does in the place of its kernel: it takes time, gives stall samples, and signals its event.
#include <vector>

#include "commands.h"
#include "stall_stream.h"

namespace xe_stand_in {
namespace {

// Places in the command, in words.
constexpr size_t kMoreArgumentsLength = 2;
constexpr size_t kMoreArgumentsOffset = 3;
constexpr size_t kGroupCounts = 7;
constexpr size_t kKernelStart = 19;
constexpr size_t kPostSyncOperation = 27;
constexpr size_t kPostSyncAddress = 28;
constexpr size_t kPostSyncValue = 30;
constexpr size_t kFirstArguments = 32;
constexpr size_t kEndOfFirstArguments = 40;

constexpr uint32_t kOffsetAlignment = 64;

// As an event holds them.
struct Timestamps {
  uint64_t context_start;
  uint64_t global_start;
  uint64_t context_end;
  uint64_t global_end;
};

uint64_t GroupCountOf(EngineState& engine, const uint32_t* command) {
  const bool is_in_registers = Flag(command[0], 10);
  if (!is_in_registers)
    return uint64_t{command[kGroupCounts]} * command[kGroupCounts + 1] * command[kGroupCounts + 2];
  return uint64_t{engine.ReadRegister(kGroupCountX)} * engine.ReadRegister(kGroupCountY) *
         engine.ReadRegister(kGroupCountZ);
}

std::vector<uint32_t> ArgumentWordsOf(const EngineState& engine, const uint32_t* command) {
  std::vector<uint32_t> words(command + kFirstArguments, command + kEndOfFirstArguments);
  const uint64_t offset = uint64_t{command[kMoreArgumentsOffset]} / kOffsetAlignment * kOffsetAlignment;
  const auto* more = engine.Find<uint32_t>(engine.arguments_base + offset);
  const size_t more_count = Field(command[kMoreArgumentsLength], 0, 17) / sizeof(uint32_t);
  if (more != nullptr) words.insert(words.end(), more, more + more_count);
  return words;
}

// The driver's kernel behind zeCommandListAppendQueryKernelTimestamps is the one kernel that is run. It is
// known by two arguments in a row: a page that describes an event, and the place for the answer.
bool RunIfTimestampQuery(const EngineState& engine, const uint32_t* command) {
  struct DescribedEvent {
    uint64_t address;
    uint64_t packet_count;
    uint64_t words_per_timestamp;
  };
  constexpr uint64_t kPageBytes = 4096;
  constexpr uint64_t kMostPackets = 16;

  const std::vector<uint32_t> words = ArgumentWordsOf(engine, command);
  for (size_t word = 0; word + 4 <= words.size(); word += 2) {
    const uint64_t first_argument = WideValueAt(&words[word]);
    const auto* event = engine.Find<DescribedEvent>(first_argument);
    auto* answer = engine.Find<uint64_t>(WideValueAt(&words[word + 2]));
    if (event == nullptr || answer == nullptr || first_argument % kPageBytes != 0) continue;
    if (event->packet_count < 1 || event->packet_count > kMostPackets || event->words_per_timestamp != 2)
      continue;
    const auto* timestamps = engine.Find<Timestamps>(event->address);
    if (timestamps == nullptr) continue;

    // It is the global start and end, and then those of the context.
    const uint64_t values[] = {timestamps->global_start, timestamps->global_end, timestamps->global_start,
                               timestamps->global_end};
    std::copy(std::begin(values), std::end(values), answer);
    return true;
  }
  return false;
}

// Each instruction gets samples, up to the zeros that pad the kernel.
void SampleInstructions(const EngineState& engine, uint32_t kernel_start, uint64_t group_count) {
  constexpr unsigned kCompactedBit = 29;
  StallStream& stream = StallStream::Of(engine.gpu());
  if (!stream.is_open()) return;

  uint32_t address = kernel_start;
  while (true) {
    const auto* instruction = engine.Find<uint32_t>(engine.instructions_base + address);
    if (instruction == nullptr || *instruction == 0) return;
    stream.Sample(address, group_count);
    address += Flag(*instruction, kCompactedBit) ? 8 : 16;
  }
}

// The context's end comes last, since the host takes it as the sign that the event is signalled.
void SignalEvent(const EngineState& engine, const uint32_t* command, uint64_t start_ticks) {
  enum Operation : uint8_t { kWriteValue = 1, kWriteTimestamps = 3 };
  const uint64_t address = WideValueAt(command + kPostSyncAddress);
  const uint32_t operation = Field(command[kPostSyncOperation], 0, 2);
  if (operation == kWriteValue) engine.At<uint64_t>(address) = WideValueAt(command + kPostSyncValue);
  if (operation != kWriteTimestamps) return;

  volatile Timestamps& timestamps = engine.At<Timestamps>(address);
  timestamps.context_start = start_ticks;
  timestamps.global_start = start_ticks;
  timestamps.global_end = engine.ticks();
  timestamps.context_end = engine.ticks();
}

}  // namespace

void RunLaunch(EngineState& engine, const uint32_t* command) {
  const uint64_t group_count = GroupCountOf(engine, command);
  const uint32_t kernel_start = command[kKernelStart] / kOffsetAlignment * kOffsetAlignment;
  if (group_count == 1 && RunIfTimestampQuery(engine, command)) {
    Log("query %d\n", engine.gpu());
  } else {
    Log("kernel %d %" PRIu32 " %" PRIu64 "\n", engine.gpu(), kernel_start, group_count);
    SampleInstructions(engine, kernel_start, group_count);
  }

  engine.CatchUpWithRealTime();
  const uint64_t start_ticks = engine.ticks();
  engine.Work(group_count * kTicksPerWorkGroup);
  SignalEvent(engine, command, start_ticks);
}

}  // namespace xe_stand_in
