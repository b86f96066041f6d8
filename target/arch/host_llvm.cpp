#include "target/arch/host_llvm.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <llvm-c/Disassembler.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>

#include "target/base/bytes.h"
#include "target/base/check.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// cmake/llvm.cmake builds it, and says why. It stays loaded.
void* LoadPlugin() {
  const std::filesystem::path prefix =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  void* plugin = dlopen((prefix / "libexec/xprof-llvm.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr)
    throw MissingPlugin(dlerror());  // NOLINT(concurrency-mt-unsafe): glibc's is per thread.
  return plugin;
}

template <typename Function>
Function* FunctionOfPlugin(const std::string& name) {
  static void* const plugin = LoadPlugin();
  void* function = dlsym(plugin, name.c_str());
  if (function == nullptr) throw MissingPlugin("it lacks " + name);
  return reinterpret_cast<Function*>(function);
}

#define XPROF_LLVM_FUNCTION(name) FunctionOfPlugin<decltype(name)>(#name)

class LlvmDecoder final : public InstructionDecoder {
 public:
  explicit LlvmDecoder(const LlvmMachine& machine) : machine_(machine) {}

  std::optional<MachineInstruction> Decode(std::string_view code, uint64_t address) override {
    const size_t size = machine_.instruction_bytes(code);
    if (size > code.size()) return std::nullopt;

    const FrameInstruction own = machine_.arch.decode(ByteReader(code.data(), size));
    MachineInstruction instruction{.address = address,
                                   .size = static_cast<uint8_t>(size),
                                   .flow = own.flow,
                                   .is_padding = own.is_padding};
    if (instruction.HasDirectTarget()) {
      instruction.target = instruction.end() + static_cast<uint64_t>(own.distance);
    }
    return instruction;
  }

  std::string TextOf(std::string_view code, const MachineInstruction& instruction) override {
    std::string text = Print(code.substr(0, instruction.size));
    if (text.empty() || !instruction.HasDirectTarget()) return text;
    // LLVM ends it with the distance to the target.
    text.erase(text.rfind(' ') + 1);
    return text + fmt::format("{:#x}", instruction.target);
  }

  InstructionWork WorkOf(std::string_view code) override {
    const std::string text = Print(code);
    const std::string_view whole = text;
    const size_t mnemonic_size = std::min(whole.find(' '), whole.size());
    return machine_.work_of(whole.substr(0, mnemonic_size), whole.substr(mnemonic_size));
  }

 private:
  using Context = std::unique_ptr<void, decltype(&LLVMDisasmDispose)>;

  void Start() {
    // LLVM's list of targets has no lock of its own.
    static std::mutex registry_mutex;
    const std::scoped_lock lock(registry_mutex);
    for (const char* part : {"TargetInfo", "TargetMC", "Disassembler"}) {
      FunctionOfPlugin<void()>(fmt::format("LLVMInitialize{}{}", machine_.target, part))();
    }

    const auto create = XPROF_LLVM_FUNCTION(LLVMCreateDisasmCPUFeatures);
    context_ =
        Context(create(machine_.triple, /*CPU=*/"", machine_.features, /*DisInfo=*/nullptr, /*TagType=*/0,
                       /*GetOpInfo=*/nullptr, /*SymbolLookUp=*/nullptr),
                XPROF_LLVM_FUNCTION(LLVMDisasmDispose));
    XPROF_CHECK(context_ != nullptr);
    XPROF_LLVM_FUNCTION(LLVMSetDisasmOptions)(context_.get(), LLVMDisassembler_Option_PrintImmHex);
    print_ = XPROF_LLVM_FUNCTION(LLVMDisasmInstruction);
  }

  std::string Print(std::string_view code) {
    constexpr size_t kMostTextBytes = 256;
    if (!context_) Start();

    std::array<uint8_t, FrameInstruction::kMostBytes> bytes{};
    const size_t size = code.copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
    std::array<char, kMostTextBytes> printed{};
    const size_t used = print_(context_.get(), bytes.data(), size, /*PC=*/0, printed.data(), printed.size());
    if (used == 0) return "";

    std::string text = Trim(printed.data());
    std::ranges::replace(text, '\t', ' ');
    return text;
  }

  const LlvmMachine& machine_;
  Context context_{nullptr, nullptr};  // Made on first need, like the next.
  decltype(&LLVMDisasmInstruction) print_ = nullptr;
};

}  // namespace

std::unique_ptr<InstructionDecoder> MakeLlvmDecoder(const LlvmMachine& machine) {
  return std::make_unique<LlvmDecoder>(machine);
}

}  // namespace xprof
