// Names, lines and inlined frames from the table that Go's runtime needs for its own tracebacks, and that
// stripping therefore leaves in. The layouts are those of runtime/symtab.go, from Go 1.16 on.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/symbols/go/loaded_memory.h"
#include "host/symbols/source_scopes.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

class GoSymbols {
 public:
  // Null unless the binary has such a table. The binary must outlive it.
  static std::unique_ptr<GoSymbols> Open(const ElfFile& binary);

  struct Description {
    AddressRange function;
    DebugPoint point;
  };
  // Null outside Go's code, as in the C of a cgo program.
  std::optional<Description> Describe(uint64_t address);
  std::vector<DebugLine> LinesIn(AddressRange function);

 private:
  // The low byte of the table's magic number, named after the release that introduced it.
  enum class Version : uint8_t { k116 = 0xfa, k118 = 0xf0, k120 = 0xf1 };

  // The tables are offsets from pc_values_; zero stands for none.
  struct Function {
    AddressRange range;
    uint32_t name = 0;
    uint32_t file_table = 0;
    uint32_t line_table = 0;
    uint32_t inline_table = 0;
    uint32_t first_file = 0;
    std::optional<uint64_t> inline_tree;  // From function_data_.
  };

  // A value that holds up to an address.
  struct Step {
    uint64_t end;
    int32_t value;
  };

  struct InlinedCall {
    uint32_t name = 0;
    uint32_t call_offset = 0;  // In the function, of an instruction whose position is that of the call.
  };

  explicit GoSymbols(const ElfFile& binary) : memory_(binary) {}

  bool ReadHeader(uint64_t table);
  bool FitsInlineTrees() const;
  uint64_t EntryOf(uint64_t index) const;
  Function FunctionAt(uint64_t index) const;
  std::optional<Function> FindFunction(uint64_t address) const;
  std::vector<Step> Steps(const Function& function, uint32_t table, uint64_t until) const;
  // Negative when there is none.
  int32_t ValueAt(const Function& function, uint32_t table, uint64_t address) const;
  std::optional<InlinedCall> InlinedCallAt(const Function& function, int32_t index) const;
  const std::string* FileName(const Function& function, int32_t index);
  SourcePlace PlaceAt(const Function& function, uint64_t address);
  DebugScope& NewScope(uint32_t name, const std::string* file);

  LoadedMemory memory_;
  Version version_ = Version::k120;
  uint8_t instruction_size_ = 1;
  uint64_t function_count_ = 0;
  // Addresses.
  uint64_t names_ = 0;
  uint64_t unit_files_ = 0;
  uint64_t file_names_ = 0;
  uint64_t pc_values_ = 0;
  uint64_t functions_ = 0;
  uint64_t text_ = 0;
  std::optional<uint64_t> function_data_;  // Null when it could not be found.

  std::set<std::string> files_;
  std::deque<DebugScope> scopes_;
};

}  // namespace xprof
