#include "frontends/cpp/run/stack_trial.hpp"

#include <algorithm>

#include "isa/op.hpp"

namespace ptosim::cpp {

const sim::SourceOp* StackTrial::first_difference(const StackTrial& other) const {
  for (std::size_t i = 0; i < std::min(values_.size(), other.values_.size()); ++i) {
    const Value& own = values_[i];
    const Value& theirs = other.values_[i];
    if (own.site != theirs.site) break;
    // Nothing sets a struct's padding, so a store counts only if every one of its bytes differs.
    if (own.may_have_padding ? std::ranges::equal(own.bytes, theirs.bytes, std::not_equal_to())
                             : own.bytes != theirs.bytes)
      return own.site;
  }
  return nullptr;
}

std::byte StackTrial::garbage() { return current != nullptr ? current->garbage_ : isa::kGarbage; }

void StackTrial::see_call(const sim::SourceOp& site, std::span<const abi::Arg> args) {
  if (current == nullptr || !current->records_) return;
  for (const abi::Arg& arg : args) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(&arg.bits, 1));
    if (arg.kind == abi::Arg::Kind::Number) current->values_.push_back({&site, {bytes.begin(), bytes.end()}, false});
  }
}

void StackTrial::see_words(const sim::SourceOp& site, std::span<const int64_t> words) {
  const std::span<const std::byte> bytes = std::as_bytes(words);
  if (current != nullptr && current->records_) current->values_.push_back({&site, {bytes.begin(), bytes.end()}, false});
}

void StackTrial::see_store(const sim::SourceOp& site, std::span<const std::byte> bytes) {
  if (current != nullptr && current->records_) current->values_.push_back({&site, {bytes.begin(), bytes.end()}, true});
}

}  // namespace ptosim::cpp
