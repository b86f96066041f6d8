// A decoded instruction as a line of text, for tests to compare.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "target/arch/arch.h"

namespace xprof {

inline std::string MachineBytes(std::initializer_list<uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

inline std::string MachineWords(std::initializer_list<uint32_t> words) {
  std::string code;
  for (const uint32_t word : words) AppendFixed(code, word);
  return code;
}

// A word takes two bytes if it is a compressed instruction.
inline std::string RiscvCode(std::initializer_list<uint32_t> words) {
  std::string code;
  for (const uint32_t word : words) code += MachineWords({word}).substr(0, word % 4 == 3 ? 4 : 2);
  return code;
}

inline std::string NameOfFrameRegister(FrameRegister name) {
  constexpr const char* kNames[] = {"sp", "fp", "link", "?"};
  return kNames[static_cast<size_t>(name)];
}

inline std::string SignedText(int64_t number) { return (number >= 0 ? "+" : "") + std::to_string(number); }

// Empty for an effect that the unwinder learns nothing from.
inline std::string DescribeEffect(const FrameEffect& effect) {
  const std::string subject = NameOfFrameRegister(effect.subject);
  const std::string scratch = "x" + std::to_string(effect.scratch);
  const std::string from_base = subject + "=" + NameOfFrameRegister(effect.base);
  if (effect.kind == FrameEffect::Kind::kSetScratch) return scratch + "=" + SignedText(effect.offset);
  if (effect.kind == FrameEffect::Kind::kAddToScratch)
    return scratch + "=" + scratch + SignedText(effect.offset);
  if (effect.kind == FrameEffect::Kind::kLoseScratch) return scratch + "=?";
  if (effect.kind == FrameEffect::Kind::kAddScratch) return from_base + "+" + scratch;
  if (effect.kind == FrameEffect::Kind::kSubtractScratch) return from_base + "-" + scratch;

  const bool has_base = effect.base != FrameRegister::kOther;
  const std::string address = NameOfFrameRegister(effect.base) + SignedText(effect.offset);
  if (effect.kind == FrameEffect::Kind::kStore) return has_base ? "[" + address + "]=" + subject : "";
  if (effect.subject == FrameRegister::kOther) return "";
  if (!has_base) return subject + "=?";
  return effect.kind == FrameEffect::Kind::kLoad ? subject + "=[" + address + "]" : subject + "=" + address;
}

// As in "call +16" or "[sp-8]=fp sp=sp-8". `code` must be exactly one instruction.
inline std::string DescribeInstruction(const Arch& arch, const std::string& code) {
  constexpr const char* kFlows[] = {"",       "call",          "indirect call", "jump",
                                    "branch", "indirect jump", "stub jump",     "return",
                                    "trap",   "invalid"};
  const FrameInstruction instruction = arch.decode(ByteReader(code));
  const Flow flow = instruction.flow;
  std::string text = kFlows[static_cast<size_t>(flow)];
  const auto add = [&](const std::string& part) {
    if (!text.empty() && !part.empty()) text += ' ';
    text += part;
  };
  if (flow == Flow::kInvalid) return text;

  if (flow == Flow::kCall || flow == Flow::kJump || flow == Flow::kBranch)
    add(SignedText(instruction.distance));
  if (instruction.is_padding) add("padding");
  for (size_t index = 0; index < instruction.effect_count; ++index)
    add(DescribeEffect(instruction.effects[index]));
  if (instruction.length != code.size()) add("of length " + std::to_string(instruction.length));
  return text;
}

// As in "direct -5" or "indirect", for the code before a return address.
inline std::string DescribeCallBefore(const Arch& arch, const std::string& code) {
  const std::string file = std::string(8, '\0') + code;
  const CallSite call = arch.call_before(MemorySource(file), file.size());
  if (!call.may_be_call()) return "none";
  if (!call.may_be_direct) return "indirect";
  return "direct " + SignedText(call.distance) + (call.may_be_indirect ? " or indirect" : "");
}

}  // namespace xprof
