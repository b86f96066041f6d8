// The command streamer. It skips the commands that only set up a pipeline that we do not have.
#include <cstring>
#include <vector>

#include "commands.h"

namespace xe_stand_in {
namespace {

// The top three bits of a command say which unit it is for.
enum class Client : uint8_t { kStreamer = 0, kCopier = 2, kPipeline = 3 };

// The streamer's own commands, whose names start with MI_ in Intel's manuals.
enum class StreamerCommand : uint8_t {
  kSetPredicate = 0x01,
  kBatchBufferEnd = 0x0a,
  kFirstWithLength = 0x10,
  kMath = 0x1a,
  kSemaphoreWait = 0x1c,
  kStoreImmediate = 0x20,
  kLoadRegisterImmediate = 0x22,
  kStoreRegister = 0x24,
  kFlush = 0x26,
  kLoadRegisterFromMemory = 0x29,
  kLoadRegisterFromRegister = 0x2a,
  kAtomic = 0x2f,
  kBatchBufferStart = 0x31,
};

Client ClientOf(uint32_t header) { return static_cast<Client>(Field(header, 29, 3)); }
StreamerCommand StreamerCommandOf(uint32_t header) {
  return static_cast<StreamerCommand>(Field(header, 23, 6));
}

uint32_t WordsOfCommand(uint32_t header) {
  constexpr uint32_t kUncountedWords = 2;
  constexpr uint32_t kSingleWordPipeline = 1;
  if (ClientOf(header) == Client::kPipeline && Field(header, 27, 2) == kSingleWordPipeline) return 1;

  unsigned length_bits = 8;
  if (ClientOf(header) == Client::kStreamer) {
    const StreamerCommand command = StreamerCommandOf(header);
    if (command < StreamerCommand::kFirstWithLength) return 1;
    if (command == StreamerCommand::kStoreImmediate) length_bits = 10;
    if (command == StreamerCommand::kFlush) length_bits = 6;
  }
  return Field(header, 0, length_bits) + kUncountedWords;
}

// The lowest bits of an address hold flags.
uint64_t AddressAt(const uint32_t* words, uint64_t alignment = 4) {
  return WideValueAt(words) / alignment * alignment;
}

class Batch {
 public:
  Batch(EngineState& engine, uint64_t address) : engine_(engine), next_address_(address) {}

  void Run() {
    while (!has_ended_) {
      const auto* command = const_cast<const uint32_t*>(&engine_.At<uint32_t>(next_address_));
      const uint32_t header = command[0];
      next_address_ += sizeof(uint32_t) * WordsOfCommand(header);

      const bool is_for_streamer = ClientOf(header) == Client::kStreamer;
      if (is_for_streamer && StreamerCommandOf(header) == StreamerCommand::kSetPredicate) {
        SetPredicate(header);
      } else if (!is_skipping_ && is_for_streamer) {
        RunStreamerCommand(command);
      } else if (!is_skipping_) {
        RunOtherCommand(command);
      }
    }
  }

 private:
  bool IsPredicateTrue() { return Flag(engine_.ReadRegister(kPredicateResult), 0); }

  void SetPredicate(uint32_t header) {
    enum Mode : uint8_t { kSkipIfFalse = 1, kSkipIfTrue = 2, kSkipAlways = 15 };
    const uint32_t mode = Field(header, 0, 4);
    is_skipping_ = mode == kSkipAlways || mode == (IsPredicateTrue() ? kSkipIfTrue : kSkipIfFalse);
  }

  void RunStreamerCommand(const uint32_t* command) {
    const uint32_t header = command[0];
    switch (StreamerCommandOf(header)) {
      case StreamerCommand::kBatchBufferStart:
        return Jump(command);
      case StreamerCommand::kBatchBufferEnd:
        return Return();
      case StreamerCommand::kMath:
        return RunArithmetic(engine_, command + 1, WordsOfCommand(header) - 1);
      case StreamerCommand::kSemaphoreWait:
        return AwaitSemaphore(command);
      case StreamerCommand::kStoreImmediate:
        return Store(AddressAt(command + 1), command + 3, /*is_wide=*/Flag(header, 21));
      case StreamerCommand::kLoadRegisterImmediate:
        return LoadRegisters(command);
      case StreamerCommand::kStoreRegister:
        engine_.At<uint32_t>(AddressAt(command + 2)) = engine_.ReadRegister(command[1]);
        return;
      case StreamerCommand::kLoadRegisterFromMemory:
        return engine_.WriteRegister(command[1], engine_.At<uint32_t>(AddressAt(command + 2)));
      case StreamerCommand::kLoadRegisterFromRegister:
        return engine_.WriteRegister(command[2], engine_.ReadRegister(command[1]));
      case StreamerCommand::kFlush:
        return WriteAfterFlush(Field(header, 14, 2), AddressAt(command + 1, sizeof(uint64_t)), command + 3);
      case StreamerCommand::kAtomic:
        return Flag(header, 19) ? ChangeAtomically<uint64_t>(command) : ChangeAtomically<uint32_t>(command);
      default:
        return;
    }
  }

  void RunOtherCommand(const uint32_t* command) {
    constexpr uint32_t kPipeControl = 0x7a00;
    constexpr uint32_t kStateBaseAddress = 0x6101;
    constexpr uint32_t kComputeWalker = 0x7208;
    constexpr uint32_t kWalkerVariantBits = 3;
    constexpr uint32_t kMemoryCopy = 0x5a;

    const uint32_t header = command[0];
    const uint32_t operation = Field(header, 16, 16);
    if (operation == kPipeControl)
      WriteAfterFlush(Field(command[1], 14, 2), AddressAt(command + 2), command + 4);
    if (operation == kStateBaseAddress) SetBaseAddresses(command);
    if ((operation & ~kWalkerVariantBits) == kComputeWalker) RunLaunch(engine_, command);
    if (ClientOf(header) == Client::kCopier && Field(header, 22, 7) == kMemoryCopy) Copy(command);
  }

