// The machine code behind a profile's frames, which is decoded only where it is asked for.
#pragma once

#include <map>

#include "host/code/image_code.h"
#include "host/model/profile.h"

namespace xprof {

// For one thread. The profile must outlive it.
class ProfileCode {
 public:
  explicit ProfileCode(const Profile& profile) : profile_(profile) {}

  // Both are null where the result lacks the code.
  const CodeBlock* BlockOf(const FrameInfo& frame) {
    ImageCode* code = CodeOf(frame);
    return code != nullptr ? code->BlockAt(frame.address) : nullptr;
  }
  const AnalyzedFunction* FunctionOf(const FrameInfo& frame) {
    ImageCode* code = CodeOf(frame);
    return code != nullptr ? code->FunctionAt(frame.address) : nullptr;
  }
  // Whether the result has any code of the frame's image, and xprof a decoder for it.
  bool IsImageDecodable(const FrameInfo& frame) {
    const ImageCode* code = CodeOf(frame);
    return code != nullptr && code->IsDecodable();
  }

 private:
  ImageCode* CodeOf(const FrameInfo& frame) {
    const ImageSymbols* symbols = profile_.images[frame.image].symbols;
    return symbols != nullptr ? &images_.try_emplace(symbols, *symbols).first->second : nullptr;
  }

  const Profile& profile_;
  std::map<const ImageSymbols*, ImageCode> images_;
};

}  // namespace xprof
