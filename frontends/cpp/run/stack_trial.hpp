// A run with other garbage on the cores' stacks, which shows what depends on local variables that nothing has set.
#pragma once

#include <span>
#include <vector>

#include "ptosim/abi.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::cpp {

class StackTrial {
 public:
  /// While one exists, every C++ kernel runs under its trial.
  class Active {
   public:
    explicit Active(StackTrial& trial) { current = &trial; }
    ~Active() { current = nullptr; }
    Active(const Active&) = delete;
    Active& operator=(const Active&) = delete;
  };

  /// With `records`, it keeps each number that the kernel stores or passes to an intrinsic.
  StackTrial(std::byte garbage, bool records) : garbage_(garbage), records_(records) {}

  /// Where the two runs first gave out different numbers. Null if they never did, or took different paths before.
  const sim::SourceOp* first_difference(const StackTrial& other) const;

  // The running kernel calls these.
  static std::byte garbage();
  static void see_call(const sim::SourceOp& site, std::span<const abi::Arg> args);
  static void see_store(const sim::SourceOp& site, std::span<const std::byte> bytes);

 private:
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
