#include "host/symbols/go/go_table.h"

#include <algorithm>
#include <string_view>

#include "target/format/fields.h"

namespace xprof {
namespace {

// Words of the runtime's moduledata.
constexpr uint64_t kGoNamesWord = 1;
constexpr uint64_t kGoTextWord = 22;
// Releases have added fields before `gofunc` without a new magic number: it is word 38 in Go 1.18, and 40
// from 1.20 to 1.26.
constexpr uint64_t kGoFirstFunctionDataWord = 38;
constexpr uint64_t kGoLastFunctionDataWord = 48;

constexpr uint32_t kGoInlineIndexTable = 2;  // PCDATA_InlTreeIndex.
constexpr uint32_t kGoInlineTreeData = 3;    // FUNCDATA_InlTree.
constexpr uint32_t kGoNoOffset = UINT32_MAX;

// runtime.pcHeader, before its words.
struct GoHeaderStart {
  uint8_t version;
  uint8_t rest_of_magic[5];
  uint8_t instruction_bytes;
  uint8_t pointer_bytes;
};

// runtime._func, after its entry.
struct GoFunctionFields {
  uint32_t name;
  uint32_t argument_bytes;
  uint32_t defer_return;
  uint32_t stack_table;
  uint32_t file_table;
  uint32_t line_table;
  uint32_t table_count;
  uint32_t first_file;
};

// The end of runtime._func. The further tables follow, and then the list of the function's data.
struct GoFunctionFlags {
  uint8_t kind_and_flags[3];
  uint8_t data_count;
};

// With an external linker, a position-independent program has the table in the middle of .data.rel.ro.
std::vector<uint64_t> PlacesOfGoTable(const ElfFile& binary, const LoadedMemory& memory) {
  for (const ElfSection& section : binary.layout().sections) {
    if (section.name.ends_with(".gopclntab")) return {section.header.sh_addr};
  }
  constexpr std::string_view kRestOfMagic("\xff\xff\xff\0\0", sizeof GoHeaderStart::rest_of_magic);
  std::vector<uint64_t> places = memory.Find(kRestOfMagic);
  for (uint64_t& place : places) place -= sizeof GoHeaderStart::version;
  return places;
}

}  // namespace

std::unique_ptr<GoTable> GoTable::Open(const ElfFile& binary) {
  const bool may_be_go = binary.HasSection(".gopclntab") || binary.HasSection(".go.buildinfo") ||
                         binary.HasSection(".note.go.buildid") || binary.layout().sections.empty();
  if (!may_be_go) return nullptr;
  std::unique_ptr<GoTable> table(new GoTable(binary));
  for (const uint64_t place : PlacesOfGoTable(binary, table->memory_)) {
    if (table->ReadHeader(place)) return table;
  }
  return nullptr;
}

bool GoTable::ReadHeader(uint64_t table) {
  const auto start = memory_.At(table).Fixed<GoHeaderStart>();
  version_ = static_cast<Version>(start.version);
  instruction_bytes_ = start.instruction_bytes;
  const size_t word_bytes = memory_.pointer_size();
  const bool is_known = version_ == Version::k116 || version_ == Version::k118 || version_ == Version::k120;
  if (!is_known || instruction_bytes_ == 0 || start.pointer_bytes != word_bytes) return false;

  // The words are the counts of functions and files, from Go 1.18 on one for the text, and five offsets.
  const auto word = [&](uint64_t index) {
    return memory_.PointerAt(table + sizeof start + index * word_bytes);
  };
  const uint64_t first_offset = version_ == Version::k116 ? 2 : 3;
  function_count_ = word(0);
  names_ = table + word(first_offset);
  unit_files_ = table + word(first_offset + 1);
  file_names_ = table + word(first_offset + 2);
  pc_values_ = table + word(first_offset + 3);
  functions_ = table + word(first_offset + 4);
  const uint64_t most_functions = memory_.At(functions_).remaining() / (2 * sizeof(uint32_t));
  if (function_count_ == 0 || function_count_ > most_functions) return false;

  // Go 1.26 no longer has the text's address in the header. The module's data always has it.
  const std::optional<uint64_t> module_data = FindModuleData(table);
  if (!module_data) return false;
  text_ = memory_.PointerAt(*module_data + kGoTextWord * word_bytes);
  FindFunctionData(*module_data);
  return true;
}

// It starts with a pointer to the table, and then one to the names.
std::optional<uint64_t> GoTable::FindModuleData(uint64_t table) const {
  for (const uint64_t candidate : memory_.FindPointersTo(table)) {
    if (memory_.PointerAt(candidate + kGoNamesWord * memory_.pointer_size()) == names_) return candidate;
  }
  return std::nullopt;
}

void GoTable::FindFunctionData(uint64_t module_data) {
  if (version_ == Version::k116) {
    function_data_ = 0;  // A function then has plain pointers to its data.
    return;
  }
  for (uint64_t index = kGoFirstFunctionDataWord; index <= kGoLastFunctionDataWord; ++index) {
    function_data_ = memory_.PointerAt(module_data + index * memory_.pointer_size());
    if (FitsInlineTrees()) return;
  }
  function_data_.reset();
}

// Whether function_data_ gives the first functions' inlined calls a name and a place in their caller.
bool GoTable::FitsInlineTrees() const {
  constexpr size_t kEnoughCalls = 100;
  size_t calls = 0;
  size_t named_calls = 0;
  for (uint64_t index = 0; index < function_count_ && calls < kEnoughCalls; ++index) {
    const Function function = FunctionAt(index);
    for (const Step& step : Steps(function, function.inline_table, function.range.end)) {
      if (step.value < 0 || !function.inline_tree) continue;
      const std::optional<InlinedCall> call = InlinedCallAt(function, step.value);
      if (!call) return false;
      ++calls;
      if (call->name != 0) ++named_calls;  // A run of zeros would pass as the first name.
    }
  }
  return named_calls > calls / 2;
}

// Go 1.18 made 32-bit offsets of what had been pointers.
size_t GoTable::FieldBytes() const {
  return version_ == Version::k116 ? memory_.pointer_size() : sizeof(uint32_t);
}

// The index after the last function gives the end of the code.
uint64_t GoTable::EntryOf(uint64_t index) const {
  const uint64_t field = functions_ + 2 * index * FieldBytes();
  if (version_ == Version::k116) return memory_.PointerAt(field);
  return text_ + memory_.At(field).Fixed<uint32_t>();
}

GoTable::Function GoTable::FunctionAt(uint64_t index) const {
  const uint64_t record =
      functions_ + memory_.At(functions_ + (2 * index + 1) * FieldBytes()).Fixed<uint32_t>();
  ByteReader in = memory_.At(record);
  const size_t size_before = in.remaining();
  in.Skip(FieldBytes());  // The entry again.
  const auto fields = in.Fixed<GoFunctionFields>();
  if (version_ == Version::k120) in.Skip(sizeof(int32_t));  // The line of the declaration.
  const auto flags = in.Fixed<GoFunctionFlags>();
  ByteReader tables = in.Take(uint64_t{fields.table_count} * sizeof(uint32_t));
  tables.Skip(kGoInlineIndexTable * sizeof(uint32_t));

  Function function{.range = {EntryOf(index), EntryOf(index + 1)},
                    .name = fields.name,
                    .file_table = fields.file_table,
                    .line_table = fields.line_table,
                    .inline_table = tables.Fixed<uint32_t>(),
                    .first_file = fields.first_file};
  if (!in.ok() || flags.data_count <= kGoInlineTreeData) return function;

  const uint64_t after_tables = record + size_before - in.remaining();
  const uint64_t aligned = (after_tables + FieldBytes() - 1) / FieldBytes() * FieldBytes();
  function.inline_tree = InlineTreeAmong(aligned);
  return function;
}

std::optional<uint64_t> GoTable::InlineTreeAmong(uint64_t data_list) const {
  const uint64_t field = data_list + kGoInlineTreeData * FieldBytes();
  if (version_ == Version::k116) return memory_.PointerAt(field);
  const auto offset = memory_.At(field).Fixed<uint32_t>();
  if (offset == kGoNoOffset) return std::nullopt;
  return offset;
}

std::optional<GoTable::Function> GoTable::FindFunction(uint64_t address) const {
  uint64_t first = 0;
  uint64_t end = function_count_;
  while (end - first > 1) {
    const uint64_t middle = first + (end - first) / 2;
    if (EntryOf(middle) <= address) {
      first = middle;
    } else {
      end = middle;
    }
  }
  Function function = FunctionAt(first);

  // Padding, or code that the table does not list, may follow. The lines end where the function does.
  const std::vector<Step> lines = Steps(function, function.line_table, function.range.end);
  if (!lines.empty()) function.range.end = std::min(function.range.end, lines.back().end);
  if (!function.range.Contains(address)) return std::nullopt;
  return function;
}

// A table is pairs of varints: a change of the value, in zigzag form, and how many instructions it holds for.
std::vector<GoTable::Step> GoTable::Steps(const Function& function, uint32_t table, uint64_t until) const {
  std::vector<Step> steps;
  if (table == 0) return steps;
  ByteReader in = memory_.At(pc_values_ + table);
  uint64_t address = function.range.start;
  uint32_t value = UINT32_MAX;  // Values start from -1. It is unsigned so that it may wrap.
  while (address < until) {
    const auto change = static_cast<uint32_t>(in.Varint());
    const bool ends_table = change == 0 && !steps.empty();
    if (ends_table) break;
    value += static_cast<uint32_t>(ZigzagDecode(change));
    address += in.Varint() * instruction_bytes_;
    if (!in.ok()) break;
    steps.push_back({.end = address, .value = static_cast<int32_t>(value)});
  }
  return steps;
}

int32_t GoTable::ValueAt(const Function& function, uint32_t table, uint64_t address) const {
  const std::vector<Step> steps = Steps(function, table, address + 1);
  return !steps.empty() && address < steps.back().end ? steps.back().value : -1;
}

std::optional<GoTable::InlinedCall> GoTable::InlinedCallAt(const Function& function, int32_t index) const {
  if (index < 0 || !function.inline_tree || !function_data_) return std::nullopt;
  // The size of runtime.inlinedCall, and where its name is.
  const uint64_t entry_bytes = version_ == Version::k120 ? 16 : 20;
  const uint64_t name_offset = version_ == Version::k120 ? 4 : 12;
  const uint64_t entry = *function_data_ + *function.inline_tree + static_cast<uint64_t>(index) * entry_bytes;
  ByteReader in = memory_.At(entry + name_offset);
  const auto call = in.Fixed<InlinedCall>();
  if (!in.ok()) return std::nullopt;

  const bool starts_a_name = call.name == 0 || memory_.At(names_ + call.name - 1).Fixed<char>() == '\0';
  const bool is_among_names = names_ + call.name < unit_files_;
  const bool is_in_function = function.range.Contains(function.range.start + call.call_offset);
  if (!starts_a_name || !is_among_names || !is_in_function) return std::nullopt;
  return call;
}

std::optional<std::string> GoTable::FileNameAt(const Function& function, int32_t index) const {
  if (index < 0) return std::nullopt;
  const uint64_t position = uint64_t{function.first_file} + static_cast<uint64_t>(index);
  ByteReader entry = memory_.At(unit_files_ + position * sizeof(uint32_t));
  const auto offset = entry.Fixed<uint32_t>();
  if (!entry.ok() || offset == kGoNoOffset) return std::nullopt;
  return memory_.At(file_names_ + offset).CString();
}

}  // namespace xprof
