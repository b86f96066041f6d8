#include "host/symbols/gpu/device_module.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "host/symbols/gpu/gpu_disassembler.h"
#include "host/symbols/gpu/kernel_units.h"
#include "host/symbols/source_files.h"
#include "host/symbols/symbols_builder.h"

namespace xprof {
namespace {

// The major and minor version of the graphics IP that the module is for. Zeros if it does not say.
GraphicsVersion GraphicsVersionOf(const ElfFile& module) {
  // It is Intel's note "product configuration": ten bits of major version, eight of minor, and the rest.
  constexpr uint32_t kProductConfigurationNote = 6;
  constexpr unsigned kMajorShift = 22;
  constexpr unsigned kMinorShift = 14;

  const std::string notes(module.Contents(".note.intelgt.compat"));
  ByteReader reader(notes);
  const auto padded = [](uint32_t bytes) { return (uint64_t{bytes} + 3) / 4 * 4; };
  while (reader.ok() && reader.remaining() > 0) {
    const auto name_bytes = reader.Fixed<uint32_t>();
    const auto value_bytes = reader.Fixed<uint32_t>();
    const auto type = reader.Fixed<uint32_t>();
    reader.Skip(padded(name_bytes));
    ByteReader value = reader.Take(padded(value_bytes));
    if (type != kProductConfigurationNote) continue;

    const auto version = value.Fixed<uint32_t>();
    return {.major = version >> kMajorShift, .minor = (version >> kMinorShift) & UINT8_MAX};
  }
  return {};
}

std::vector<GpuKernel> KernelsOf(const ElfFile& module) {
  FunctionTable functions(module, /*debug=*/nullptr);
  std::vector<GpuKernel> kernels;
  for (const auto& [name, header] : module.layout().sections) {
    const bool is_code = name.starts_with(kKernelSectionPrefix) && header.sh_type == SHT_PROGBITS;
    if (!is_code || header.sh_size > module.bytes().size()) continue;
    kernels.push_back({.name = name.substr(std::strlen(kKernelSectionPrefix)),
                       .range = {header.sh_addr, header.sh_addr + header.sh_size},
                       .end_of_function = functions.Find(header.sh_addr).range.end,
                       .file_offset = header.sh_offset});
  }
  return kernels;
}

void ResolveInKernel(const ElfFile& module, const GpuKernel& kernel, const WantedOffsets& wanted,
                     KernelUnits& units, SymbolsBuilder& builder, ImageSymbols& symbols) {
  const uint64_t start = kernel.range.start;
  const uint64_t size = kernel.range.end - start;
  const FunctionExtent extent{.range = kernel.range, .name = kernel.name, .own_start = start};

  bool has_samples = false;
  auto entry = wanted.lower_bound(kernel.file_offset);
  for (; entry != wanted.end() && entry->first - kernel.file_offset < size; ++entry) {
    CodeLocation location{.offset = entry->first, .address = start + entry->first - kernel.file_offset};
    location.sites = builder.Sites(units.Describe(kernel, location.address), extent, /*fold=*/nullptr);
    symbols.locations.push_back(std::move(location));
    has_samples = true;
  }
  if (!has_samples) return;
  builder.AddCode({.address = start, .bytes = module.bytes().Read(kernel.file_offset, size)},
                  units.LinesOf(kernel));
}

}  // namespace

void ResolveDeviceModule(const ResolveRequest& request, ImageSymbols& symbols) {
  const ElfFile module(request.found.file);
  symbols.is_beyond_debug_files = true;
  if (module.elf() == nullptr) {
    symbols.problem = "it is not a little-endian ELF file";
    return;
  }
  symbols.architecture = GpuArchitectureName(GraphicsVersionOf(module));

  const std::vector<GpuKernel> kernels = KernelsOf(module);
  KernelUnits units(module, request.search, kernels);
  SymbolsBuilder builder(symbols);
  for (const GpuKernel& kernel : kernels)
    ResolveInKernel(module, kernel, request.wanted, units, builder, symbols);
  std::ranges::sort(symbols.locations, {}, &CodeLocation::offset);
  for (SourceFile& file : symbols.files)
    LoadSource(file, request.search.sources, /*build_time=*/std::nullopt);
}

}  // namespace xprof
