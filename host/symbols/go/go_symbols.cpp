#include "host/symbols/go/go_symbols.h"

#include <algorithm>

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

// With an external linker, a position-independent program has the table in the middle of .data.rel.ro.
std::vector<uint64_t> PlacesOfGoTable(const ElfFile& binary, const LoadedMemory& memory) {
  for (const ElfSection& section : binary.layout().sections) {
    if (section.name.ends_with(".gopclntab")) return {section.header.sh_addr};
  }
  std::vector<uint64_t> places = memory.Find(std::string_view("\xff\xff\xff\0\0", 5));
  for (uint64_t& place : places) --place;
  return places;
}

}  // namespace

std::unique_ptr<GoSymbols> GoSymbols::Open(const ElfFile& binary) {
  const bool may_be_go = binary.HasSection(".gopclntab") || binary.HasSection(".go.buildinfo") ||
                         binary.HasSection(".note.go.buildid") || binary.layout().sections.empty();
  if (!may_be_go) return nullptr;
  std::unique_ptr<GoSymbols> table(new GoSymbols(binary));
  for (const uint64_t place : PlacesOfGoTable(binary, table->memory_)) {
    if (table->ReadHeader(place)) return table;
  }
  return nullptr;
}

bool GoSymbols::ReadHeader(uint64_t table) {
  constexpr size_t kMagicAndPaddingBytes = 6;
  constexpr size_t kFixedBytes = 8;
  ByteReader in = memory_.At(table);
  version_ = static_cast<Version>(in.Take(kMagicAndPaddingBytes).Fixed<uint8_t>());
  instruction_size_ = in.Fixed<uint8_t>();
  const size_t word = in.Fixed<uint8_t>();
  const bool is_known = version_ == Version::k116 || version_ == Version::k118 || version_ == Version::k120;
  if (!is_known || instruction_size_ == 0 || word != memory_.pointer_size()) return false;

  const auto header_word = [&](uint64_t index) {
    return memory_.PointerAt(table + kFixedBytes + index * word);
  };
  function_count_ = header_word(0);
  uint64_t next = version_ == Version::k116 ? 2 : 3;  // Past the count of files, and a word for the text.
  for (uint64_t* part : {&names_, &unit_files_, &file_names_, &pc_values_, &functions_})
    *part = table + header_word(next++);
  if (function_count_ == 0 || function_count_ > memory_.At(functions_).remaining() / sizeof(uint64_t))
    return false;

  // Go 1.26 no longer has the text's address in the header. The module's data always has it.
  for (const uint64_t module : memory_.FindPointersTo(table)) {
    if (memory_.PointerAt(module + kGoNamesWord * word) != names_) continue;
    text_ = memory_.PointerAt(module + kGoTextWord * word);
    function_data_ = 0;  // Before Go 1.18 a function has plain pointers to its data.
    if (version_ == Version::k116) return true;
    for (uint64_t index = kGoFirstFunctionDataWord; index <= kGoLastFunctionDataWord; ++index) {
      function_data_ = memory_.PointerAt(module + index * word);
      if (FitsInlineTrees()) return true;
    }
    function_data_.reset();
    return true;
  }
  return false;
}

