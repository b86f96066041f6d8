// Decodes the table that Go's runtime needs for its own tracebacks (pclntab), and that stripping therefore
// leaves in. The layouts are those of runtime/symtab.go, from Go 1.16 on. The bytes are not trusted.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/symbols/go/loaded_memory.h"
#include "target/unwind/address_range.h"

namespace xprof {

class GoTable {
 public:
  // A function has several tables that each give a value for every instruction. Each is named by its offset
  // among all such tables, with zero for none.
  struct Function {
    AddressRange range;
    uint32_t name = 0;  // For NameAt.
    uint32_t file_table = 0;
    uint32_t line_table = 0;
    uint32_t inline_table = 0;  // Its values index the inline tree.
    uint32_t first_file = 0;    // Where the files of its compilation unit start, in the list of all.
    std::optional<uint64_t> inline_tree;  // The list of its inlined calls, as an offset from function_data_.
  };

  // A value that holds from the end of the step before, up to an address.
  struct Step {
    uint64_t end;
    int32_t value;
  };

  // The fields `name` and `parentPc` of runtime.inlinedCall.
  struct InlinedCall {
    uint32_t name = 0;
    uint32_t call_offset = 0;  // In the function, of an instruction whose position is that of the call.
  };

  // Null unless the binary has such a table. The binary must outlive it.
  static std::unique_ptr<GoTable> Open(const ElfFile& binary);

  std::optional<Function> FindFunction(uint64_t address) const;
  // The steps of one of the function's tables, as far as they start before `until`.
  std::vector<Step> Steps(const Function& function, uint32_t table, uint64_t until) const;
  // Negative when there is none.
  int32_t ValueAt(const Function& function, uint32_t table, uint64_t address) const;

  // `index` is a value of the function's inline table, and of its file table.
  std::optional<InlinedCall> InlinedCallAt(const Function& function, int32_t index) const;
  std::optional<std::string> FileNameAt(const Function& function, int32_t index) const;
  std::string NameAt(uint32_t name) const { return memory_.At(names_ + name).CString(); }

 private:
  // The low byte of the table's magic number, named after the release that introduced it.
  enum class Version : uint8_t { k116 = 0xfa, k118 = 0xf0, k120 = 0xf1 };

  explicit GoTable(const ElfFile& binary) : memory_(binary) {}

  bool ReadHeader(uint64_t table);
  std::optional<uint64_t> FindModuleData(uint64_t table) const;
  void FindFunctionData(uint64_t module_data);
  bool FitsInlineTrees() const;

  size_t FieldBytes() const;
  uint64_t EntryOf(uint64_t index) const;
  Function FunctionAt(uint64_t index) const;
  std::optional<uint64_t> InlineTreeAmong(uint64_t data_list) const;

  LoadedMemory memory_;
  Version version_ = Version::k120;
  uint8_t instruction_bytes_ = 1;  // The unit in which the tables count code.
  uint64_t function_count_ = 0;

  // ELF addresses, each with the runtime's name for it.
  uint64_t names_ = 0;       // funcnametab
  uint64_t unit_files_ = 0;  // cutab
  uint64_t file_names_ = 0;  // filetab
  uint64_t pc_values_ = 0;   // pctab
  uint64_t functions_ = 0;   // ftab: a pair of fields for each function, its entry and its record.
  uint64_t text_ = 0;        // text
  std::optional<uint64_t> function_data_;  // gofunc. Without it, inlined calls are not shown.
};

}  // namespace xprof
