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

struct Argument {
  std::string name;  // The case's name for it, or v1, v2, ... by position.
  Parameter parameter;
  ArgumentValue value;
  std::optional<CoreValue> core_value;
  bool assumed = false;                      // Nobody gave the value, and no convention fixes it.
  std::string contents;                      // Of a buffer that is not random, in words.
  IntegerRange range;                        // Of an assumed buffer of integers.
  std::optional<Distribution> distribution;  // In place of the usual random contents.
  std::string reason;                        // For one that ptosim chose.
  bool has_given_type = false;
  bool is_null = false;
  /// For a pointer to bytes whose contents ptosim makes: what it is to hold, until a run shows the type that it is read
  /// in.
  std::optional<std::string> fill_without_type;
  std::optional<isa::DType> type_in_use;  // Of the first access through a pointer to bytes.

  bool is_buffer() const { return parameter.type.is_buffer(); }
  /// Such a value, or such a buffer's contents, may decide the kernel's control path and addresses.
  bool is_assumed_integer() const { return is_free() && holds_integers(); }
  bool holds_integers() const { return !is_float(type_in_use.value_or(parameter.type.dtype)); }
  bool awaits_type() const { return fill_without_type.has_value(); }
  bool is_free() const { return assumed && !core_value && contents.empty(); }
  /// Of a scalar, as --arg takes it.
  std::string value_text() const;
};

struct Arguments {
  std::vector<Argument> list;
  std::vector<sim::Buffer> buffers;  // Those of one rank after another.
  int ranks = 1;
  uint64_t seed = 0;
  sim::Limits limits;

  /// By its own name, its name by position or its name in the source.
  std::optional<std::size_t> find(std::string_view name) const;
  int index_of(const Argument& buffer, int rank) const {
    return std::get<isa::Pointer>(buffer.value).buffer + rank * static_cast<int>(buffers.size()) / ranks;
  }
  sim::Buffer& buffer_of(const Argument& argument, int rank = 0) { return buffers[index_of(argument, rank)]; }
  /// The buffers of these arguments, on every rank.
  std::set<int> buffers_of(sim::ArgumentMask mask) const;
  sim::Buffer::Source random_contents(std::size_t position, isa::DType dtype, int rank) const;
  /// Makes a random buffer anew, on every rank, after a change to its range or its distribution.
  void refill(std::size_t position);
  /// Notes the type in which the kernel uses a buffer. Behind a pointer to bytes, integers are then made in that type.
  /// Returns whether the contents have changed.
  bool learn_type(std::size_t position, isa::DType dtype);
  sim::ArgumentMask assumed_integers() const;
  /// The source's name for an argument, unless that says nothing or stands for another.
  std::string telling_name(std::size_t position) const;
  /// As NAME, or with several ranks as rank0/NAME.
  std::string name_of(int buffer) const;
  std::size_t position_of(int buffer) const;
};

/// The request's arguments override the case's. Throws a located sim::Error if one does not fit its parameter.
Arguments bind_arguments(const Kernel& kernel, const Case& from_case, const Request& request, int block_dim, int ranks);

/// The programs of a launch. They read the arguments' values as they start, so those may still change.
std::vector<sim::Program> programs_of(const Kernel& kernel, const Arguments& arguments);

}  // namespace ptosim::driver
