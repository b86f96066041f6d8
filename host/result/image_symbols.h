// What finalizing learns of an image (a program, a library, the kernel or generated code), and the file that
// keeps it. A `file` or `function` here is an index into the image's lists, and an address is an ELF address,
// as the linker gave it. docs/result-format.md describes the records.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/files.h"
#include "target/format/fields.h"

namespace xprof {

// The first file of every image, which has an empty path.
constexpr uint32_t kUnknownFile = 0;

struct SourceFile {
  static constexpr uint32_t kType = 33;
  std::string path;
  std::string text;  // Empty when it was not found, or not needed.
  bool is_newer_than_binary = false;
  XPROF_FIELDS(path, text, is_newer_than_binary)
};

struct FunctionSymbol {
  static constexpr uint32_t kType = 34;
  std::string name;
  std::string full_name;  // With parameters.
  std::string linkage_name;
  uint32_t file = kUnknownFile;
  uint64_t start_address = 0;
  bool is_named = true;    // Else no symbol covers it, and its name is made from its address.
  std::string module;      // For a part of the image with its own name, such as a kernel module.
  bool is_folded = false;  // It stands for several functions that share their code, and its name says so.
  XPROF_FIELDS(name, full_name, linkage_name, file, start_address, is_named, module, is_folded)
};

// A folded function is named "first [or second]" or "first [or 12 others]".
inline constexpr std::string_view kOtherFoldedNamesMark = " [or ";
// Any other name comes back as it is.
std::string FirstOfFoldedNames(const std::string& name);

// The further names by which a user may ask for a function or a kernel: the linker's, the first of several
// folded ones, and for a SYCL kernel the name of its type without the scopes around it.
std::vector<std::string> OtherNamesOf(const std::string& name, const std::string& linkage_name);

// A line of a function.
struct SourceSite {
  uint32_t function = 0;
  uint32_t file = kUnknownFile;
  uint32_t line = 0;
  XPROF_FIELDS(function, file, line)
};

// Which of the functions that share their code a call means.
struct FoldedCall {
  uint32_t folded = 0;  // The function that stands for them all.
  uint32_t meant = 0;
  XPROF_FIELDS(folded, meant)
};

// What is known of one instruction that a stack refers to, that a sample is charged to, or that controls a
// loop.
struct CodeLocation {
  static constexpr uint32_t kType = 35;
  uint64_t offset = 0;  // A frame's offset, less one if it is a return address.
  uint64_t address = 0;
  std::vector<SourceSite> sites;  // The real function, then each one inlined into it.
  std::vector<FoldedCall> calls;  // For a return address.
  // For a sampled instruction: the offset of the location that an imprecise sample here is charged to, which
  // may be its own. Zero where the code was not analysed.
  uint64_t held_up_by = 0;
  XPROF_FIELDS(offset, address, sites, calls, held_up_by)
};

// It holds up to the next row.
struct LineRow {
  uint64_t distance = 0;  // From the start of the block.
  uint32_t file = kUnknownFile;
  uint32_t line = 0;
  XPROF_FIELDS(distance, file, line)
};

// What a call or jump out of a block leads to.
struct Callee {
  uint64_t address = 0;      // As MachineInstruction::target.
  std::string name;          // The linker's.
  bool is_own_part = false;  // It lies in another block of the same function.
  XPROF_FIELDS(address, name, is_own_part)
};

// The machine code of a function that has samples, or of one part of such a function.
struct CodeBlock {
  static constexpr uint32_t kType = 36;
  uint64_t address = 0;
  std::string bytes;
  std::vector<LineRow> lines;
  uint64_t function_address = 0;  // The same for a function and its cold part. Zero where it is not known.
  std::vector<Callee> callees;    // By address.
  std::string unoptimized_by;     // The compiler and its flags, if it is known not to have optimised this.
  XPROF_FIELDS(address, bytes, lines, function_address, callees, unoptimized_by)

  bool Contains(uint64_t elf_address) const { return elf_address - address < bytes.size(); }
  // From an address that it contains. It gives fewer where the block ends.
  std::string_view BytesAt(uint64_t elf_address, size_t size) const {
    return std::string_view(bytes).substr(elf_address - address, size);
  }
  // Null when it has no name.
  const Callee* CalleeAt(uint64_t target) const;
  // An empty row when the address is before the first.
  LineRow LineAt(uint64_t elf_address) const;
};

struct ImageSymbols {
  // The one debug_problem that no other file can mend. Results store this text.
  static constexpr const char* kFunctionsWithoutLength = "its split DWARF gives functions a length of zero";

  std::string identity;
  std::string architecture;
  std::string problem;  // Why there are no symbols at all, for the summary.
  std::vector<SourceFile> files;
  std::vector<FunctionSymbol> functions;
  std::vector<CodeLocation> locations;  // By offset.
  std::vector<CodeBlock> code;
  bool is_kernel_code = false;         // Of OpenCL kernels, not of Linux.
  std::string debug_problem;           // Why some of the debug data that it refers to could not be read.
  bool is_beyond_debug_files = false;  // It is no ELF file, or has nothing to recognise a debug file by.

  // Null when the offset was not resolved.
  const CodeLocation* LocationAt(uint64_t offset) const;
};

using SymbolsByIdentity = std::map<std::string, ImageSymbols>;

// The bytes of a symbols file.
std::string EncodeSymbols(const SymbolsByIdentity& symbols);
// Replaces the file atomically.
void WriteSymbols(const fs::path& path, const SymbolsByIdentity& symbols);

struct StoredSymbols {
  SymbolsByIdentity by_identity;
  bool is_damaged = false;
};

// Leaves out each image that is not whole. A missing file is no damage.
StoredSymbols ReadSymbols(const fs::path& path);

}  // namespace xprof
