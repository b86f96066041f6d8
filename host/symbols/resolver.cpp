#include "host/symbols/resolver.h"

#include "host/symbols/elf_resolver.h"
#include "host/symbols/gpu/device_module.h"
#include "host/symbols/jit/opencl_kernels.h"
#include "host/symbols/linux/kernel_symbols.h"

namespace xprof {
namespace {

// PoCL compiles each OpenCL kernel into an ordinary shared library.
void ResolveMappedFile(const ResolveRequest& request, ImageSymbols& symbols) {
  ResolveElf(request, symbols, [&](const FunctionTable& functions) {
    if (IsPoclLibrary(functions)) UnwrapKernels(symbols);
  });
}

// These objects come from the JIT compilers of OpenCL runtimes, such as Intel's.
void ResolveJitObject(const ResolveRequest& request, ImageSymbols& symbols) {
  ResolveElf(request, symbols, [&](const FunctionTable& /*functions*/) { UnwrapKernels(symbols); });
}

void ResolveVdso(const ResolveRequest& request, ImageSymbols& symbols) { ResolveElf(request, symbols); }

void ResolveLinuxKernel(const ResolveRequest& request, ImageSymbols& symbols) {
  ResolveKernel(*request.found.file, request.wanted, symbols);
}

struct ImageResolver {
  ImageKind kind;
  void (*resolve)(const ResolveRequest& request, ImageSymbols& symbols);
};

// One row for each kind of image that has a file. For generated code that has none, see ResolveGenerated.
constexpr ImageResolver kImageResolvers[] = {
    {ImageKind::kFile, ResolveMappedFile},           {ImageKind::kVdso, ResolveVdso},
    {ImageKind::kKernel, ResolveLinuxKernel},        {ImageKind::kJit, ResolveJitObject},
    {ImageKind::kDeviceModule, ResolveDeviceModule},
};

}  // namespace

ImageSymbols ResolveImage(const ImageRecord& image, const WantedOffsets& wanted, const ImageStore& store) {
  ImageSymbols symbols{.identity = image.identity};
  const FoundImage found = store.Find(image);
  if (!found.file) {
    symbols.problem = store.WhyMissing(image, found);
    return symbols;
  }

  for (const ImageResolver& resolver : kImageResolvers) {
    if (resolver.kind != image.kind) continue;
    resolver.resolve({.image = image, .found = found, .wanted = wanted, .search = store.paths()}, symbols);
    return symbols;
  }
  symbols.problem = "this xprof cannot read its kind of code";
  return symbols;
}

}  // namespace xprof
