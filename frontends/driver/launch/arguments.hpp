// Gives each of a kernel's parameters its value.
#pragma once

#include <fmt/format.h>

#include "frontends/driver/io/case_file.hpp"
#include "frontends/driver/io/data.hpp"
#include "frontends/driver/launch/random.hpp"
#include "frontends/kernel/conventions.hpp"

namespace ptosim::driver {

/// What --arg and a case's "fill" take for an optional buffer that is left out.
inline constexpr std::string_view kNullValue = "null";

/// The value that one parameter of a kernel has in a launch, and where that value came from.
struct Argument {
  std::string name;  // The case's name for it, or v1, v2, ... by position.
  Parameter parameter;
  ArgumentValue value;
  std::optional<CoreValue> core_value;
  bool assumed = false;                      // Nobody gave the value, and no convention fixes it.
  std::string contents;                      // For a buffer that is not random, its contents in words.
  IntegerRange range;                        // For an assumed buffer of integers, the range of its values.
  std::optional<Distribution> distribution;  // If set, it replaces the usual random contents.
  std::string reason;                        // Why ptosim chose that distribution, if it did.
  bool has_given_type = false;
  bool is_null = false;
  /// For a pointer to bytes whose contents ptosim makes: the fill that it is to get, kept until a run shows the type in
  /// which the kernel reads it.
  std::optional<std::string> fill_without_type;
  std::optional<isa::DType> type_in_use;  // The type of the first access through a pointer to bytes.

  bool is_buffer() const { return parameter.type.is_buffer(); }
  /// Whether this is an assumed integer or buffer of integers, which may decide the kernel's control path and
  /// addresses.
  bool is_assumed_integer() const { return is_free() && holds_integers(); }
  bool holds_integers() const { return !is_float(type_in_use.value_or(parameter.type.dtype)); }
  bool awaits_type() const { return fill_without_type.has_value(); }
  /// Whether ptosim may choose the value: nobody gave it, and it has no fixed role such as a block index or signals.
  bool is_free() const { return assumed && !core_value && contents.empty(); }
  /// Returns the value of a scalar, as --arg takes it.
  std::string value_text() const;
};

/// All the arguments of a launch, and the GM buffers that they point to.
struct Arguments {
  std::vector<Argument> list;
  std::vector<sim::Buffer> buffers;  // The buffers of rank 0, then those of rank 1, and so on.
  int ranks = 1;
  uint64_t seed = 0;
  sim::Limits limits;

  /// Returns the position of an argument, given its own name, its name by position or its name in the source.
  std::optional<std::size_t> find(std::string_view name) const;
  int index_of(const Argument& buffer, int rank) const {
    return std::get<isa::Pointer>(buffer.value).buffer + rank * static_cast<int>(buffers.size()) / ranks;
  }
  sim::Buffer& buffer_of(const Argument& argument, int rank = 0) { return buffers[index_of(argument, rank)]; }
  /// Returns the indices of these arguments' buffers, on every rank.
  std::set<int> buffers_of(sim::ArgumentMask mask) const;
  sim::Buffer::Source random_contents(std::size_t position, isa::DType dtype, int rank) const;
  /// Makes a random buffer anew, on every rank, after a change to its range or its distribution.
  void refill(std::size_t position);
  /// Records the type in which the kernel uses a buffer. A buffer of integers behind a pointer to bytes is then filled
  /// again in that type. Returns whether the contents have changed.
  bool learn_type(std::size_t position, isa::DType dtype);
  sim::ArgumentMask assumed_integers() const;
  /// Returns the argument's name in the source or, if that is only a number or means another argument, its own name.
  std::string telling_name(std::size_t position) const;
  /// Returns a buffer's name: NAME, or with several ranks such as rank0/NAME.
  std::string name_of(int buffer) const;
  std::size_t position_of(int buffer) const;
};

/// Gives each parameter its value, from the request, else from the case, else by assumption. Throws a located
/// sim::Error if an argument does not fit its parameter.
Arguments bind_arguments(const Kernel& kernel, const Case& from_case, const Request& request, int block_dim, int ranks);

/// Returns the programs of a launch. They read the arguments only as they start, so the values may still change.
std::vector<sim::Program> programs_of(const Kernel& kernel, const Arguments& arguments);

}  // namespace ptosim::driver