// Whether function_data_ gives the first functions' inlined calls a name and a place in their caller.
bool GoSymbols::FitsInlineTrees() const {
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

// The index after the last function gives the end of the code.
uint64_t GoSymbols::EntryOf(uint64_t index) const {
  if (version_ == Version::k116) return memory_.PointerAt(functions_ + index * 2 * memory_.pointer_size());
  return text_ + memory_.At(functions_ + index * 2 * sizeof(uint32_t)).Fixed<uint32_t>();
}

GoSymbols::Function GoSymbols::FunctionAt(uint64_t index) const {
  const size_t field_bytes = version_ == Version::k116 ? memory_.pointer_size() : sizeof(uint32_t);
  const uint64_t record =
      functions_ + memory_.At(functions_ + (index * 2 + 1) * field_bytes).Fixed<uint32_t>();
  ByteReader in = memory_.At(record);
  const size_t size_before = in.remaining();
  in.Skip(field_bytes);
  const auto fields = in.Fixed<GoFunctionFields>();
  if (version_ == Version::k120) in.Skip(sizeof(int32_t));  // The line of the declaration.
  constexpr size_t kKindAndFlagBytes = 3;
  in.Skip(kKindAndFlagBytes);
  const auto data_count = in.Fixed<uint8_t>();
  ByteReader tables = in.Take(uint64_t{fields.table_count} * sizeof(uint32_t));
  tables.Skip(kGoInlineIndexTable * sizeof(uint32_t));

  Function function{{EntryOf(index), EntryOf(index + 1)},
                    fields.name,
                    fields.file_table,
                    fields.line_table,
                    tables.Fixed<uint32_t>(),
                    fields.first_file};
  if (!in.ok() || data_count <= kGoInlineTreeData) return function;
  const uint64_t after_tables = record + size_before - in.remaining();
  const uint64_t data = (after_tables + field_bytes - 1) / field_bytes * field_bytes;
  const uint64_t slot = data + kGoInlineTreeData * field_bytes;
  if (version_ == Version::k116) {
    function.inline_tree = memory_.PointerAt(slot);
  } else if (const auto offset = memory_.At(slot).Fixed<uint32_t>(); offset != kGoNoOffset) {
    function.inline_tree = offset;
  }
  return function;
}

std::optional<GoSymbols::Function> GoSymbols::FindFunction(uint64_t address) const {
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
std::vector<GoSymbols::Step> GoSymbols::Steps(const Function& function, uint32_t table,
                                              uint64_t until) const {
  std::vector<Step> steps;
  if (table == 0) return steps;
  ByteReader in = memory_.At(pc_values_ + table);
  uint64_t address = function.range.start;
  uint32_t value = UINT32_MAX;  // Values start from -1.
  while (address < until) {
    const auto change = static_cast<uint32_t>(in.Varint());
    if (change == 0 && !steps.empty()) break;
    value += (change & 1) != 0 ? ~(change >> 1) : change >> 1;
    address += in.Varint() * instruction_size_;
    if (!in.ok()) break;
    steps.push_back({address, static_cast<int32_t>(value)});
  }
  return steps;
}

int32_t GoSymbols::ValueAt(const Function& function, uint32_t table, uint64_t address) const {
  const std::vector<Step> steps = Steps(function, table, address + 1);
  return !steps.empty() && address < steps.back().end ? steps.back().value : -1;
}

std::optional<GoSymbols::InlinedCall> GoSymbols::InlinedCallAt(const Function& function,
                                                               int32_t index) const {
  if (index < 0 || !function.inline_tree || !function_data_) return std::nullopt;
  // Of runtime.inlinedCall.
  const uint64_t entry_bytes = version_ == Version::k120 ? 16 : 20;
  const uint64_t name_offset = version_ == Version::k120 ? 4 : 12;
  const uint64_t entry = *function_data_ + *function.inline_tree + static_cast<uint64_t>(index) * entry_bytes;
  ByteReader in = memory_.At(entry + name_offset);
  const auto call = in.Fixed<InlinedCall>();
  const bool starts_a_name = call.name == 0 || memory_.At(names_ + call.name - 1).Fixed<char>() == '\0';
  const bool is_named = starts_a_name && names_ + call.name < unit_files_;
  if (!in.ok() || !is_named || !function.range.Contains(function.range.start + call.call_offset))
    return std::nullopt;
  return call;
}

const std::string* GoSymbols::FileName(const Function& function, int32_t index) {
  if (index < 0) return nullptr;
  const uint64_t position = uint64_t{function.first_file} + static_cast<uint64_t>(index);
  ByteReader entry = memory_.At(unit_files_ + position * sizeof(uint32_t));
  const auto offset = entry.Fixed<uint32_t>();
  if (!entry.ok() || offset == kGoNoOffset) return nullptr;
  return &*files_.insert(memory_.At(file_names_ + offset).CString()).first;
}

SourcePlace GoSymbols::PlaceAt(const Function& function, uint64_t address) {
  const int32_t line = ValueAt(function, function.line_table, address);
  return {FileName(function, ValueAt(function, function.file_table, address)),
          static_cast<uint32_t>(std::max(line, 0))};
}

DebugScope& GoSymbols::NewScope(uint32_t name, const std::string* file) {
  DebugScope& scope = scopes_.emplace_back();
  scope.qualified_name = memory_.At(names_ + name).CString();
  scope.declaration.file = file;
  return scope;
}

std::optional<GoSymbols::Description> GoSymbols::Describe(uint64_t address) {
  constexpr size_t kMostInlinedFrames = 256;  // Damaged data may put a call inside itself.
  const std::optional<Function> function = FindFunction(address);
  if (!function) return std::nullopt;
  const SourcePlace innermost_place = PlaceAt(*function, address);

  std::vector<DebugScope*> inlined;  // Innermost first.
  SourcePlace place = innermost_place;
  while (inlined.size() < kMostInlinedFrames) {
    const std::optional<InlinedCall> call =
        InlinedCallAt(*function, ValueAt(*function, function->inline_table, address));
    if (!call) break;
    DebugScope& scope = NewScope(call->name, place.file);
    address = function->range.start + call->call_offset;
    place = PlaceAt(*function, address);
    scope.call = place;
    scope.start = address;
    inlined.push_back(&scope);
  }

  DebugScope* scope = &NewScope(function->name, PlaceAt(*function, function->range.start).file);
  scope->start = function->range.start;
  for (; !inlined.empty(); inlined.pop_back()) {
    inlined.back()->caller = scope;
    scope = inlined.back();
  }
  return Description{function->range, {scope, innermost_place}};
}

std::vector<DebugLine> GoSymbols::LinesIn(AddressRange range) {
  const std::optional<Function> function = FindFunction(range.start);
  if (!function) return {};
  const std::vector<Step> files = Steps(*function, function->file_table, range.end);
  const std::vector<Step> lines = Steps(*function, function->line_table, range.end);
  std::vector<DebugLine> rows;
  uint64_t address = function->range.start;
  auto file = files.begin();
  auto line = lines.begin();
  while (file != files.end() && line != lines.end()) {
    const SourcePlace place{FileName(*function, file->value),
                            static_cast<uint32_t>(std::max(line->value, 0))};
    if (range.Contains(address)) rows.push_back({address, place});
    address = std::min(file->end, line->end);
    if (file->end == address) ++file;
    if (line->end == address) ++line;
  }
  return rows;
}

}  // namespace xprof
