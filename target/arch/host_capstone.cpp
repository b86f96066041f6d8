#include "target/arch/host_capstone.h"

#include "target/base/text.h"

namespace xprof {
namespace {

class CapstoneDecoder final : public InstructionDecoder {
 public:
  explicit CapstoneDecoder(csh handle) : handle_(handle), instruction_(cs_malloc(handle)) {}
  CapstoneDecoder(const CapstoneDecoder&) = delete;
  CapstoneDecoder& operator=(const CapstoneDecoder&) = delete;

  ~CapstoneDecoder() override {
    cs_free(instruction_, /*count=*/1);
    cs_close(&handle_);
  }

  std::optional<Decoded> Decode(std::string_view code, uint64_t address) override {
    const auto* bytes = reinterpret_cast<const uint8_t*>(code.data());
    size_t size = code.size();
    if (!cs_disasm_iter(handle_, &bytes, &size, &address, instruction_)) return std::nullopt;
    return Decoded{.size = instruction_->size,
                   .text = Trim(std::string(instruction_->mnemonic) + " " + instruction_->op_str)};
  }

 private:
  csh handle_;
  cs_insn* instruction_;  // Each call decodes into it.
};

}  // namespace

std::unique_ptr<InstructionDecoder> MakeCapstoneDecoder(cs_arch family, cs_mode mode) {
  csh handle = 0;
  if (cs_open(family, mode, &handle) != CS_ERR_OK) return nullptr;
  return std::make_unique<CapstoneDecoder>(handle);
}

}  // namespace xprof
