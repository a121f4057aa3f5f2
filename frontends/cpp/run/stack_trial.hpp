// Finds what a C++ kernel computes from uninitialised local variables.
#pragma once

#include <span>
#include <vector>

#include "ptosim/abi.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::cpp {

/// One run with a chosen garbage byte on the cores' stacks. Where two such runs differ, the kernel has used a local
/// variable that nothing has set.
class StackTrial {
 public:
  /// A guard that makes every C++ kernel run under the given trial, for as long as the guard lives.
  class Active {
   public:
    explicit Active(StackTrial& trial) { current = &trial; }
    ~Active() { current = nullptr; }
    Active(const Active&) = delete;
    Active& operator=(const Active&) = delete;
  };

  /// With `records`, the trial keeps each number that the kernel stores or passes to an intrinsic.
  StackTrial(std::byte garbage, bool records) : garbage_(garbage), records_(records) {}

  /// Returns the first site at which the two runs stored or passed different numbers. Returns null if they never did,
  /// or if their paths parted before that.
  const sim::SourceOp* first_difference(const StackTrial& other) const;

  // The running kernel calls these.
  static std::byte garbage();
  static void see_call(const sim::SourceOp& site, std::span<const abi::Arg> args);
  static void see_words(const sim::SourceOp& site, std::span<const int64_t> words);
  static void see_store(const sim::SourceOp& site, std::span<const std::byte> bytes);

 private:
  /// One number that the kernel stored or passed.
  struct Value {
    const sim::SourceOp* site;
    std::vector<std::byte> bytes;
    bool may_have_padding;
  };

  static inline StackTrial* current = nullptr;

  std::byte garbage_;
  bool records_;
  std::vector<Value> values_;
};

}  // namespace ptosim::cpp
