// Seeded contents for buffers. Each element depends only on the seed, the argument's position and its own index.
#pragma once

#include <optional>

#include "sim/api/buffer.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::driver {

/// Turns random bits into a number in [0, 1).
constexpr double fraction_of(uint64_t random) { return static_cast<double>(random >> 11) * 0x1p-53; }

/// A range of 2^bits consecutive integers that starts at `least`.
struct IntegerRange {
  int64_t least = 0;
  int bits = 4;

  bool operator==(const IntegerRange&) const = default;
};

/// Returns the default random contents, for a buffer of which nothing is known. `range` applies only to integers.
sim::Buffer::Source random_source(isa::DType dtype, IntegerRange range, uint64_t seed, std::size_t argument);
std::string random_range(isa::DType dtype, IntegerRange range);

/// A rule for the values of a buffer, as in --arg NAME=LOW..HIGH or --arg NAME=normal:MEAN,DEVIATION.
struct Distribution {
  enum class Kind : uint8_t {
    Uniform,      // From `first` to `second`, both included.
    Normal,       // With the mean `first` and the deviation `second`.
    Permutation,  // Each run of `period` elements is a permutation of 0 to `period` - 1.
    Descending,   // Each run of `period` elements falls from 1 to -1.
    Ascending,    // Element i is i times `period`.
  };
  static constexpr int64_t kMaxPeriod = int64_t{1} << 24;

  Kind kind = Kind::Uniform;
  double first = 0;
  double second = 0;
  int64_t period = 1;  // For uniform integers, the distance between two values.

  /// Parses a distribution, or returns nothing if the text does not look like one. Throws a sim::Error if it does, but
  /// is wrong or does not suit the type.
  static std::optional<Distribution> parse(std::string_view text, isa::DType dtype, const sim::Location& at);
  /// Whether the type can hold all the values of this distribution.
  bool suits(isa::DType dtype) const;
  /// Returns the words that complete a phrase such as "4096 random f32 ...".
  std::string in_words() const;
  /// Describes the values in words, if nothing about them is random.
  std::optional<std::string> fixed_values() const;
  bool operator==(const Distribution&) const = default;
};

sim::Buffer::Source random_source(isa::DType dtype, const Distribution& distribution, uint64_t seed,
                                  std::size_t argument);

}  // namespace ptosim::driver