  void Jump(const uint32_t* command) {
    const bool is_predicated = Flag(command[0], 15);
    const bool is_to_register = Flag(command[0], 18);
    const bool is_call = Flag(command[0], 22);
    if (is_predicated && !IsPredicateTrue()) return;
    if (is_call) return_addresses_.push_back(next_address_);
    next_address_ = is_to_register ? engine_.ReadGeneral(0) : AddressAt(command + 1);
  }

  void Return() {
    has_ended_ = return_addresses_.empty();
    if (has_ended_) return;
    next_address_ = return_addresses_.back();
    return_addresses_.pop_back();
  }

  bool IsSemaphoreOpen(const uint32_t* command) {
    const bool polls_register = Flag(command[0], 16);
    const bool compares_with_register = Flag(command[0], 17);
    const uint32_t seen =
        polls_register ? engine_.ReadRegister(command[2]) : engine_.At<uint32_t>(AddressAt(command + 2));
    const uint32_t wanted = compares_with_register ? engine_.ReadRegister(kGeneralRegisters) : command[1];
    const bool outcomes[8] = {seen > wanted,  seen >= wanted, seen < wanted,
                              seen <= wanted, seen == wanted, seen != wanted};
    return outcomes[Field(command[0], 12, 3)];
  }

  // What lies behind a semaphore was submitted no earlier than the semaphore opened.
  void AwaitSemaphore(const uint32_t* command) {
    constexpr useconds_t kPollMicroseconds = 20;
    while (!IsSemaphoreOpen(command)) usleep(kPollMicroseconds);
    engine_.CatchUpWithRealTime();
  }

  void Store(uint64_t address, const uint32_t* value, bool is_wide) {
    if (is_wide) {
      engine_.At<uint64_t>(address) = WideValueAt(value);
    } else {
      engine_.At<uint32_t>(address) = value[0];
    }
  }

  void LoadRegisters(const uint32_t* command) {
    for (uint32_t word = 1; word < WordsOfCommand(command[0]); word += 2) {
      engine_.WriteRegister(command[word], command[word + 1]);
    }
  }

  void WriteAfterFlush(uint32_t operation, uint64_t address, const uint32_t* value) {
    enum Operation : uint8_t { kWriteValue = 1, kWriteTimestamp = 3 };
    if (operation == kWriteValue) engine_.At<uint64_t>(address) = WideValueAt(value);
    if (operation == kWriteTimestamp) engine_.At<uint64_t>(address) = engine_.ticks();
  }

  template <typename Cell>
  void ChangeAtomically(const uint32_t* command) {
    enum Operation : uint8_t { kMove = 4, kIncrement = 5, kDecrement = 6, kAdd = 7 };
    const bool has_operand = Flag(command[0], 18);
    const uint32_t operand_words[] = {has_operand ? command[3] : 0, has_operand ? command[5] : 0};
    const auto operand = static_cast<Cell>(WideValueAt(operand_words));

    volatile Cell& cell = engine_.At<Cell>(AddressAt(command + 1));
    const uint32_t operation = Field(command[0], 8, 5);
    if (operation == kMove) cell = operand;
    if (operation == kIncrement) cell = cell + 1;
    if (operation == kDecrement) cell = cell - 1;
    if (operation == kAdd) cell = cell + operand;
  }

  void SetBaseAddresses(const uint32_t* command) {
    constexpr uint64_t kPageBytes = 4096;
    const uint32_t* general = command + 1;
    const uint32_t* instructions = command + 10;
    // The lowest bit says whether the command changes that address.
    if (Flag(general[0], 0)) engine_.arguments_base = AddressAt(general, kPageBytes);
    if (Flag(instructions[0], 0)) engine_.instructions_base = AddressAt(instructions, kPageBytes);
  }

  // Each number in the command is one less than what it stands for.
  void Copy(const uint32_t* command) {
    const bool has_rows = Field(command[0], 17, 2) != 0;
    const uint64_t row_bytes = command[1] + uint64_t{1};
    const uint64_t row_count = has_rows ? command[2] + uint64_t{1} : 1;
    const uint64_t source_pitch = command[3] + uint64_t{1};
    const uint64_t target_pitch = command[4] + uint64_t{1};

    for (uint64_t row = 0; row < row_count; ++row) {
      const volatile char& source = engine_.At<char>(WideValueAt(command + 5) + row * source_pitch);
      volatile char& target = engine_.At<char>(WideValueAt(command + 7) + row * target_pitch);
      std::memmove(const_cast<char*>(&target), const_cast<const char*>(&source), row_bytes);
    }
    engine_.Work((row_bytes * row_count + kBytesPerCopiedBlock - 1) / kBytesPerCopiedBlock *
                 kTicksPerCopiedBlock);
  }

  EngineState& engine_;
  uint64_t next_address_;
  std::vector<uint64_t> return_addresses_;
  bool is_skipping_ = false;
  bool has_ended_ = false;
};

}  // namespace

void RunBatch(EngineState& engine, uint64_t address) {
  engine.CatchUpWithRealTime();
  Batch(engine, address).Run();
}

}  // namespace xe_stand_in
