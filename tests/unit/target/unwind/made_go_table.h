// Go's function table, as its linker writes it. The layout is that of pcHeader and _func in Go's runtime.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/unit/target/unwind/made_program.h"

namespace xprof {

class MadeGoTable {
 public:
  enum Flag : uint8_t { kPlain = 0, kTopFrame = 1, kWritesSp = 2, kAssembly = 4 };

  // The size of the frame for so many bytes of code.
  struct Stretch {
    uint64_t code_bytes;
    int32_t frame_bytes;
  };

  struct PcHeader {
    uint32_t magic;
    uint16_t padding;
    uint8_t pc_quantum;
    uint8_t pointer_bytes;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start;
    uint64_t names;
    uint64_t units;
    uint64_t files;
    uint64_t values;
    uint64_t functions;
  };

  MadeGoTable(const Arch* arch, uint32_t magic)
      : magic_(magic), pc_quantum_(arch == &x86_64::kArch ? 1 : 4) {}

  // Functions come in address order. One without stretches has no table of sizes.
  void Add(const std::string& name, uint64_t entry, uint8_t flags, const std::vector<Stretch>& stretches) {
    const auto text_offset = static_cast<uint32_t>(entry - MadeProgram::kCodeStart);
    const auto sizes = static_cast<uint32_t>(stretches.empty() ? 0 : values_.size());
    std::string record =
        MachineWords({text_offset, static_cast<uint32_t>(names_.size()), 0, 0, sizes, 0, 0, 0, 0});
    if (magic_ != 0xfffffff0) record += MachineWords({0});  // The first line.
    functions_.push_back({text_offset, record + MachineBytes({0, flags, 0, 0})});
    names_ += name + '\0';

    int32_t size = -1;
    end_ = entry;
    for (const Stretch& stretch : stretches) {
      const int64_t change = stretch.frame_bytes - size;
      AppendVarint(values_, static_cast<uint64_t>(change >= 0 ? 2 * change : -2 * change - 1));
      AppendVarint(values_, stretch.code_bytes / pc_quantum_);
      size = stretch.frame_bytes;
      end_ += stretch.code_bytes;
    }
    values_ += '\0';
  }

  std::string Bytes(uint64_t text_start = MadeProgram::kCodeStart) const {
    const size_t index_bytes = 8 * (functions_.size() + 1);
    std::string index;
    std::string records;
    for (const Function& function : functions_) {
      index += MachineWords({function.text_offset, static_cast<uint32_t>(index_bytes + records.size())});
      records += function.record;
    }
    index += MachineWords({static_cast<uint32_t>(end_ - MadeProgram::kCodeStart), 0});

    PcHeader header{};
    header.magic = magic_;
    header.pc_quantum = pc_quantum_;
    header.pointer_bytes = 8;
    header.function_count = functions_.size();
    header.text_start = text_start;
    header.names = sizeof header;
    header.values = header.names + names_.size();
    header.functions = header.values + values_.size();
    return BytesOfStructure(header) + names_ + values_ + index + records;
  }

 private:
  struct Function {
    uint32_t text_offset;
    std::string record;
  };

  const uint32_t magic_;
  const uint8_t pc_quantum_;
  std::vector<Function> functions_;
  uint64_t end_ = MadeProgram::kCodeStart;
  std::string names_;
  std::string values_ = std::string(1, '\0');
};

}  // namespace xprof
